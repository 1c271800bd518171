"""How a log counts its progress: in steps, in steps within epochs, in epochs, or not at all."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Indices, differences, has_all, has_any, is_among
from runwatch.core.names.made_up_keys import BAR, EPOCHS_DONE, INDEX, RANK, total_key
from runwatch.core.names.patterns import is_marked_training, is_training_loss, meaning_of
from runwatch.core.names.quantities import RESULTS, Quantity
from runwatch.core.roles import Role, RoleKey
from runwatch.core.units import Unit
from runwatch.parsers.framework import Format
from runwatch.run.decide.bars import bar_can_place, training_totals
from runwatch.run.decide.epochs import (
    estimated_length,
    has_restless_total,
    stated_length,
    validation_lengths,
    wraps_by_itself,
    wraps_with_epochs,
)
from runwatch.run.decide.roles import adds_up
from runwatch.run.store.column import LARGEST_COUNT, SAMPLE, RawColumn, usual_rise
from runwatch.run.store.table import Table

# Unlabelled ranks drift apart by a few records, which is no restart.
_RANK_DRIFT_RECORDS = 3
_RARE_COUNTER = 20
_MOST_KEYS_TRIED = 8
_LEAST_COUNTED = 0.2
_UNITS = {Quantity.TOKENS: Unit.TOKEN, Quantity.SAMPLES: Unit.SAMPLE}


class Mode(Enum):
    STEPS = auto()
    STEPS_IN_EPOCHS = auto()
    EPOCHS = auto()
    RECORDS = auto()


class Counting(NamedTuple):
    """All that decides where a record lies on the step axis."""

    mode: Mode
    unit: Unit
    lead: str | None  # the metric whose records are the run's points
    step: str | None = None
    epoch: str | None = None
    evaluation_step: str | None = None  # the same count, under the name that evaluations give it
    evaluates_afterwards: bool = False  # each checkpoint in turn, under the step that it had
    lead_is_counted: bool = False  # its records carry the step themselves
    first: float = 0.0  # the position of what comes before the first counter
    totals: frozenset[float] | None = None  # an `n/N` with another N counts something else
    other_totals: frozenset[float] = frozenset()  # and so does one with any of these
    epoch_length: float = 1.0
    epoch_length_is_stated: bool = False
    first_epoch: float = 1.0  # the number that the log gives to the first
    epoch_trails: bool = False  # an epoch is named only once it is over
    slack: float = 0.0  # how far the step may fall without a restart

    @property
    def counter(self) -> str | None:
        """The key whose records say where training stands."""
        return (self.lead if self.lead_is_counted else self.step) or self.lead or self.epoch


def choose_counting(
    table: Table, roles: Mapping[Role, RoleKey], framework: Format | None
) -> Counting:
    lead = _lead(table, roles)
    epoch = roles[Role.EPOCH].key if Role.EPOCH in roles else _epoch_key(table, lead)
    base = Counting(Mode.RECORDS, Unit.RECORD, lead, epoch=epoch)
    if epoch:
        base = base._replace(first_epoch=_first_epoch(epoch, table.columns[epoch], framework))
    keys = [roles[Role.STEP].key] if Role.STEP in roles else _step_keys(table, lead)
    fitting = [found for key in keys if (found := _by_steps(table, base, key, Role.STEP in roles))]
    if fitting:
        return min(
            fitting, key=lambda each: (not each.lead_is_counted, each.mode is not Mode.STEPS)
        )
    if epoch and _has_one_point_an_epoch(table, table.columns[epoch], lead):
        return _by_epochs(table, base, table.columns[epoch])
    return base._replace(unit=Unit.STEP) if lead and _counts_the_records(table, lead) else base


def _by_epochs(table: Table, base: Counting, epoch: RawColumn) -> Counting:
    lead = table.columns.get(base.lead or "")
    is_apart = lead is not None and len(lead) > 1 and not has_any(epoch.is_in(lead.sampled_rows()))
    # An evaluation before the first heading may be a baseline, but a training loss is none.
    is_trained = is_apart and is_training_loss(base.lead or "")
    trails = lead and is_trained and lead.index(epoch.rows[0]) == 1
    return base._replace(
        mode=Mode.EPOCHS, unit=Unit.EPOCH, first=epoch.first_count, epoch_trails=bool(trails)
    )


def _lead(table: Table, roles: Mapping[Role, RoleKey]) -> str | None:
    """The loss, unless the log is mostly about something else."""
    keys = [roles[role].key for role in (Role.LOSS, Role.SCORE, Role.EVAL_LOSS) if role in roles]
    counts = {key: len(table.columns[key]) for key in keys}
    lead = next((key for key in keys if counts[key] * _RARE_COUNTER >= max(counts.values())), None)
    steps = max((len(table.columns[key]) for key in table.keys(Quantity.STEP)), default=0)
    if lead and meaning_of(lead).evaluation and steps > 2 * counts[lead]:
        return None
    return lead


def _epoch_key(table: Table, lead: str | None) -> str | None:
    keys = [key for key in table.training_keys(Quantity.EPOCH) if _may_count(table.columns[key])]
    rows = table.columns[lead].sampled_rows() if lead and len(keys) > 1 else None
    return max(
        keys,
        key=lambda k: (
            rows is not None and table.columns[k].covers(rows),
            -meaning_of(k).preference,
            len(table.columns[k]),
            table.columns[k].last or 0,  # the other looks back, as to the best epoch
        ),
        default=None,
    )


def _may_count(column: RawColumn) -> bool:
    """Fractions that fall about as often as they rise are measurements."""
    if column.is_whole_numbers():
        return True
    changes = differences(column.values[:SAMPLE])
    return bool(np.count_nonzero(changes < 0) <= max(2, np.count_nonzero(changes > 0) / 2))


def _first_epoch(key: str, column: RawColumn, framework: Format | None) -> float:
    if not column.is_whole_numbers() or key == EPOCHS_DONE:
        return 1.0
    if (column.latest(column.sampled_rows()) == 0).any():
        return 0.0
    # A file that begins at a later epoch does not show how the count began.
    if column.values[0] > 1 and framework and framework.first_epoch is not None:
        return framework.first_epoch
    return 1.0


def _step_keys(table: Table, lead: str | None) -> list[str]:
    """The likeliest first. A count of tokens or samples serves where there is no other."""
    columns = table.columns
    keys = table.training_keys(Quantity.STEP)
    most = 0 if lead else max((len(columns[key]) for key in keys), default=0)
    keys.sort(
        key=lambda k: (
            len(columns[k]) * _RARE_COUNTER < most,
            not columns[k].varies,
            meaning_of(k).preference,
        )
    )
    # `total_steps` is the step where it keeps rising.
    totals = (key for key in table.keys(Quantity.TOTAL_STEPS) if len(columns[key]) > 2)
    keys += (key for key in totals if adds_up(table, key))
    if not any(columns[key].varies for key in keys) and not table.keys(Quantity.EPOCH):
        amounts = table.keys(Quantity.TOKENS) + table.keys(Quantity.SAMPLES)
        keys += [INDEX] * (INDEX in columns) + [key for key in amounts if adds_up(table, key)]
    return keys[:_MOST_KEYS_TRIED]


def _by_steps(table: Table, base: Counting, key: str, is_given: bool) -> Counting | None:
    """How the log would count with this key as its step; None if the key is no counter."""
    column, lead = table.columns[key], table.columns[base.lead] if base.lead else None
    if has_restless_total(table, key) and not is_given:
        return None
    # Other lines may give parts of the loss under the very same name.
    asked_rows = (lead or column).sampled_rows()
    rows = column.among(asked_rows)
    is_counted = lead is not None and len(rows) / len(asked_rows) >= _LEAST_COUNTED
    if lead and not is_counted and not is_given and not _can_place(table, base, key, lead):
        return None
    rows = rows if is_counted else column.sampled_rows()
    counting = base._replace(step=key, lead_is_counted=is_counted)
    if key == BAR and (total := table.columns.get(total_key(BAR))):
        totals = training_totals(table, lead, is_counted)
        counting, rows = (
            counting._replace(totals=totals),
            rows[is_among(total.latest(rows), totals)],
        )
    rows = rows[np.abs(column.latest(rows)) <= LARGEST_COUNT]
    if not len(rows) or (key == BAR and lead and not column.latest(rows).any()):
        return None
    asked = base.lead if is_counted else None
    if base.epoch and wraps_with_epochs(table, key, base.epoch, asked, counting.totals):
        return _in_epochs(table, counting, rows)
    # Where only evaluations are logged, the training's bar stands in for its loss.
    curve = base.lead or (key if key == BAR and any(map(table.keys, RESULTS)) else None)
    if not base.epoch and curve and wraps_by_itself(table, key, curve):
        return _in_epochs(table, counting._replace(first_epoch=0.0), rows)
    return _in_steps(table, counting, rows, is_given)


def _can_place(table: Table, base: Counting, key: str, lead: RawColumn) -> bool:
    """Whether a counter on other lines can say where the lead's records lie."""
    column, epoch = table.columns[key], table.columns.get(base.epoch or "")
    if key == BAR:
        return bar_can_place(table, lead, epoch)
    has_own_epoch = epoch is not None and epoch.covers(lead.sampled_rows())
    least = 2 * len(lead) if has_own_epoch else len(lead) / 2
    is_among_them = column.rows[0] < lead.rows[-1] and (
        len(lead) < 3 or column.rows[-1] > lead.rows[0]
    )
    return len(column) >= least and bool(is_among_them)


