"""How a log counts its progress: in steps, in steps within epochs, in epochs, or not at all."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from runwatch.core.column import Indices
from runwatch.core.roles import Casting, Role
from runwatch.core.vocabulary import BAR, RANK, Quantity, meaning_of, total_key
from runwatch.parsers.framework import Format
from runwatch.run.column import SAMPLE, RawColumn
from runwatch.run.epochs import epoch_length, wraps_by_itself, wraps_with_epochs
from runwatch.run.table import Table

# Unlabelled ranks drift apart by a few records, which is no restart.
_RANK_DRIFT_RECORDS = 3
# One buffer of a redirected stdout holds fewer records than this.
_LONGEST_BURST = 256
_UNITS = {Quantity.TOKENS: "token", Quantity.SAMPLES: "sample"}


class Mode(Enum):
    STEPS = auto()
    STEPS_IN_EPOCHS = auto()
    EPOCHS = auto()
    RECORDS = auto()


@dataclass(frozen=True)
class Counting:
    """All that decides where a record lies on the step axis."""

    mode: Mode
    unit: str
    lead: str | None  # the metric whose records are the run's points
    step: str | None = None
    epoch: str | None = None
    lead_is_counted: bool = False  # its records carry the step themselves
    first: float = 0.0  # the position of what comes before the first counter
    totals: frozenset[float] | None = None  # an `n/N` with another N counts something else
    epoch_length: float = 1.0
    epoch_length_is_stated: bool = False
    first_epoch: float = 1.0  # the number that the log gives to the first
    epoch_trails: bool = False  # an epoch is named only once it is over
    slack: float = 0.0  # how far the step may fall without a restart


def choose_counting(
    table: Table, roles: Mapping[Role, Casting], framework: Format | None
) -> Counting:
    leads = (Role.LOSS, Role.SCORE, Role.EVAL_LOSS)
    lead = next((roles[role].key for role in leads if role in roles), None)
    if lead and Role.LOSS not in roles and meaning_of(lead).evaluation and _has_steps(table, lead):
        lead = None
    epoch = roles[Role.EPOCH].key if Role.EPOCH in roles else _epoch_key(table, lead)
    base = Counting(Mode.RECORDS, "record", lead, epoch=epoch)
    if epoch:
        base = replace(base, first_epoch=_first_epoch(table.columns[epoch], framework))
    keys = [roles[Role.STEP].key] if Role.STEP in roles else _step_keys(table, lead)
    fitting = [found for key in keys if (found := _by_steps(table, base, key, Role.STEP in roles))]
    if fitting:
        return min(
            fitting, key=lambda each: (not each.lead_is_counted, each.mode is not Mode.STEPS)
        )
    if epoch and _has_one_point_an_epoch(table, base):
        first = float(np.nan_to_num(table.columns[epoch].values[0], posinf=0, neginf=0))
        return replace(base, mode=Mode.EPOCHS, unit="epoch", first=first)
    return base


def _has_steps(table: Table, lead: str) -> bool:
    counts = (len(table.columns[key]) for key in table.keys(Quantity.STEP))
    return max(counts, default=0) > 2 * len(table.columns[lead])


def _epoch_key(table: Table, lead: str | None) -> str | None:
    keys = [key for key in table.keys(Quantity.EPOCH) if not meaning_of(key).evaluation]
    rows = table.columns[lead].sampled_rows() if lead and len(keys) > 1 else None
    return max(
        keys,
        key=lambda k: (rows is not None and table.columns[k].covers(rows), len(table.columns[k])),
        default=None,
    )


def _first_epoch(column: RawColumn, framework: Format | None) -> float:
    if not column.is_whole_numbers():
        return 1.0
    if (column.latest(column.sampled_rows()) == 0).any():
        return 0.0
    return (
        1.0
        if framework is None or column.values[0] == 1 or framework.first_epoch is None
        else framework.first_epoch
    )


def _step_keys(table: Table, lead: str | None) -> list[str]:
    """The likeliest first. A count of tokens or samples serves where there is no other."""
    keys = [key for key in table.keys(Quantity.STEP) if not meaning_of(key).evaluation]
    most = max((len(table.columns[key]) for key in keys), default=0)
    keys.sort(
        key=lambda k: (
            not lead and len(table.columns[k]) * 20 < most,
            not table.columns[k].varies,
            meaning_of(k).rank,
        )
    )
    if not any(table.columns[key].varies for key in keys) and not table.keys(Quantity.EPOCH):
        spare = ["index"] * ("index" in table.columns)
        spare += table.keys(Quantity.TOKENS) + table.keys(Quantity.SAMPLES)
        keys += (key for key in spare if table.columns[key].varies or key == "index")
    return keys[:8]


def _by_steps(table: Table, base: Counting, key: str, is_given: bool) -> Counting | None:
    """How the log would count with this key as its step; None if the key is no counter."""
    column, lead = table.columns[key], table.columns[base.lead] if base.lead else None
    rows = (lead or column).sampled_rows()
    is_counted = lead is not None and column.covers(rows)
    if lead and not is_counted and not is_given and not _can_place(table, base, key):
        return None
    rows = rows[column.is_in(rows)] if is_counted else column.sampled_rows()
    counting = replace(base, step=key, lead_is_counted=is_counted)
    if key == BAR and total_key(BAR) in table.columns:
        counting = replace(counting, totals=_training_totals(table, lead, is_counted))
        rows = rows[np.isin(table.columns[total_key(BAR)].latest(rows), [*(counting.totals or ())])]
    values = column.latest(rows)
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    if wraps_with_epochs(table, key, base.epoch, base.lead if is_counted else None):
        return _in_epochs(table, counting, rows)
    if not base.epoch and wraps_by_itself(table, key, base.lead):
        return _in_epochs(table, replace(counting, first_epoch=0.0), rows)
    changes = np.diff(values)
    rises, falls = changes[changes > 0], int((changes < 0).sum())
    is_restless = falls > 2 and falls > len(rises) / 2 and RANK not in table.columns
    is_stuck = not len(rises) and (len(values) > SAMPLE or _epoch_moves(table, base, rows))
    if (is_restless or is_stuck) and not is_given:
        return None
    has_copies = len(rises) > 0 and (changes == 0).sum() > len(rises) / 2
    return replace(
        counting,
        mode=Mode.STEPS,
        unit=_unit(table, key),
        first=float(values[0]),
        slack=_RANK_DRIFT_RECORDS * float(np.sort(rises)[len(rises) // 2])
        if has_copies and falls
        else 0.0,
    )


def _epoch_moves(table: Table, base: Counting, rows: Indices) -> bool:
    return base.epoch is not None and len(set(table.columns[base.epoch].latest(rows).tolist())) > 1


def _unit(table: Table, key: str) -> str:
    steps = table.columns[key].values[-2:]
    if any(
        np.array_equal(table.columns[each].values[-2:], steps)
        for each in table.keys(Quantity.TOKENS)
    ):
        return "token"
    return _UNITS.get(meaning_of(key).quantity, "step")


def _can_place(table: Table, base: Counting, key: str) -> bool:
    """Whether a counter on other lines can say where the lead's records lie."""
    assert base.lead
    column, lead = table.columns[key], table.columns[base.lead]
    epoch = table.columns[base.epoch] if base.epoch else None
    has_own_epoch = (
        epoch is not None and epoch.is_whole_numbers() and epoch.covers(lead.sampled_rows())
    )
    if key != BAR:
        is_common = 2 * len(column) >= len(lead) and column.rows[0] < lead.rows[-1]
        return is_common and not (has_own_epoch and len(column) < 2 * len(lead))
    if column.rows[0] > lead.rows[-1] or len(lead) - lead.index(column.rows[-1]) > _LONGEST_BURST:
        return False
    total = table.columns.get(total_key(BAR))
    if total is None or (epoch is not None and epoch.covers(column.sampled_rows())):
        return True
    rows = lead.sampled_rows()
    is_over = column.latest(rows) >= total.latest(rows)
    # A bar that is full at each record belongs to one epoch, or to something else altogether.
    return 2 * is_over.sum() <= len(rows) or (len(rows) == 1 and not has_own_epoch)


