"""What a log's counters say about where its run stands and where it will end."""

import math
import re
from collections.abc import Iterator

import numpy as np

from runwatch.core.arrays import Floats, differences
from runwatch.core.axes import Axes, Axis
from runwatch.core.names.made_up_keys import BAR
from runwatch.core.names.patterns import meaning_of, round_word, without_phase
from runwatch.core.names.quantities import Quantity, Variant
from runwatch.core.names.words import words_of
from runwatch.core.notes import NoteKind
from runwatch.insight.eta.progress import Counts
from runwatch.run.decide.clock import ClockKind
from runwatch.run.decide.counter import Counting, Mode
from runwatch.run.decide.totals import planned_epochs, recorded_steps, step_limits
from runwatch.run.series.timeline import Timeline
from runwatch.run.store.column import SAMPLE, RawColumn, resolution_of, usual_rise
from runwatch.run.store.table import Table

# An epoch's length is taken from rounded epochs only once it is known to this share.
_EPOCH_DOUBT = 0.02
# In the Trainer's closing summary, which is no record.
_LAST_EPOCH = re.compile(r"'epoch': '?(\d{1,6}(?:\.\d{1,20})?)['},]")


def counts_of(table: Table, timeline: Timeline, axes: Axes) -> Counts:
    counting = timeline.layout.counting
    stride = _stride(table, counting, axes)
    epoch = table.columns[counting.epoch] if counting.epoch else None
    return Counts(
        unit=counting.unit,
        position=_position(table, timeline, axes, stride),
        stride=stride,
        counts_from_zero=_counts_from_zero(table, counting, stride),
        totals=list(recorded_steps(table, counting)),
        step_limits=list(step_limits(table, counting)),
        epoch=_last_epoch(table, timeline, epoch) if epoch else None,
        first_epoch=counting.first_epoch,
        epoch_is_fractional=epoch is not None and not epoch.is_whole_numbers(),
        epoch_totals=[each for each in planned_epochs(table, counting) if each.amount > 0],
        steps_per_epoch=_steps_per_epoch(table, counting, axes),
        counts_within_epochs=counting.mode is Mode.STEPS_IN_EPOCHS,
        epoch_length_is_stated=counting.epoch_length_is_stated,
        may_be_one_epoch=_may_be_one_epoch(timeline, epoch),
        percentage=_percentage(table, counting),
        elapsed_seconds=_elapsed(timeline),
    )


def _last_epoch(table: Table, timeline: Timeline, epoch: RawColumn) -> float | None:
    """A closing test may be filed under an epoch that never ran, or under an earlier one."""
    layout, last_row = timeline.layout, timeline.last_progress_row
    ends = [note for note in table.notes_of(NoteKind.FINISHED)[-1:] if note.row > last_row]
    stop, stated = len(table), []
    if epoch.is_whole_numbers():
        rows = [int(table.columns[key].rows[0]) for key in layout.final_keys]
        rows += (note.row for note in ends if last_row >= 0)
        stop = min([*rows, layout.closing_row or len(table)])
    else:
        stated = [float(said[1]) for note in ends if (said := _LAST_EPOCH.search(note.text))]
    values = epoch.latest(np.array([max(last_row, 0), stop - 1], np.int32))
    last = max([float(np.fmax.reduce(values)), *stated])
    return last if math.isfinite(last) else epoch.last


def _may_be_one_epoch(timeline: Timeline, epoch: RawColumn | None) -> bool:
    """Logs that count batches, and the frameworks that count within epochs, run for many."""
    counting, framework = timeline.layout.counting, timeline.layout.framework
    is_first = epoch is not None and not epoch.varies and epoch.first_count == counting.first_epoch
    meaning = meaning_of(counting.step or "")
    is_step = meaning.quantity is Quantity.STEP and meaning.variant is Variant.PLAIN
    is_known = framework is not None and framework.first_epoch is not None
    return counting.epoch_length_is_stated and is_first and is_step and not is_known


def _percentage(table: Table, counting: Counting) -> float | None:
    for column in (table.columns[key] for key in table.keys(Quantity.PERCENT)):
        values = column.recent()
        is_progress = len(values) > 1 and (differences(values) >= 0).all() and 1 < values[-1] <= 100
        if (
            is_progress
            and counting.counter
            and column.covers(table.columns[counting.counter].sampled_rows())
        ):
            return float(values[-1])
    return None