def _in_steps(table: Table, counting: Counting, rows: Indices, is_given: bool) -> Counting | None:
    assert counting.step
    column, epoch = table.columns[counting.step], table.columns.get(counting.epoch or "")
    if total := table.columns.get(total_key(counting.step)):
        others = _validation_lengths(table, counting)
        own = rows[~is_among(total.latest(rows), others)]
        if len(own) and not counting.totals:
            counting, rows = counting._replace(other_totals=others), own
    values = column.latest(rows)
    changes = differences(values)
    rises, falls = int(np.count_nonzero(changes > 0)), int(np.count_nonzero(changes < 0))
    is_restless = falls > max(2, rises / 2) and RANK not in table.columns
    epoch_moves = epoch is not None and len(set(epoch.latest(rows).tolist())) > 1
    is_stuck = not rises and (len(values) > SAMPLE or epoch_moves)
    if (is_restless or is_stuck) and not is_given:
        return None
    has_copies = falls and np.count_nonzero(changes == 0) > rises / 2
    slack = _RANK_DRIFT_RECORDS * usual_rise(values) if has_copies else 0.0
    tokens = (table.columns[key].values[-2:] for key in table.keys(Quantity.TOKENS))
    counts_tokens = any(np.array_equal(each, column.values[-2:]) for each in tokens)
    unit = (
        Unit.TOKEN if counts_tokens else _UNITS.get(meaning_of(counting.step).quantity, Unit.STEP)
    )
    results = table.keys_among(RESULTS)
    held_out = [table.columns[key] for key in results if meaning_of(key).evaluation]
    return counting._replace(
        mode=Mode.STEPS,
        unit=unit,
        first=float(values[0]),
        slack=slack,
        evaluation_step=_evaluation_step(table, column, held_out),
        evaluates_afterwards=any(_goes_over(column, rows, each) for each in held_out[:1]),
    )


