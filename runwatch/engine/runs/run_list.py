"""The runs in their order, with the names and hints that depend on all of them."""

from collections.abc import Iterator
from dataclasses import replace

from runwatch.core.snapshot import RunSnapshot
from runwatch.engine.runs.followed import Context, FollowedRun
from runwatch.engine.runs.join_hints import join_hints
from runwatch.engine.runs.naming import shortest_names
from runwatch.sources.found import FoundRuns

# Comparing all runs' steps is not worth doing for every snapshot.
JOIN_CHECK_SECONDS = 10.0


class RunList:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._runs: dict[tuple[int, str], FollowedRun] = {}  # by finder and key
        self._places: dict[FollowedRun, tuple[bool, int, int]] = {}
        self._shown: dict[FollowedRun, tuple[RunSnapshot, str | None, RunSnapshot]] = {}
        self._named: list[tuple[str, str | None]] = []
        self._join_hints: dict[str, str] = {}
        self._joins_checked_at: float | None = None
        self._arrivals = 0
        self.findings: dict[int, FoundRuns] = {}
        self.in_order: list[FollowedRun] = []

    def __iter__(self) -> Iterator[FollowedRun]:
        return iter(self.in_order)

    def update(self, finder: int, findings: FoundRuns, now: float) -> None:
        is_first = finder not in self.findings
        self.findings[finder] = findings
        present = {(finder, found.key): found for found in findings.runs}
        for identity in [each for each in self._runs if each[0] == finder and each not in present]:
            gone = self._runs.pop(identity)
            gone.run_sources.close()
            del self._places[gone]
        for identity, found in present.items():
            if identity not in self._runs:
                is_original = is_first or found.is_history
                run = self._runs[identity] = FollowedRun(found, self._context, is_original, now)
                # Later runs go last, so that the numbers on screen keep their meaning.
                self._arrivals += 1
                self._places[run] = not is_first, found.position if is_first else 0, self._arrivals
            elif found != self._runs[identity].found:
                self._runs[identity].revise(found, now)
        self.in_order = sorted(self._places, key=self._places.__getitem__)
        self._rename()

    def has_changed(self) -> bool:
        return len(self._shown) != len(self.in_order) or any(
            run not in self._shown or self._shown[run][0] is not run.snapshot for run in self
        )

    def snapshots(self, now: float) -> tuple[RunSnapshot, ...]:
        """One that has not changed is the same object as before."""
        self._rename()
        self._check_joins(now)
        shown = {}
        for run in self:
            hint = self._join_hints.get(run.found.key)
            before = self._shown.get(run)
            if before and before[0] is run.snapshot and before[1] == hint:
                shown[run] = before
            elif hint:
                hints = (*run.snapshot.hints, hint)
                shown[run] = run.snapshot, hint, replace(run.snapshot, hints=hints)
            else:
                shown[run] = run.snapshot, hint, run.snapshot
        self._shown = shown
        return tuple(entry[2] for run, entry in shown.items() if not run.is_refused)

    def _rename(self) -> None:
        named = [(run.found.label, run.found.name or run.logged_name) for run in self]
        if named == self._named:
            return
        self._named = named
        names = shortest_names([label for label, _ in named], [name for _, name in named])
        for run, name in zip(self, names, strict=True):
            if name != run.name:
                run.name, run.snapshot = name, replace(run.snapshot, name=name)

    def _check_joins(self, now: float) -> None:
        checked_at = self._joins_checked_at
        if checked_at is not None and abs(now - checked_at) < JOIN_CHECK_SECONDS:
            return
        if len(self.in_order) > 1 and all(run.snapshot.loading is None for run in self):
            self._joins_checked_at = now
            self._join_hints = join_hints((run.found.label, run.snapshot) for run in self)
