"""Where a run stands, and which of the things that its log says gives its end."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runwatch.core.history import History
from runwatch.core.options import Options
from runwatch.core.snapshot import Progress
from runwatch.core.units import Unit
from runwatch.insight.eta.logged_eta import total_from_logged_eta
from runwatch.insight.eta.lr_schedule import total_from_schedule

BY_FLAG = "--total-steps"
# Steps that are counted by an estimated length of an epoch may be off by this share.
_EPOCH_LENGTH_DOUBT = 0.15


class Total(NamedTuple):
    amount: float
    source: str
    is_inferred: bool = False


@dataclass(frozen=True)
class Counts:
    """What the log's counters say. Each list of totals has the likeliest first."""

    unit: Unit = Unit.RECORD
    position: float | None = None
    stride: float = 1.0  # the usual distance between two records
    counts_from_zero: bool = False
    totals: Sequence[Total] = ()  # of steps, from the records themselves
    step_limits: Sequence[Total] = ()  # from the printed settings
    epoch: float | None = None
    first_epoch: float = 1.0
    epoch_is_fractional: bool = False
    epoch_totals: Sequence[Total] = ()
    steps_per_epoch: float | None = None
    counts_within_epochs: bool = False
    epoch_length_is_stated: bool = False
    may_be_one_epoch: bool = False  # nothing in the log speaks of a second
    percentage: float | None = None
    elapsed_seconds: float | None = None


def progress_of(counts: Counts, history: History, options: Options) -> Progress:
    epochs = next((each for each in counts.epoch_totals if _allows(each, counts)), None)
    position, total = counts.position, None
    is_estimate = counts.counts_within_epochs and not counts.epoch_length_is_stated
    slack = 1 + _EPOCH_LENGTH_DOUBT * is_estimate
    if position is not None and options.total_steps and options.total_steps * slack >= position:
        total = Total(options.total_steps, BY_FLAG)
    elif position is not None:
        # A record beyond a total discards it, unless that total was only ever approximate.
        ends = _ends(counts, epochs, history)
        fitting = (
            t for t in ends if math.inf > t.amount + counts.stride * t.is_inferred >= position
        )
        total = next(
            (each for each in fitting if each.amount > 0 or counts.unit is Unit.EPOCH), None
        )
    end = total and (max(total.amount, position or 0) if total.is_inferred else total.amount)
    if epochs is None and total and counts.steps_per_epoch == 1 and counts.unit is Unit.STEP:
        epochs = total  # as in `Epoch 3 (3/100)`
    return Progress(
        unit=counts.unit,
        position=position,
        end=end,
        total_source=total and total.source,
        total_is_inferred=bool(total and total.is_inferred),
        epoch=counts.epoch,
        total_epochs=epochs and epochs.amount,
        fraction=_fraction(counts, end, epochs),
        elapsed_seconds=counts.elapsed_seconds,
    )


def _allows(epochs: Total, counts: Counts) -> bool:
    return epochs.amount + 0.05 >= (counts.epoch or 0)


def _ends(counts: Counts, epochs: Total | None, history: History) -> Iterator[Total]:
    yield from counts.totals
    by_epochs = _end_by_epochs(counts, epochs)
    limits = counts.step_limits if counts.unit is Unit.STEP else ()
    if by_epochs and counts.epoch_length_is_stated:
        # A limit on steps can end such a run early; smaller ones than an epoch mean something else.
        length = counts.steps_per_epoch or 0
        yield from (each for each in limits[:1] if length <= each.amount < by_epochs.amount)
    elif not (by_epochs and counts.counts_within_epochs):
        yield from limits
    if by_epochs:
        yield by_epochs
    elif counts.may_be_one_epoch and counts.steps_per_epoch:
        yield Total(counts.steps_per_epoch, "the first epoch, as the log plans no other", True)
    if counts.percentage and counts.position and counts.unit is not Unit.RECORD:
        yield Total(round(counts.position * 100 / counts.percentage), "the log's percentage", True)
    if end := total_from_logged_eta(history):
        yield Total(end, "the log's ETA", True)
    if history.lr is not None and (end := total_from_schedule(history.lr)):
        yield Total(end, "the learning rate's schedule", True)


def _end_by_epochs(counts: Counts, epochs: Total | None) -> Total | None:
    if epochs is None or counts.epoch is None:
        return None
    # `Epoch 0/9` may name the last of ten epochs, which shows when the ninth is passed.
    begun = counts.epoch - counts.first_epoch + 1
    if counts.counts_within_epochs and counts.position and counts.steps_per_epoch:
        # An epoch's summary may count from 1 where its steps count from 0.
        begun = min(begun, math.ceil(counts.position / counts.steps_per_epoch))
    amount = epochs.amount if counts.epoch_is_fractional else max(epochs.amount, begun)
    if counts.unit is Unit.EPOCH:
        return Total(amount + counts.first_epoch - 1, epochs.source)
    if not counts.steps_per_epoch or not math.isfinite(end := amount * counts.steps_per_epoch):
        return None
    if counts.unit is Unit.RECORD and counts.epoch_is_fractional and counts.position:
        end = counts.position + (amount - counts.epoch) * counts.steps_per_epoch
    return Total(round(end), "the epochs", not counts.epoch_length_is_stated)


def _fraction(counts: Counts, end: float | None, epochs: Total | None) -> float | None:
    if counts.position is not None and end is not None:
        before = counts.first_epoch - 1 if counts.unit is Unit.EPOCH else 0
        if counts.counts_from_zero and counts.position + 1 == end:
            return 1.0
        if end > before:
            return min(max((counts.position - before) / (end - before), 0.0), 1.0)
    if epochs and counts.epoch is not None:
        done = counts.epoch - (0 if counts.epoch_is_fractional else counts.first_epoch)
        return min(done / epochs.amount, 1.0) if done > 0 else None
    return None
