"""The job behind each run: finding it, measuring it, and finding the next when it is gone."""

import time
from collections.abc import Mapping
from contextlib import suppress

import psutil

from runwatch.core.process import LAST_WORDS_SECONDS
from runwatch.sources.host.descriptors import Descriptors
from runwatch.sources.host.duty import Duty
from runwatch.sources.host.job import LEAST_CPU_SECONDS, Job
from runwatch.sources.host.processes import ProcessTable, status_of
from runwatch.sources.host.wanted import Reading, Want

MEASURE_SECONDS = 3.0
MEMBERS_DUTY, MEMORY_DUTY = 0.002, 0.003
# A writer that ends sooner may have had only one line to add, so its end says nothing.
SHORTEST_JOB_SECONDS = 1.5


class Jobs:
    def __init__(self, descriptors: Descriptors) -> None:
        self._descriptors = descriptors
        self._table = ProcessTable(descriptors)
        self._jobs: dict[str, Job] = {}
        self._tried_pids: set[tuple[str, int]] = set()
        self._members = Duty(MEMBERS_DUTY, MEASURE_SECONDS)
        self._memory = Duty(MEMORY_DUTY, MEASURE_SECONDS)

    def __contains__(self, key: str) -> bool:
        return key in self._jobs

    def readings(self) -> dict[str, Reading]:
        return {key: Reading(job.process, job.pids) for key, job in self._jobs.items()}

    def look(self, wanted: Mapping[str, Want]) -> list[str]:
        """Returns the runs whose jobs have just ended."""
        ended: list[str] = []
        for key, job in list(self._jobs.items()):
            if key in wanted and job.process.is_alive:
                job.look()
                ended += [] if job.process.is_alive else [key]
            if key not in wanted or not _is_still_of(job, wanted[key]):
                del self._jobs[key]
        return ended

    def seek(self, key: str, want: Want) -> None:
        before = self._jobs.get(key)
        if before and before.process.is_alive:
            return
        tops = self._given(key, want.pid) or self._table.leaders(
            self._descriptors.writers_of_logs(want.paths),
            before.has_left_behind if before else lambda _: False,
        )
        if tops:
            job = self._jobs[key] = Job(tops, self._table)
            job.look()
            with self._memory.charged():
                job.count_pages()
            job.measure_memory()

    def measure(self) -> None:
        living = [job for job in self._jobs.values() if job.process.is_alive]
        if not (living and self._members.is_due):
            return
        self._descriptors.refresh()
        with self._members.turn():
            for job in living:
                job.renew_members()
        if self._memory.is_due:
            with self._memory.turn():
                for job in living:
                    job.count_pages()
        with self._members.charged():
            for job in living:
                job.measure_memory()

    def measure_once(self) -> None:
        """A rate takes two looks."""
        if self._jobs:
            time.sleep(LEAST_CPU_SECONDS)
        for job in self._jobs.values():
            job.measure_cpu()

    def _given(self, key: str, pid: int | None) -> dict[psutil.Process, bool]:
        """A pid is taken only once, for after its end it may be anyone's."""
        if pid is not None and (key, pid) not in self._tried_pids:
            self._tried_pids.add((key, pid))
            with suppress(psutil.Error):
                if status_of(process := psutil.Process(pid)):
                    return {process: True}
        return {}


def _is_still_of(job: Job, want: Want) -> bool:
    """Records that come after its end are another's, maybe on another node."""
    gone_at = job.process.gone_at
    if gone_at is None:
        return True
    is_sure = want.pid is not None or job.alive_at - job.found_at >= SHORTEST_JOB_SECONDS
    return is_sure and want.progressed_at <= gone_at + LAST_WORDS_SECONDS
