"""Experiments, best first. Only what was measured alike, and as far into training, is compared."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import BETTER_LOW
from runwatch.core.names.words import words_of
from runwatch.core.roles import Role
from runwatch.core.series import Series
from runwatch.core.snapshot import RunSnapshot, State
from runwatch.insight.compare.differences import series_named
from runwatch.insight.compare.repeats import Group, Training, grouped, lost_repeats, trainings_of
from runwatch.insight.compare.settings import varying


class Measure(NamedTuple):
    """The luckiest batch says nothing, so a metric of the training counts by its last value."""

    key: str
    higher_is_better: bool
    takes_best: bool


class Absence(Enum):
    DEAD = auto()
    NO_VALUE = auto()
    NOT_FINITE = auto()  # in the last value, which is the one that would count
    BEHIND = auto()  # it has no value by the step at which the others are compared


@dataclass(frozen=True)
class Row:
    members: tuple[tuple[Training, float], ...]  # the best first
    mean: float
    deviation: float | None  # of a sample
    lacking: int = 0  # how many more of the experiment have yet to finish
    lost: int = 0  # and how many died, so that the mean is of the survivors

    @property
    def leader(self) -> Training:
        return self.members[0][0]


@dataclass(frozen=True)
class Table:
    measure: Measure
    rows: tuple[Row, ...]
    settings: tuple[str, ...]  # in which those with this measure differ, apart from seeds
    at: float | None = None  # the step at which runs that have not finished are compared
    is_final: bool = False  # no run with this measure has yet to finish

    def spread_against(self, row: Row) -> float | None:
        """Over seeds, of that row and the first. Without one of their own, that of the others."""
        if own := [each.deviation for each in (self.rows[0], row) if each.deviation is not None]:
            return max(own)
        others = [each.deviation for each in self.rows if each.deviation is not None]
        return math.hypot(*others) / math.sqrt(len(others)) if others else None

    def gap_to(self, row: Row) -> float:
        """Equal means of different values may differ by the rounding of their sums."""
        first = self.rows[0].mean
        return 0.0 if math.isclose(first, row.mean, rel_tol=1e-12) else abs(first - row.mean)

    def is_level(self, row: Row) -> bool:
        """With the first row."""
        return self.gap_to(row) <= (self.spread_against(row) or 0)


@dataclass(frozen=True)
class Ranking:
    settings: tuple[str, ...]  # that have several values among all runs, apart from seeds
    tables: tuple[Table, ...]
    unranked: tuple[tuple[Training, Absence], ...]


class _Entry(NamedTuple):
    training: Training
    series: Series


class _Experiment(NamedTuple):
    group: Group
    entries: list[_Entry]  # those of the group that have the measure
    lost: int


def ranking(
    runs: Sequence[RunSnapshot], metric: str | None = None, is_reversed: bool = False
) -> Ranking:
    """By each run's score, or else by `metric`. `is_reversed` takes the other end for the good."""
    trainings = trainings_of([run for run in runs if run.sweep is None])
    groups, settings = grouped(trainings)
    named = series_named([each.run for each in trainings], metric) if metric else None
    keys = [each.run.key for each in trainings]
    picked = dict(zip(keys, named, strict=True)) if named else None
    scores = dict.fromkeys(each.run.score.key for each in trainings if each.run.score)
    unranked: list[tuple[Training, Absence]] = []
    alike: dict[Hashable, tuple[Measure, dict[int, list[_Entry]]]] = {}
    for number, group in enumerate(groups):
        for training in group:
            run = training.run
            series = picked[run.key] if picked else _score_series(run, scores)
            if training.is_dead or series is None or not series.points or run.loading is not None:
                unranked.append((training, Absence.DEAD if training.is_dead else Absence.NO_VALUE))
                continue
            measure = _measure(run, series, metric, is_reversed)
            if not (measure.takes_best or math.isfinite(series.values[-1])):
                unranked.append((training, Absence.NOT_FINITE))
                continue
            _, entries = alike.setdefault((words_of(measure.key), *measure[1:]), (measure, {}))
            entries.setdefault(number, []).append(_Entry(training, series))
    tables: list[Table] = []
    dead = [each.run.config for each in trainings if each.is_dead]
    lost = lost_repeats(groups, settings)
    for measure, entries in sorted(alike.values(), key=lambda each: -len(each[1])):
        members = [
            _Experiment(groups[number], each, lost[number]) for number, each in entries.items()
        ]
        configs = [each.group[0].run.config for each in members]
        # Where all but one have died, the reader still wants to know which is left.
        rivals = dead if len(members) == 1 else []
        own = varying(settings, configs + rivals, counts_absence=not rivals)
        tables += _tables(measure, own, members, unranked)
    unranked.sort(key=lambda each: each[1] is not Absence.DEAD)
    stated = varying(settings, [each.run.config for each in trainings], counts_absence=False)
    return Ranking(stated, tuple(tables), tuple(unranked))