def _goes_over(step: RawColumn, trained: Indices, evaluation: RawColumn) -> bool:
    """Whether it begins after the training, and its steps rise to just where that ended."""
    counts = step.latest(step.among(evaluation.sampled_rows()))
    if evaluation.rows[0] < trained[-1] or len(counts) < 2 or (differences(counts) <= 0).any():
        return False
    return bool(abs(step.latest(trained)[-1] - counts[-1]) <= usual_rise(counts))


def _evaluation_step(table: Table, step: RawColumn, held_out: list[RawColumn]) -> str | None:
    """Its counts lie between those of the training records around them. Batches' do not."""
    firsts = np.array([column.rows[0] for column in held_out])
    for key in table.keys(Quantity.STEP) if len(firsts) else ():
        if (
            (column := table.columns[key]) is step
            or not has_any(column.is_in(firsts))
            or key == BAR
        ):
            continue
        rows, counts = column.rows[:SAMPLE], column.values[:SAMPLE]
        around = np.concatenate(([0], step.values[: step.index(rows[-1]) + 1], [np.inf]))
        index = step.rows.searchsorted(rows)
        before, after = around[index], around[index + 1]
        fits = (before <= counts) & ((counts <= after) | (after < before))
        if has_all(fits) and index[-1] > 0 and total_key(key) not in table.columns:
            return key
    return None