def _training_totals(table: Table, lead: RawColumn | None, is_counted: bool) -> frozenset[float]:
    """The lengths of the bars that were running when the lead was logged."""
    done, total = table.columns[BAR], table.columns[total_key(BAR)]
    if lead is None:
        return frozenset({float(total.values[-1])})
    rows = lead.sampled_rows()
    counts, totals = done.latest(rows), total.latest(rows)
    is_running = np.isfinite(totals) & (is_counted | ((counts > 0) & (counts < 0.9 * totals)))
    votes = Counter(totals[is_running].tolist())
    if not votes:
        return frozenset({float(np.fmax.reduce(totals, initial=0.0))})
    return frozenset(total for total, count in votes.items() if count > 1 or total == max(votes))


def _in_epochs(table: Table, counting: Counting, rows: Indices) -> Counting:
    assert counting.step
    step = table.columns[counting.step]
    total = table.columns.get(total_key(counting.step))
    stated = float(np.fmax.reduce(total.latest(rows[-SAMPLE:]), initial=0.0)) if total else 0.0
    length = stated if 0 < stated < np.inf else epoch_length(table, counting.step, rows)
    first, trails = 0.0, False
    if counting.epoch:
        epoch = table.columns[counting.epoch]
        trails = bool(epoch.rows[0] > rows[0]) and not epoch.covers(rows)
        first = float(np.nan_to_num(epoch.values[0] - counting.first_epoch, posinf=0, neginf=0))
    return replace(
        counting,
        mode=Mode.STEPS_IN_EPOCHS,
        unit="step",
        first=max(first, 0.0) * length
        + float(np.clip(np.nan_to_num(step.latest(rows[:1])[0]), 0, length)),
        totals=frozenset({stated}) if length == stated else None,
        epoch_length=length,
        epoch_length_is_stated=length == stated,
        epoch_trails=trails,
    )


def _has_one_point_an_epoch(table: Table, base: Counting) -> bool:
    assert base.epoch
    epoch = table.columns[base.epoch]
    if base.lead is None:
        return True
    rows = table.columns[base.lead].sampled_rows()
    values = epoch.latest(rows)
    repeats = int((values[1:] == values[:-1]).sum())
    if RANK in table.columns and len(set(table.columns[RANK].latest(rows).tolist())) > 1:
        return True
    return repeats <= (len(rows) // 4 if epoch.is_whole_numbers() else 0) and np.isfinite(
        values[-1]
    )
