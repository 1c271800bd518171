"""The repeats of one experiment as one run, whose curves are their means."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.core.series import Series
from runwatch.core.snapshot import RunSnapshot, State
from runwatch.insight.compare.labels import says_nothing, spelt, telling_settings
from runwatch.insight.compare.repeats import Group, Training, experiment_name, grouped
from runwatch.insight.compare.settings import shared_settings

# Longer curves are averaged over spans of steps, as no chart has more columns.
_MOST_POINTS = 2000
_MOST_SETTINGS = 3

Band = tuple[Series, Series]  # one sample deviation below the mean, and one above


class MeanMetrics(Mapping[str, Series]):
    """Each is worked out when it is first looked up, over the steps that all have reached."""

    def __init__(self, runs: Sequence[RunSnapshot]) -> None:
        self._runs = runs
        self._names = [n for n in runs[0].metrics if all(run.metrics.get(n) for run in runs)]
        self._known: dict[str, tuple[Series, Band]] = {}

    def __getitem__(self, name: str) -> Series:
        return self._curves(name)[0]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def band(self, name: str) -> Band:
        return self._curves(name)[1]

    def _curves(self, name: str) -> tuple[Series, Band]:
        if name not in self._names:
            raise KeyError(name)
        if name not in self._known:
            self._known[name] = _mean_of([run.metrics[name] for run in self._runs])
        return self._known[name]


def band_of(run: RunSnapshot, series: Series) -> Band | None:
    return run.metrics.band(series.name) if isinstance(run.metrics, MeanMetrics) else None


def averaged(trainings: Sequence[Training], names: Mapping[str, str]) -> list[RunSnapshot]:
    """In the order of each group's first member. `names` are of runs on their own, by key."""
    groups, settings = grouped(trainings)
    shown = telling_settings([each.run.config for each in trainings], settings)[:_MOST_SETTINGS]
    runs = []
    for group in groups:
        # A seed that has just begun would cut short the mean of those that are done.
        done = [each for each in group if each.run.state is State.FINISHED]
        drawn = [each for each in group if each.run.metrics]
        members = done if len(done) > 1 else drawn if len(drawn) > 1 else []
        if len({each.run.progress.unit for each in members}) > 1:
            members = []
        runs += [_as_one(members, shown)] if members else []
        keys = {each.run.key for each in members}
        alone = (each for each in group if each.run.key not in keys)
        runs += (replace(each.run, name=names.get(each.run.key, each.name)) for each in alone)
    return runs


def _as_one(group: Group, settings: Sequence[str]) -> RunSnapshot:
    runs, name = [each.run for each in group], experiment_name(group[0])
    if says_nothing(name) or len(set(map(experiment_name, group))) > 1:
        name = spelt(runs[0].config, settings) or (name if group[0].repeat else "") or "mean"
    slowest = min(runs, key=lambda run: (run.state is State.FINISHED, run.progress.position or 0))
    scores, score = [run.score.best for run in runs if run.score], slowest.score
    is_alike = score and all(run.score and run.score.key == score.key for run in runs)
    return replace(
        slowest,
        key=min(run.key for run in runs) + "\0mean",
        name=" ".join(filter(None, [name, group[0].variant, f"×{len(runs)}"])),
        metrics=MeanMetrics(runs),
        score=replace(score, best=sum(scores) / len(scores)) if score and is_alike else None,
        config=shared_settings([run.config for run in runs]),
        events=(),
    )


@np.errstate(all="ignore")
def _mean_of(curves: Sequence[Series]) -> tuple[Series, Band]:
    lead = min(curves, key=lambda series: series.x_at(-1))
    start = min(lead.index_of(max(series.x_at(0) for series in curves)), len(lead) - 1)
    count = min(len(lead) - start, _MOST_POINTS)
    steps = lead.x(at=np.linspace(start, len(lead) - 1, count).round().astype(np.intp))
    values = np.array([_at(series, steps) for series in curves])
    mean, deviation = values.mean(axis=0), values.std(axis=0, ddof=1)
    low, middle, high = (
        Series.of(lead.name, steps, mean + side * deviation) for side in (-1, 0, 1)
    )
    return middle, (low, high)


def _at(series: Series, steps: Floats) -> Floats:
    if len(series) <= 2 * _MOST_POINTS or len(steps) < _MOST_POINTS:
        return np.interp(steps, series.steps, series.values, left=np.nan)
    borders = np.concatenate([steps[:1], (steps[1:] + steps[:-1]) / 2, steps[-1:] + 1e-6])
    means = series.buckets(series.indices_of(borders)).mean
    is_known = np.isfinite(means)
    return np.interp(steps, steps[is_known], means[is_known]) if is_known.any() else means
