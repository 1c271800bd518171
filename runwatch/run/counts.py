"""What a log's counters say about where its run stands and where it will end."""

import math

import numpy as np

from runwatch.core.axes import Axes, Axis
from runwatch.core.vocabulary import BAR, Quantity, total_key
from runwatch.insight.progress import Counts, Total
from runwatch.run.clocks import Reading
from runwatch.run.column import SAMPLE, RawColumn, resolution_of, usual_rise
from runwatch.run.counting import Counting, Mode
from runwatch.run.table import Table
from runwatch.run.timeline import Timeline

# An epoch's length is taken from rounded epochs only once it is known to this share.
_EPOCH_DOUBT = 0.02


def counts_of(table: Table, timeline: Timeline, axes: Axes) -> Counts:
    counting = timeline.layout.counting
    stride = _stride(table, counting, axes)
    position = _position(timeline, axes, stride)
    epoch = table.columns[counting.epoch] if counting.epoch else None
    percent = next((table.columns[key] for key in table.keys(Quantity.PERCENT)), None)
    if percent and not (
        counting.lead and percent.covers(table.columns[counting.lead].sampled_rows())
    ):
        percent = None
    return Counts(
        unit=counting.unit,
        position=position,
        stride=stride,
        counts_from_zero=_counts_from_zero(table, counting, stride),
        totals=_totals(table, counting) if counting.mode is Mode.STEPS else (),
        step_limits=[
            Total(steps, f"the setting {key}")
            for key, steps in table.stated.totals(Quantity.TOTAL_STEPS)
        ],
        epoch=_last(epoch),
        first_epoch=counting.first_epoch,
        epoch_is_fractional=epoch is not None and not epoch.is_whole_numbers(),
        epoch_totals=_epoch_totals(table, counting),
        steps_per_epoch=_steps_per_epoch(table, counting, axes),
        counts_within_epochs=counting.mode is Mode.STEPS_IN_EPOCHS,
        epoch_length_is_stated=counting.epoch_length_is_stated,
        percentage=_percentage(percent),
        elapsed_seconds=_elapsed(timeline),
    )


def _last(column: RawColumn | None) -> float | None:
    values = column.recent() if column else np.empty(0)
    return float(values[-1]) if len(values) else None


def _percentage(column: RawColumn | None) -> float | None:
    values = column.recent() if column else np.empty(0)
    is_progress = len(values) > 1 and (np.diff(values) >= 0).all() and 1 < values[-1] <= 100
    return float(values[-1]) if is_progress else None


def _stride(table: Table, counting: Counting, axes: Axes) -> float:
    """The usual distance between two points."""
    steps, key = axes.columns[Axis.STEP], counting.lead or counting.step or counting.epoch
    rows = table.columns[key].rows[-SAMPLE:] if key else np.empty(0, np.int32)
    return usual_rise(steps[rows[rows < len(steps)]])


def _position(timeline: Timeline, axes: Axes, stride: float) -> float | None:
    """An evaluation may be logged at a step that no training record has."""
    steps, position = axes.columns[Axis.STEP], timeline.position
    if timeline.layout.counting.mode is not Mode.STEPS or not len(steps):
        return position
    last = float(steps[-1])
    return last if position is None or position < last <= position + 2 * stride else position


def _counts_from_zero(table: Table, counting: Counting, stride: float) -> bool:
    if not counting.step or counting.step == BAR:
        return False
    column = table.columns[counting.step]
    return bool(column.values[0] == 0 or (stride > 1 and (column.values[-1] + 1) % stride == 0))


def _totals(table: Table, counting: Counting) -> list[Total]:
    """The planned steps, as the records themselves give them."""
    assert counting.step
    step, totals = table.columns[counting.step], []
    if own := table.columns.get(total_key(counting.step)):
        known = [n for n in own.values[-SAMPLE:].tolist() if n in (counting.totals or [n])]
        lead = (
            table.columns[counting.lead].rows[-1:]
            if counting.lead_is_counted and counting.lead
            else None
        )
        steps = (
            float(own.latest(lead)[0])
            if lead is not None
            else known[-1]
            if known
            else max(counting.totals or [0])
        )
        totals.append(Total(steps, "the progress bar" if counting.step == BAR else "the log"))
    for key in table.keys(Quantity.TOTAL_STEPS):
        column = table.columns[key]
        # `total_steps` may as well be the steps so far.
        if len(column) < 2 or column.values[-1] == column.values[-2]:
            totals.append(Total(float(column.values[-1]), f"the log's {key}"))
    bar, bar_total = table.columns.get(BAR), table.columns.get(total_key(BAR))
    if bar and bar_total and counting.step != BAR:
        rows = step.rows[-SAMPLE:]
        rows = rows[bar.is_in(rows)][-1:]
        if len(rows) and abs(bar.latest(rows)[0] - step.latest(rows)[0]) <= 2:
            epochs = _epoch_totals(table, counting)
            if not epochs or epochs[0].amount == 1:
                totals.append(Total(float(bar_total.latest(rows)[0]), "the progress bar"))
    return totals


def _epoch_totals(table: Table, counting: Counting) -> list[Total]:
    keys = [total_key(counting.epoch or ""), *table.keys(Quantity.TOTAL_EPOCHS)]
    totals = [Total(n, "the log") for key in keys if (n := _last(table.columns.get(key)))]
    if last := _last(table.columns.get("last epoch")):
        totals.append(Total(last + 1, "the log"))
    stated = table.stated.totals(Quantity.TOTAL_EPOCHS)
    return totals + [Total(epochs, f"the setting {key}") for key, epochs in stated]


def _steps_per_epoch(table: Table, counting: Counting, axes: Axes) -> float | None:
    if counting.mode is Mode.STEPS_IN_EPOCHS:
        return counting.epoch_length
    if counting.mode is Mode.EPOCHS or not counting.epoch:
        return None
    epoch, steps = table.columns[counting.epoch], axes.columns[Axis.STEP]
    count = epoch.index(len(steps))
    rows, epochs = epoch.rows[:count], epoch.values[:count]
    if not count:
        return None
    if epoch.is_whole_numbers():
        rises = [rise for rise in epoch.turns()[0] if rise < count]
        if not rises:
            return None
        # From the last record of one epoch to the last record of a later one.
        end = rises[-1] - 1
        start = rises[0] - 1
        if end > start:
            length = (steps[rows[end]] - steps[rows[start]]) / (epochs[end] - epochs[start])
        else:
            length = steps[rows[rises[0]] - 1] / (epochs[start] - counting.first_epoch + 1)
    else:
        origin = (steps[rows[0]], epochs[0]) if counting.mode is Mode.RECORDS else (0.0, 0.0)
        span = epochs[-1] - origin[1]
        if not resolution_of(epoch.recent()) / 2 <= _EPOCH_DOUBT * span:
            return None
        length = (steps[rows[-1]] - origin[0]) / span
    return float(length) if 0 < length < math.inf else None


def _elapsed(timeline: Timeline) -> float | None:
    timing = timeline.layout.timing
    if not timeline.clock or timing is None or timing.reading is Reading.ARRIVAL:
        return None
    seconds = timeline.clock.values.view()
    return float(seconds[-1] - (seconds[0] if timing.reading is Reading.STAMP else 0))