def _score_series(run: RunSnapshot, scores: Iterable[str]) -> Series | None:
    """The loss does not stand in for another run's score that was never finite in this one."""
    if run.score:
        return run.metrics.get(run.score.key)
    logged = (run.metrics[key] for key in scores if key in run.metrics)
    return next((each for each in logged if not each.points), run.series_for(Role.LOSS))


def _measure(run: RunSnapshot, series: Series, metric: str | None, is_reversed: bool) -> Measure:
    key, meaning = metric or series.name, meaning_of(series.name)
    if run.score and run.score.key == series.name:
        return Measure(key, run.score.higher_is_better != is_reversed, True)
    is_up = meaning.quantity not in BETTER_LOW
    return Measure(key, is_up != is_reversed, meaning.evaluation is not None)


def _tables(
    measure: Measure,
    settings: tuple[str, ...],
    experiments: list[_Experiment],
    unranked: list[tuple[Training, Absence]],
) -> Iterator[Table]:
    """The finished, then those under way. What fits in neither is added to `unranked`."""
    finished: list[tuple[Row, list[_Entry]]] = []
    under_way: dict[str, list[list[_Entry]]] = {}  # by what their steps count
    for group, entries, lost in experiments:
        done = [each for each in entries if _is_done(each)]
        lacking = sum(each.run.state is not State.FINISHED for each in group)
        if row := _row(measure, done, None):
            finished.append((replace(row, lacking=lacking, lost=lost), done))
        for unit in {_unit(each) for each in entries if not _is_done(each)}:
            under_way.setdefault(unit, []).append([e for e in entries if _unit(e) == unit])
    finished.sort(key=lambda each: _rank(each[0].mean, measure))
    if finished:
        is_final = not (under_way or any(row.lacking for row, _ in finished))
        yield Table(measure, tuple(row for row, _ in finished), settings, is_final=is_final)
    for unit, candidates in sorted(under_way.items(), key=lambda each: (-len(each[1]), each[0])):
        at = _shared_step([each for entries in candidates for each in entries])
        # The best finished experiment stands among them, as the one to beat.
        best = [each for each in finished[0][1] if _unit(each) == unit] if finished else []
        is_in = any(e.training is b.training for es in candidates for e in es for b in best[:1])
        rows = []
        for entries in [*candidates, *([] if is_in else [best])]:
            rows.append(row := _row(measure, entries, at))
            counted = {each.run.key for each, _ in row.members} if row else set()
            left = (e.training for e in entries if not _is_done(e))
            unranked += ((each, Absence.BEHIND) for each in left if each.run.key not in counted)
        ranked = sorted(filter(None, rows), key=lambda row: _rank(row.mean, measure))
        if ranked:
            yield Table(measure, tuple(ranked), settings, at)


def _shared_step(entries: Sequence[_Entry]) -> float:
    """A run that has stalled would hold the others back for ever."""
    open_ = [each for each in entries if not _is_done(each)]
    running = [each for each in open_ if each.training.run.state is State.RUNNING]
    return min(each.series.x_at(-1) for each in running or open_)


def _row(measure: Measure, entries: Sequence[_Entry], at: float | None) -> Row | None:
    pairs = [(each.training, _value(measure, each, at)) for each in entries]
    members = sorted(
        ((training, value) for training, value in pairs if value is not None),
        key=lambda each: _rank(each[1], measure),
    )
    if not members:
        return None
    values = np.array([value for _, value in members])
    with np.errstate(all="ignore"):  # a log can hold any number
        deviation = float((values - values[0]).std(ddof=1)) if len(values) > 1 else None
        return Row(tuple(members), float(values.mean()), deviation)


def _value(measure: Measure, entry: _Entry, at: float | None) -> float | None:
    series = entry.series
    if at is None:
        score = entry.training.run.score
        if score and (score.key, score.higher_is_better) == (series.name, measure.higher_is_better):
            return score.best
        best = series.max if measure.higher_is_better else series.min
        return best if measure.takes_best else series.last
    if series.x_at(-1) < at and not _is_done(entry):
        return None
    values = series.values[: series.index_of(math.nextafter(at, math.inf))]
    if not len(values := values[np.isfinite(values)]):
        return None
    if not measure.takes_best:
        return float(values[-1])
    return float(values.max() if measure.higher_is_better else values.min())


def _rank(value: float, measure: Measure) -> float:
    return -value if measure.higher_is_better else value


def _is_done(entry: _Entry) -> bool:
    return entry.training.run.state is State.FINISHED


def _unit(entry: _Entry) -> str:
    return entry.training.run.progress.unit
