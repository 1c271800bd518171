"""`--mine`: my jobs on this machine, and in Slurm where there is one."""

import shutil
import threading
from collections.abc import Iterator
from dataclasses import replace

from runwatch.core.outside import KnownState
from runwatch.core.snapshot import State
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.local import LocalDisk
from runwatch.sources.found import Finder, FoundRun, FoundRuns, Report
from runwatch.sources.mine.local import LocalFinder
from runwatch.sources.slurm.finder import SlurmFinder

# The jobs of this machine wait this long for Slurm, which may know some of them better.
SLURM_WAIT_SECONDS = 5.0
_WAITING = KnownState(State.PENDING, "waiting for a job of yours to start")
# Slurm's commands are often installed where there is no cluster.
_NO_CLUSTER = ("configuration source", "configuration file")


class MineFinder:
    def __init__(
        self, disk: LocalDisk, context: SourceContext, slurm_interval: float | None, position: int
    ) -> None:
        self._position = position
        self._local = LocalFinder(disk, context, position)
        self._slurm: Finder | None = None
        self._here: FoundRuns | None = None
        self._queued: FoundRuns | None = FoundRuns()
        if shutil.which("squeue"):
            self._slurm = SlurmFinder((), disk, context, slurm_interval, position, has_past=False)
            self._queued = None
        self._lock = threading.Lock()
        self._late = threading.Timer(SLURM_WAIT_SECONDS, self._stop_waiting)
        self._late.daemon = True

    def start(self, report: Report) -> None:
        self._report = report
        self._local.start(self._take_local)
        if self._slurm:
            self._late.start()
            self._slurm.start(self._take_slurm)

    def close(self) -> None:
        self._late.cancel()
        self._local.close()
        if self._slurm:
            self._slurm.close()

    def _take_local(self, findings: FoundRuns) -> None:
        with self._lock:
            self._here = findings
            self._publish()

    def _take_slurm(self, findings: FoundRuns) -> None:
        if self._slurm and any(w in notice for notice in findings.notices for w in _NO_CLUSTER):
            self._slurm.close()
            findings = FoundRuns()
        with self._lock:
            self._queued = findings
            self._publish()

    def _stop_waiting(self) -> None:
        with self._lock:
            if self._queued is None:
                self._queued = FoundRuns(notices=("Slurm has not answered",))
                self._publish()

    def _publish(self) -> None:
        if self._here is None or self._queued is None:
            return
        runs = tuple(_together(self._here, self._queued))
        notices = (*self._here.notices, *self._queued.notices)
        findings = replace(self._here, runs=runs, notices=notices)
        if not runs:
            waiting = FoundRun("mine", "my jobs", position=self._position, known_state=_WAITING)
            absences = findings.absences or ("found no running job of yours",)
            findings = replace(findings, runs=(waiting,), absences=absences)
        self._report(findings)


def _together(here: FoundRuns, queued: FoundRuns) -> Iterator[FoundRun]:
    """A Slurm job on this machine is found both ways, and is shown once."""
    jobs = [run for run in queued.runs if run.name]
    taken = {part.name for run in jobs for part in run.parts}
    yield from (run for run in here.runs if run.label not in taken)
    yield from jobs
