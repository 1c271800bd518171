"""The runs under the labels that the screen gives them."""

from collections.abc import Sequence
from dataclasses import replace

from runwatch.core.snapshot import RunSnapshot


class Labeller:
    """A run that has not changed stays the same object, as the screens' caches need."""

    def __init__(self) -> None:
        self._asked: list[tuple[str, object]] = []
        self._labels: Sequence[str] = ()
        self._labelled: dict[RunSnapshot, RunSnapshot] = {}

    def labelled(self, runs: Sequence[RunSnapshot]) -> Sequence[RunSnapshot]:
        if len(runs) < 2 or not any(run.config for run in runs):
            return runs
        from runwatch.insight.compare.labels import labels  # one run starts sooner without it

        asked: list[tuple[str, object]] = [(run.name, run.config) for run in runs]
        if asked != self._asked:
            self._asked, self._labels, self._labelled = asked, labels(runs), {}
        self._labelled = {
            run: run if label == run.name else self._labelled.get(run) or replace(run, name=label)
            for run, label in zip(runs, self._labels, strict=True)
        }
        return list(self._labelled.values())