def _stride(table: Table, counting: Counting, axes: Axes) -> float:
    """The usual distance between two points."""
    steps, key = axes.columns[Axis.STEP], counting.lead or counting.step or counting.epoch
    rows = table.columns[key].rows[-SAMPLE:] if key else np.empty(0, np.int32)
    return usual_rise(steps[rows[rows < len(steps)]])


def _position(table: Table, timeline: Timeline, axes: Axes, stride: float) -> float | None:
    """An evaluation, a summary or a trainer's state may give a step that no training record has."""
    counting = timeline.layout.counting
    steps, position = axes.columns[Axis.STEP], timeline.position
    if counting.mode is not Mode.STEPS or not len(steps):
        return position
    if position is None:
        return float(steps[-1])
    said = [float(steps[-1]), *_steps_said_elsewhere(table, counting.step or "")]
    return max([position, *(each for each in said if each <= position + 2 * stride)])


def _steps_said_elsewhere(table: Table, step: str) -> Iterator[float]:
    name, last_row = without_phase(words_of(step)), table.columns[step].rows[-1]
    for key in table.keys(Quantity.STEP):
        column, is_of_the_run = table.columns[key], meaning_of(key).variant is Variant.RUN_COUNTER
        if is_of_the_run and without_phase(words_of(key)) == name and column.rows[-1] > last_row:
            yield float(column.values[-1])
    if "global_step" in table.stated.numbers and "max_steps" in table.stated.numbers:
        yield table.stated.numbers["global_step"]


def _counts_from_zero(table: Table, counting: Counting, stride: float) -> bool:
    if not counting.step or counting.step == BAR:
        return False
    column = table.columns[counting.step]
    return bool(column.values[0] == 0 or (stride > 1 and (column.values[-1] + 1) % stride == 0))


def _steps_per_epoch(table: Table, counting: Counting, axes: Axes) -> float | None:
    if counting.mode is Mode.STEPS_IN_EPOCHS:
        return counting.epoch_length
    epoch, steps = table.columns.get(counting.epoch or ""), axes.columns[Axis.STEP]
    if counting.mode is Mode.EPOCHS or epoch is None or epoch.rows[0] >= len(steps):
        return None
    measure = _by_whole_epochs if epoch.is_whole_numbers() else _by_fractions
    length = measure(epoch, steps, counting)
    return length if 0 < length < math.inf else None


def _by_whole_epochs(epoch: RawColumn, steps: Floats, counting: Counting) -> float:
    """From the last record of one epoch to the last record of a later one."""
    ends = [rise - 1 for rise in epoch.turns()[0] if epoch.rows[rise] < len(steps)]
    if len(ends) > 1:
        first, last = ends[0], ends[-1]
        span = steps[epoch.rows[last]] - steps[epoch.rows[first]]
        return float(span / (epoch.values[last] - epoch.values[first]))
    if not ends:
        return math.nan
    done = epoch.values[ends[0]] - counting.first_epoch + 1
    return float(steps[epoch.rows[ends[0] + 1] - 1] / done)


def _by_fractions(epoch: RawColumn, steps: Floats, counting: Counting) -> float:
    last = epoch.index(len(steps)) - 1
    span, epochs = steps[epoch.rows[last]], epoch.values[last]
    if counting.mode is Mode.RECORDS:  # which need not begin where the epochs did
        span, epochs = span - steps[epoch.rows[0]], epochs - epoch.values[0]
    is_exact = resolution_of(epoch.recent()) / 2 <= _EPOCH_DOUBT * epochs
    return float(span / epochs) if is_exact else math.nan


def _elapsed(timeline: Timeline) -> float | None:
    timing = timeline.layout.timing
    if not timeline.clock or timing is None or timing.kind is ClockKind.ARRIVAL:
        return None
    seconds = timeline.clock.values
    return float(seconds[-1] - (seconds[0] if timing.kind is ClockKind.STAMP else 0))


def own_unit_of(table: Table, counting: Counting) -> str | None:
    """Rounds, episodes and files are shown by their own names."""
    if counting.step == BAR:
        names = (table.kinds[code].unit_name for code in table.promoted_kinds)
        return next(names, None)
    return round_word(counting.step or "")
