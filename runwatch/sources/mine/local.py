"""A run for each of my jobs on this machine, or for the one process that was named."""

import logging
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import psutil

from runwatch.core.axes import MAIN_TRACK
from runwatch.core.outside import KnownState
from runwatch.core.snapshot import State
from runwatch.sources.discovery.grouping import group
from runwatch.sources.discovery.search import MAX_LOGS
from runwatch.sources.discovery.toml_files import Configs
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.file import FileSource
from runwatch.sources.files.local import LocalDisk
from runwatch.sources.found import FoundRun, FoundRuns, Part, Report
from runwatch.sources.host.duty import Duty
from runwatch.sources.mine.survey import Found, Survey

SURVEY_DUTY, SURVEY_SECONDS = 0.001, 2.0
_NO_LOG = KnownState(State.RUNNING, "it writes to a terminal, and has no log")


class LocalFinder:
    """A job that ends keeps its run, if it has a log."""

    def __init__(
        self, disk: LocalDisk, context: SourceContext, position: int, pid: int | None = None
    ) -> None:
        self._disk = disk
        self._context = context
        self._position = position
        self._pid = pid
        self._survey = Survey()
        self._configs = Configs(disk)
        self._logs: dict[str, dict[str, None]] = {}  # by the first log of each job
        self._is_closed = threading.Event()

    def start(self, report: Report) -> None:
        threading.Thread(target=self._run, args=[report], name="mine", daemon=True).start()

    def close(self) -> None:
        self._is_closed.set()

    def _run(self, report: Report) -> None:
        duty, reported = Duty(SURVEY_DUTY, SURVEY_SECONDS), None
        while True:
            # A scan of all processes has a budget of its own.
            is_whole = self._survey.descriptors.duty.is_due
            try:
                with duty.turn():
                    findings = self._mine() if self._pid is None else self._named(self._pid)
            except Exception as error:
                logging.getLogger(__name__).exception("looking for jobs failed")
                words = f"runwatch failed to look for jobs: {error!r}"
                findings = replace(reported or FoundRuns(), notices=(words,), absences=(words,))
            if findings != reported:
                report(reported := findings)
            is_done = self._pid is not None or not self._context.follows
            if is_done or self._is_closed.wait(SURVEY_SECONDS if is_whole else duty.seconds_left):
                return

    def _named(self, pid: int) -> FoundRuns:
        try:
            logs = self._survey.logs_of(psutil.Process(pid))
        except psutil.Error:
            logs = ()
        if not logs:
            words = f"process {pid} has no log open that you may see; name its log as the source"
            return FoundRuns(refusals=(words,), notices=(words,))
        return FoundRuns((replace(self._run_of(logs[:1], logs[1:]), pid=pid),))

    def _mine(self) -> FoundRuns:
        jobs = self._survey.my_jobs()
        for job in jobs:
            if job.logs and (job.logs[0] in self._logs or len(self._logs) < MAX_LOGS):
                self._logs.setdefault(job.logs[0], {}).update(dict.fromkeys(job.logs[1:]))
        return FoundRuns((*self._runs(), *(self._without_log(job) for job in jobs if not job.logs)))

    def _runs(self) -> Iterator[FoundRun]:
        """The ranks of one job may have a first log each."""
        for members in group(self._logs, ()):
            firsts = [member.path for member in members if not member.is_rotated]
            yield self._run_of(firsts, (path for first in firsts for path in self._logs[first]))

    def _run_of(self, firsts: Sequence[str], others: Iterable[str]) -> FoundRun:
        main, *beside = dict.fromkeys((*firsts, *others))
        folder = os.path.dirname(main)
        tracks = {main: MAIN_TRACK} | {p: f"beside {os.path.relpath(p, folder)}" for p in beside}
        parts = tuple(
            Part(
                path, track, partial(FileSource, self._disk, path, self._context, True), path, path
            )
            for path, track in tracks.items()
        )
        config = self._configs.nearest(folder, folder)
        return FoundRun(main, main, parts, self._position, config=config)

    def _without_log(self, job: Found) -> FoundRun:
        name, pid = f"{job.title} {job.process.pid}", job.process.pid
        return FoundRun(name, name, (), self._position, name, _NO_LOG, pid=pid)
