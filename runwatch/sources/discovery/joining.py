"""`--join`: all that other finders find, as successive attempts of one run."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from runwatch.core.axes import MAIN_TRACK
from runwatch.core.snapshot import State
from runwatch.sources.discovery.filenames import natural_order
from runwatch.sources.found import Finder, FoundRun, FoundRuns, Report


class JoiningFinder:
    def __init__(self, finders: Sequence[Finder]) -> None:
        self._finders = finders
        self._lock = threading.Lock()
        self._findings: dict[int, FoundRuns] = {}

    def start(self, report: Report) -> None:
        for index, finder in enumerate(self._finders):
            finder.start(partial(self._on_findings, report, index))

    def close(self) -> None:
        for finder in self._finders:
            finder.close()

    def _on_findings(self, report: Report, index: int, findings: FoundRuns) -> None:
        with self._lock:
            self._findings[index] = findings
            if len(self._findings) < len(self._finders):
                return
            runs, *remarks = (
                tuple(chain.from_iterable(getattr(each, name) for each in self._findings.values()))
                for name in ("runs", "notices", "absences", "refusals", "unreadable")
            )
            report(FoundRuns((_joined(runs),) if runs else (), *remarks))


def _joined(runs: Sequence[FoundRun]) -> FoundRun:
    in_order = sorted(runs, key=lambda run: run.position)
    if in_order == sorted(runs, key=lambda run: run.key):  # as a shell does, with 100 before 99
        in_order.sort(key=lambda run: natural_order(run.key))
    attempts = [run for run in in_order if run.parts] or in_order[:1]
    *earlier, newest = attempts
    # The state is the newest attempt's, so what earlier ones wrote to stderr is left out.
    parts = [part for run in earlier for part in run.parts if part.track == MAIN_TRACK]
    last = in_order[-1]
    if (
        last.name and last.known_state and last.known_state.state is State.PENDING
    ):  # the next job is queued
        newest = replace(newest, known_state=last.known_state)
    return replace(newest, key="joined", label=attempts[0].label, parts=(*parts, *newest.parts))
