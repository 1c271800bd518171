"""Which runs and stages repeat one experiment, with another seed or on another fold."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse, islice
from typing import NamedTuple

from runwatch.core.frozen import FrozenDict
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import SETTINGS, Quantity
from runwatch.core.names.words import PHASE_WORDS, REPEAT_WORDS
from runwatch.core.snapshot import DEATHS, RunSnapshot, State
from runwatch.insight.compare.labels import says_nothing
from runwatch.insight.compare.settings import (
    comparable,
    differing_settings,
    is_repeat,
    shared_settings,
)
from runwatch.insight.compare.stages import stages_as_runs

_REPEATS = frozenset(REPEAT_WORDS) - {"trial"}
_REPEAT_IN_A_NAME = re.compile(r"(?i)(?<![a-z])(?:seed|fold|rep|repeat)[-_= ]?\d+")
# With fewer settings than this, what sets two runs apart may well be in their names alone.
_ENOUGH_SETTINGS = 3


class Training(NamedTuple):
    """A run, or one of its stages as a run."""

    run: RunSnapshot
    owner: RunSnapshot
    variant: str = ""  # what of a stage's name makes it an experiment of its own: `trial 3`
    repeat: str = ""  # and what does not: `fold 2`

    @property
    def name(self) -> str:
        return self.run.name if self.run is self.owner else f"{self.owner.name} › {self.run.name}"

    @property
    def is_dead(self) -> bool:
        return self.run.state in DEATHS


Group = list[Training]


def trainings_of(runs: Sequence[RunSnapshot]) -> list[Training]:
    return [training for run in runs for training in _trainings(run)]


def grouped(trainings: Sequence[Training]) -> tuple[list[Group], list[str]]:
    """The experiments, of which a dead run is one alone, and the settings that tell them apart."""
    differing = differing_settings([each.run.config for each in trainings])
    seeds = [name for name in differing if is_repeat(name)]
    chosen = [name for name in differing if name not in seeds]
    groups = _groups(trainings, chosen, seeds)
    firm = [name for name in chosen if not _may_be_by_product(name, trainings)]
    if firm != chosen and _is_grid(wider := _groups(trainings, firm, seeds), seeds):
        return wider, firm
    return groups, chosen


def lost_repeats(groups: Sequence[Group], settings: Sequence[str]) -> list[int]:
    """For each experiment, how many of its seeds or folds died and were not done again."""

    def repeat(each: Training) -> Hashable:
        return _repeat_of(each, sorted(filter(is_repeat, each.run.config)))

    chosen, dead = frozenset(settings), dict[Hashable, set[Hashable]]()
    for first, *_ in groups:
        if first.is_dead:
            dead.setdefault(_experiment(first, chosen), set()).add(repeat(first))
    lost = (dead and dead.get(_experiment(group[0], chosen)) for group in groups)
    pairs = zip(lost, groups, strict=True)
    return [len({*own} - set(map(repeat, group))) if own else 0 for own, group in pairs]


def experiment_name(training: Training) -> str:
    """Without its seed or fold."""
    name = _REPEAT_IN_A_NAME.sub("", training.owner.name)
    for seed in (text for key, text in training.run.config.items() if is_repeat(key)):
        name = re.sub(rf"[-_]s?{re.escape(seed)}(?=$|/|\.[a-z])", "", name)
    return re.sub(r"[-_/]+(?=$|/|\.[a-z])|^[-_/]+", "", name)


def _trainings(run: RunSnapshot) -> Iterator[Training]:
    """Of phases only the last is a result, and a launch that was given up is none."""
    if len(run.stages) < 2:
        yield Training(run, run)
        return
    stages = stages_as_runs(run)
    configs = [stage.config for stage in stages]
    is_constant = all(config is configs[0] for config in configs)
    differing = [] if is_constant else differing_settings(configs)
    latest: dict[Hashable, Training] = {}
    for stage in stages:
        parts = [(part.split()[0], part) for part in stage.name.partition(" (")[0].split(", ")]
        repeat = ", ".join(part for word, part in parts if word in _REPEATS)
        variant = ", ".join(part for word, part in parts if word not in {*_REPEATS, *PHASE_WORDS})
        is_phase = any(word == "phase" for word, _ in parts)
        if not (repeat or variant or stage.state is State.FINISHED or stage is stages[-1]):
            continue
        key = variant, repeat, () if is_phase else tuple(map(stage.config.get, differing))
        before = latest.pop(key, None)
        if before and before.run.state is State.FINISHED and not (repeat or is_phase):
            # The log does not say how the two differ, but the earlier one may be the better.
            latest[before.run.key] = before._replace(variant=before.run.name)
        latest[key] = Training(stage, run, variant, repeat)
    if len(latest) < 2:
        yield Training(run, run)
        return
    for alike in _split(list(latest.values()), lambda each: each.variant):
        yield from _as_folds(alike)


def _as_folds(group: Group) -> Group:
    """What differs between the folds of one cross-validation comes of the split."""
    are_folds = all("fold" in each.repeat for each in group)
    if not are_folds or len(group) < 2 or len({each.repeat for each in group}) < len(group):
        return group
    shared = FrozenDict(shared_settings([each.run.config for each in group]).items())
    return [each._replace(run=replace(each.run, config=shared)) for each in group]


def _groups(trainings: Sequence[Training], chosen: list[str], seeds: list[str]) -> list[Group]:
    names = frozenset(chosen)
    alike = _split(trainings, lambda t: t.run.key if t.is_dead else _experiment(t, names))
    return [part for group in alike for part in _of_repeats(group, seeds)]


def _experiment(training: Training, chosen: frozenset[str]) -> Hashable:
    config, name = training.run.config, training.owner.name
    stated = len([*islice(filterfalse(is_repeat, config), _ENOUGH_SETTINGS)])
    needs_name = not stated or (stated < _ENOUGH_SETTINGS and not says_nothing(name))
    values = frozenset((each, comparable(config[each])) for each in chosen.intersection(config))
    return training.variant, values, experiment_name(training) if needs_name else None


def _of_repeats(group: Group, seeds: list[str]) -> Iterator[Group]:
    """Where a seed comes twice, the runs differ in something that their settings do not show."""
    counts = Counter(_repeat_of(each, seeds) for each in group)
    if len(counts) == len(group):
        yield group
        return

    def if_given_up(each: Training) -> Hashable:
        is_done_again = each.run.state is State.STALLED and counts[_repeat_of(each, seeds)] > 1
        return each.run.key if is_done_again else None

    ways: list[Callable[[Training], Hashable]] = [
        if_given_up,
        experiment_name,
        lambda each: each.owner.key,
        lambda each: each.run.key,
    ]
    for way in ways:
        if len(parts := _split(group, way)) > 1:
            for part in parts:
                yield from _of_repeats(part, seeds)
            return


def _repeat_of(training: Training, seeds: list[str]) -> Hashable:
    stated = tuple(comparable(training.run.config.get(name)) for name in seeds)
    return stated, training.repeat, tuple(_REPEAT_IN_A_NAME.findall(training.owner.name))


def _split(trainings: Sequence[Training], key: Callable[[Training], Hashable]) -> list[Group]:
    groups: dict[Hashable, Group] = {}
    for training in trainings:
        groups.setdefault(key(training), []).append(training)
    return list(groups.values())


def _may_be_by_product(name: str, trainings: Sequence[Training]) -> bool:
    """Such as the size of a random split, which a log prints among its settings."""
    if meaning_of(name).quantity in SETTINGS | {Quantity.LR}:
        return False
    seen = set()
    for each in trainings:
        if (value := each.run.config.get(name)) in seen:
            return False
        seen.add(value)
    return True


def _is_grid(groups: Sequence[Group], seeds: list[str]) -> bool:
    """Several experiments that all have the same seeds come about by no chance."""
    repeats = [frozenset(_repeat_of(each, seeds) for each in group) for group in groups]
    return len(groups) > 1 and len(set(repeats)) == 1 and len(repeats[0]) > 1
