"""`--slurm`: a run for each job, from a thread of its own that asks the controller sparingly."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import partial

from runwatch.core.axes import MAIN_TRACK
from runwatch.core.errors import UsageError
from runwatch.core.outside import KnownState
from runwatch.core.snapshot import State
from runwatch.sources.discovery.filenames import natural_order
from runwatch.sources.discovery.search import MAX_LOGS
from runwatch.sources.discovery.toml_files import Configs
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.file import FileSource
from runwatch.sources.files.local import LocalDisk
from runwatch.sources.found import Allocation, FoundRun, FoundRuns, Part, Report
from runwatch.sources.slurm.job import Job
from runwatch.sources.slurm.outputs import Outputs, earlier_attempts
from runwatch.sources.slurm.queries import (
    NotInstalledError,
    SlurmError,
    accounted_jobs,
    queued_jobs,
    used_memory,
)

INTERVAL_SECONDS = 30.0
MIN_INTERVAL_SECONDS = 1.0
# Each costs the controller and the nodes a few calls, so more than these take turns.
MOST_JOBS_MEASURED = 16
# The state of a job that left the queue between two queries, where there is no accounting.
_FORGOTTEN = "FORGOTTEN"

Query = Callable[[Sequence[str]], list[Job]]


def job_ids(words: Sequence[str]) -> list[str]:
    """A component, such as `1234+1`, stands for its whole job."""
    ids = [part for word in words for part in word.split(",")]
    for each in ids:
        if not re.fullmatch(r"[0-9]{1,9}([_+][0-9]{1,9})?", each):
            raise UsageError(f"--slurm takes jobs such as 1234 or 1234_5, not {each!r}")
    return [each.partition("+")[0] for each in ids]


class SlurmFinder:
    """With no `ids`, it finds all of the user's jobs; unless `has_past`, none that has ended."""

    def __init__(
        self,
        ids: Sequence[str],
        disk: LocalDisk,
        context: SourceContext,
        interval_seconds: float | None,
        position: int,
        has_past: bool = True,
    ) -> None:
        self._ids = ids
        self._disk = disk
        self._context = context
        self._interval_seconds = max(MIN_INTERVAL_SECONDS, interval_seconds or INTERVAL_SECONDS)
        self._position = position
        self._started_at = time.time()
        self._jobs: dict[str, Job] = {}
        self._paths: dict[str, tuple[str, ...]] = {}
        self._configs = Configs(disk)
        self._has_past = has_past
        self._allocations: dict[str, Allocation] = {}
        self._has_read_accounts = not has_past
        self._unexplained: set[str] = set()  # the keys of jobs that left the queue unseen
        self._accounts_failure: str | None = None
        self._is_closed = threading.Event()

    def start(self, report: Report) -> None:
        threading.Thread(target=self._run, args=[report], name="slurm", daemon=True).start()

    def close(self) -> None:
        self._is_closed.set()

    def _run(self, report: Report) -> None:
        reported = None
        while True:
            try:
                self._ask()
                self._measure()
                findings = self._findings()
            except NotInstalledError as error:
                findings = FoundRuns(refusals=(str(error),), notices=(str(error),))
            except Exception as error:  # the jobs that we know are still worth following
                logging.getLogger(__name__).exception("asking Slurm failed")
                words = str(error) if isinstance(error, SlurmError) else f"--slurm: {error!r}"
                runs = reported.runs if reported and self._jobs else self._stand_in(words)
                findings = FoundRuns(runs, notices=(words,), absences=(words,))
            if findings != reported:
                report(reported := findings)
            if not self._context.follows or self._is_closed.wait(self._interval_seconds):
                return

    def _ask(self) -> None:
        queued = {job.key: job for job in self._runs_among(queued_jobs, self._ids)}
        if not self._has_past:
            queued = {k: job for k, job in queued.items() if k in self._jobs or not job.has_ended}
        jobs = sorted((self._out_of_queue(queued) | queued).values(), key=_by_id)
        kept = sorted(jobs, key=lambda job: not job.has_ended)[-MAX_LOGS:]
        outputs = Outputs()
        self._paths = {job.key: self._paths_of(job, outputs, job.key in queued) for job in kept}
        self._jobs = {job.key: job for job in jobs if job.key in self._paths}

    def _measure(self) -> None:
        running = {key: job for key, job in self._jobs.items() if job.state == "RUNNING"}
        known = self._allocations = {
            key: self._allocations.get(key, Allocation(job.nodes, job.memory_bytes))
            for key, job in running.items()
        }
        asked = sorted(known, key=lambda key: known[key].measured_at)[:MOST_JOBS_MEASURED]
        used: dict[str, float] = {}
        try:
            used = used_memory([running[key].raw_id for key in asked]) if asked else {}
        except SlurmError:  # many clusters gather nothing
            logging.getLogger(__name__).exception("asking for the jobs' memory failed")
        for key in asked:
            job = running[key]
            size = used.get(job.raw_id) or used.get(job.id)
            known[key] = Allocation(job.nodes, job.memory_bytes, size, time.time())

    def _out_of_queue(self, queued: Container[str]) -> dict[str, Job]:
        jobs = {
            key: job for key, job in self._jobs.items() if not (key in queued or job.is_task_list)
        }
        lost = [job for job in jobs.values() if not (job.has_ended or job.state == _FORGOTTEN)]
        jobs |= {job.key: replace(job, state=_FORGOTTEN) for job in lost}
        self._unexplained = (self._unexplained & jobs.keys()) | {job.key for job in lost}
        self._accounts_failure = None
        try:
            self._add_accounts(jobs)
        except SlurmError as error:  # what is still open is asked again in the next round
            logging.getLogger(__name__).exception("asking Slurm's accounts failed")
            self._accounts_failure = f"{error}; jobs that have left the queue are not known"
        return jobs

    def _add_accounts(self, jobs: dict[str, Job]) -> None:
        def add(accounted: list[Job]) -> None:
            for job in accounted:
                if job.has_ended:
                    jobs[job.key] = _with_files_of(jobs.get(job.key), job)

        if not self._has_read_accounts:
            add(self._runs_among(accounted_jobs, self._ids))
            self._has_read_accounts = True
        if self._unexplained:
            ids = sorted(jobs[key].id for key in self._unexplained)
            add(accounted := self._runs_among(accounted_jobs, ids))
            # After an outage, the accounts take a while to hear of a job's end.
            self._unexplained &= {job.key for job in accounted if not job.has_ended}

    def _runs_among(self, query: Query, ids: Sequence[str]) -> list[Job]:
        jobs = query(ids)
        # A later component has a number of its own, by which Slurm lists it alone.
        wholes = {job.raw_id: job.family_id for job in jobs if job.is_later_component}
        if wholes.keys() & set(ids):
            self._ids = [wholes.get(each, each) for each in self._ids]
            jobs = query([wholes.get(each, each) for each in ids])
        return [job for job in jobs if not job.is_later_component]

    def _paths_of(self, job: Job, outputs: Outputs, is_queued: bool) -> tuple[str, ...]:
        known = self._paths.get(job.key, ())
        # The file of a job that has only just ended may be slow to show on a network mount.
        is_settled = job.has_ended and job == self._jobs.get(job.key) and (known or not is_queued)
        return known if is_settled else outputs.of(job) or known

    def _findings(self) -> FoundRuns:
        # Jobs that write to one name overwrite each other, so the file tells of the latest.
        in_order = sorted(self._jobs.values(), key=lambda job: job.started_at or 0)
        writers = {path: job for job in in_order for path in self._paths[job.key]}
        runs = tuple(
            self._found(job, [path for path in self._paths[key] if writers[path] is job])
            for key, job in self._jobs.items()
        )
        unknown = [each for each in self._ids if not self._knows(each)]
        absences = [f"Slurm knows no job {each}" for each in unknown]
        notices = list(absences)
        if failure := self._accounts_failure:  # so we cannot say what Slurm knows
            notices, absences = [failure], [failure] if unknown or not runs else []
        if len(runs) == MAX_LOGS:
            notices.append(f"--slurm: only {MAX_LOGS:,} jobs are shown; name those that you want")
        if not runs:
            absences = absences or ["Slurm knows no job of yours"]
            runs = self._stand_in("waiting for a Slurm job", State.PENDING)
        return FoundRuns(runs, tuple(notices), tuple(absences))

    def _knows(self, job_id: str) -> bool:
        array_id = job_id.partition("_")[0]
        return any(
            job_id in (job.id, job.raw_id, job.family_id)
            or (job.is_task_list and job.id.startswith(array_id + "_"))
            for job in self._jobs.values()
        )

    def _found(self, job: Job, paths: list[str]) -> FoundRun:
        tracks = dict.fromkeys(earlier_attempts(job), MAIN_TRACK)
        for index, path in enumerate(paths):
            tracks[path] = f"beside {index}" if index else MAIN_TRACK
        parts = tuple(
            Part(
                path,
                track,
                partial(FileSource, self._disk, path, self._context, True),
                local_path=path,
                written_path=path,
            )
            for path, track in tracks.items()
        )
        known_state = job.known_state
        if not parts and not known_state:
            state = State.DISCONNECTED if job.state == _FORGOTTEN else State.RUNNING
            known_state = KnownState(
                state, f"Slurm: {job.state.lower()}, with no output file of its own"
            )
        return FoundRun(
            job.key,
            label=paths[0] if paths else job.key,
            parts=parts,
            position=self._position,
            name=f"{job.name} {job.id}",
            known_state=known_state,
            deadline=job.deadline,
            allocation=self._allocations.get(job.key),
            config=self._configs.nearest(os.path.dirname(paths[0]), job.folder) if paths else None,
            is_history=job.has_ended and (job.ends_at or 0) < self._started_at,
        )

    def _stand_in(self, reason: str, state: State = State.DISCONNECTED) -> tuple[FoundRun]:
        return (
            FoundRun(
                "slurm", "Slurm", position=self._position, known_state=KnownState(state, reason)
            ),
        )


def _by_id(job: Job) -> list[tuple[str, int]]:
    return natural_order(job.id)


def _with_files_of(seen: Job | None, accounted: Job) -> Job:
    """The queue says more about a job's files than the accounts do."""
    if seen is None:
        return accounted
    node = seen.node or accounted.node
    return replace(
        accounted, node=node, stdout=seen.stdout, stderr=seen.stderr, restarts=seen.restarts
    )