def _in_epochs(table: Table, counting: Counting, rows: Indices) -> Counting:
    assert counting.step
    step, epoch = table.columns[counting.step], table.columns.get(counting.epoch or "")
    stated, others = None, frozenset[float]()
    if total_key(counting.step) in table.columns:
        others = _validation_lengths(table, counting, within_epochs=True)
        stated = stated_length(table, counting.step, rows, others)
    length = stated or estimated_length(step, rows)
    done = max(epoch.first_count - counting.first_epoch, 0.0) if epoch else 0.0
    return counting._replace(
        mode=Mode.STEPS_IN_EPOCHS,
        unit=Unit.STEP,
        first=done * length + float(step.latest(rows[:1]).clip(0, length)[0]),
        totals=None,
        other_totals=others,
        epoch_length=length,
        epoch_length_is_stated=stated is not None,
        epoch_trails=counting.epoch == EPOCHS_DONE
        or (epoch is not None and _trails(epoch, step, rows)),
    )


def _validation_lengths(
    table: Table, counting: Counting, within_epochs: bool = False
) -> frozenset[float]:
    """None where every such line says that it is of the training."""
    if not counting.step or (
        counting.lead_is_counted and not within_epochs and _says_train(table, counting.lead or "")
    ):
        return frozenset()
    return validation_lengths(table, counting.step, within_epochs)


def _says_train(table: Table, key: str) -> bool:
    """By its own name, or by the label of every kind of line that holds it."""
    if is_marked_training(key):
        return True
    labels = [kind.label for kind in table.kinds.values() if key in kind.keys]
    return bool(labels) and all(map(is_marked_training, labels))


def _counts_the_records(table: Table, lead: str) -> bool:
    """Whether a counter on rarer lines shows that each record is one step."""
    for column in (table.columns[key] for key in table.training_keys(Quantity.STEP)):
        counts = table.columns[lead].rows.searchsorted(column.rows[-SAMPLE:])
        if column.values[-1] > 2 and has_all(np.abs(column.values[-SAMPLE:] - counts) <= 1):
            return True
    return False


def _trails(epoch: RawColumn, step: RawColumn, rows: Indices) -> bool:
    is_rare = 2 * len(epoch) <= len(step) and not epoch.covers(rows)
    return is_rare and bool(epoch.rows[0] > rows[0])


def _has_one_point_an_epoch(table: Table, epoch: RawColumn, lead: str | None) -> bool:
    if lead is None:
        return True
    rows = table.columns[lead].sampled_rows()
    if (ranks := table.columns.get(RANK)) and len(
        set(ranks.latest(ranks.among(rows)).tolist())
    ) > 1:
        return True
    values = epoch.latest(rows)
    repeats = int(np.count_nonzero(values[1:] == values[:-1]))
    allowed = len(rows) // 4 if epoch.is_whole_numbers() else 0
    return repeats <= allowed and bool(np.isfinite(values[-1]))
