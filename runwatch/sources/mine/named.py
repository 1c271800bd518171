"""A source whose job is known by its pid."""

from dataclasses import replace

from runwatch.sources.found import Finder, FoundRuns, Report


class PidFinder:
    def __init__(self, source: Finder, pid: int) -> None:
        self._source = source
        self._pid = pid

    def start(self, report: Report) -> None:
        self._source.start(lambda findings: report(self._with_pid(findings)))

    def close(self) -> None:
        self._source.close()

    def _with_pid(self, findings: FoundRuns) -> FoundRuns:
        if len(findings.runs) == 1:
            return replace(findings, runs=(replace(findings.runs[0], pid=self._pid),))
        words = f"--pid is of one run, and this source holds {len(findings.runs):,}"
        refusals, notices = (*findings.refusals, words), (*findings.notices, words)
        return replace(findings, refusals=refusals, notices=notices)
