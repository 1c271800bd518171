"""For a bare `runwatch` that finds no log in its folder: which jobs `--mine` would show."""

import threading
from collections.abc import Callable
from dataclasses import replace

from runwatch.sources.found import Finder, FoundRuns, Report

MOST_NAMED = 3


class SuggestingFinder:
    """`make_mine` gives a finder that reports once."""

    def __init__(self, folder: Finder, make_mine: Callable[[], Finder], follows: bool) -> None:
        self._folder = folder
        self._make_mine = make_mine
        self._follows = follows
        self._mine: Finder | None = None
        self._findings = FoundRuns()
        self._suggestion: str | None = None  # empty if there is none to make
        self._lock = threading.RLock()

    def start(self, report: Report) -> None:
        self._report = report
        self._folder.start(self._take_folder)

    def close(self) -> None:
        self._folder.close()
        if self._mine:
            self._mine.close()

    def _take_folder(self, findings: FoundRuns) -> None:
        with self._lock:
            self._findings = findings
            if findings.absences and self._mine is None:
                self._mine = self._make_mine()
                self._mine.start(self._take_mine)
            self._publish()

    def _take_mine(self, findings: FoundRuns) -> None:
        names = [] if findings.absences else [run.name or run.label for run in findings.runs]
        more = f" and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else ""
        with self._lock:
            listed = ", ".join(names[:MOST_NAMED]) + more
            self._suggestion = listed and f"runwatch --mine would show {listed}"
            self._publish()

    def _publish(self) -> None:
        findings = self._findings
        if findings.absences and self._suggestion:
            absences = tuple(f"{line}; {self._suggestion}" for line in findings.absences)
            notices = (*findings.notices, self._suggestion)
            findings = replace(findings, absences=absences, notices=notices)
        if self._follows or not findings.absences or self._suggestion is not None:
            self._report(findings)
