"""The thread that looks at the processes behind runs. Finding none, it stays silent."""

import logging
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from runwatch.sources.host.asker import Asker
from runwatch.sources.host.descriptors import Descriptors
from runwatch.sources.host.duty import Duty
from runwatch.sources.host.wanted import Reading, Want

if TYPE_CHECKING:
    from runwatch.sources.host.jobs import Jobs

LOOK_DUTY = 0.002
LOOK_SECONDS, LONGEST_LOOK_SECONDS = 1.0, 5.0
SEEK_DUTY, SEEK_SECONDS = 0.001, 2.0

# Is given, for each run that was asked about, its reading or None.
Deliver = Callable[[Mapping[str, Reading | None]], None]


class ProcessProbe(Asker[Want]):
    def __init__(self, deliver: Deliver, repeats: bool) -> None:
        super().__init__("processes", repeats)
        self._deliver = deliver
        self._descriptors = Descriptors()
        self._jobs: Jobs | None = None
        self._looking = Duty(LOOK_DUTY, LOOK_SECONDS, LONGEST_LOOK_SECONDS)
        self._seeking = Duty(SEEK_DUTY, SEEK_SECONDS)
        # How each log stood at the last scan of all processes; None if it has yet to get one.
        self._sought: dict[str, object] = {}

    def _run(self) -> None:
        told: dict[str, Reading | None] = {}
        while True:
            wanted = self._wanted
            try:
                readings = self._round(wanted)
            except Exception:  # what was known of the processes may no longer be true
                logging.getLogger(__name__).exception("looking at the processes failed")
                self._jobs, readings = None, {}
            before, told = told, {key: readings.get(key) for key in wanted}
            if news := {
                key: reading
                for key, reading in told.items()
                if not wanted[key].has_answer or reading != before.get(key, ())
            }:
                self._deliver(news)
            if not self._goes_on_after(self._looking.seconds_left):
                return

    def _round(self, wanted: Mapping[str, Want]) -> Mapping[str, Reading]:
        with self._looking.turn():
            ended = self._jobs.look(wanted) if self._jobs else []
        self._sought = {key: each for key, each in self._sought.items() if key in wanted}
        if ended or self._seeking.is_due or wanted.keys() - self._sought.keys():
            self._seek(wanted)
        if self._jobs is None:
            return {}
        if self._repeats:
            self._jobs.measure()
        else:
            self._jobs.measure_once()
        return self._jobs.readings()

    def _seek(self, wanted: Mapping[str, Want]) -> None:
        """A log with no known writer is worth another search only once it has changed."""
        known = self._jobs.readings() if self._jobs else {}
        standing = {key: (want.paths, want.written_at) for key, want in wanted.items()}
        changed = {key for key in wanted if standing[key] != self._sought.get(key)}
        open_runs = {
            key: want
            for key, want in wanted.items()
            if (not known[key].process.is_alive if key in known else key in changed)
        }
        if not open_runs:
            return
        is_whole = self._descriptors.duty.is_due
        if is_whole:
            self._descriptors.refresh()
        with self._seeking.turn():
            if not is_whole:
                self._descriptors.refresh()
            hopeful = [
                key
                for key, want in open_runs.items()
                if want.pid is not None or self._descriptors.writers_of_logs(want.paths)
            ]
        for key in hopeful:
            self._found_jobs().seek(key, open_runs[key])
        self._sought |= {key: standing[key] if is_whole else None for key in open_runs}

    def _found_jobs(self) -> "Jobs":
        if self._jobs is None:
            from runwatch.sources.host.jobs import Jobs  # psutil is loaded only for a job

            self._jobs = Jobs(self._descriptors)
        return self._jobs
