"""Which key tells the time, and how its values become one rising count of seconds."""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np

from runwatch.core.column import Flags, Floats, Indices
from runwatch.core.roles import Casting
from runwatch.core.units import SECONDS, time_unit_in
from runwatch.core.vocabulary import (
    ARRIVAL,
    BAR_ELAPSED,
    TIME_OF_DAY,
    TIMESTAMP,
    Quantity,
    meaning_of,
    words_of,
)
from runwatch.parsers.framework import Format
from runwatch.run.casting import adds_up, best_of
from runwatch.run.column import SAMPLE, resolution_of
from runwatch.run.counting import Counting, Mode
from runwatch.run.table import Table

_UNIX_SECONDS = 5e8  # no job runs so long, so a larger time is a date
# Ranks and machines disagree by less than this, which is no jump of the clock.
_JITTER_SECONDS = 5.0
_ARRIVAL_RESOLUTION_SECONDS = 0.1
_SLOW_SAMPLE = 1.5
_RUNNING_WORDS = frozenset({"elapsed", "wall", "walltime", "total", "cumulative", "runtime"})


class Reading(Enum):
    """Each value says why such a key is the clock."""

    STAMP = "a date or a time of day"
    ELAPSED = "a time that keeps rising"
    PER_STEP = "the time of each step, added up; pauses between steps are not in it"
    PER_RECORD = "the time of each record, added up"
    RATE = "a logged rate, added up; it may be an average"
    ARRIVAL = "the log has no clock, so lines are timed as they arrive"


@dataclass(frozen=True)
class Timing:
    key: str
    reading: Reading
    scale: float = 1.0
    is_sample: bool = False  # of one step among those since the last record

    @property
    def is_running(self) -> bool:
        return self.reading in (Reading.STAMP, Reading.ELAPSED, Reading.ARRIVAL)


def seconds_per_unit(table: Table, key: str) -> float:
    column = table.columns[key]
    for unit in (time_unit_in(column.unit or ""), time_unit_in(key)):
        if unit:
            return SECONDS[unit]
    largest = abs(float(np.nan_to_num(column.values[0])))
    return next((10.0**-n for n in (9, 6, 3) if largest > _UNIX_SECONDS * 10**n), 1.0)


def step_time_key(table: Table, framework: Format | None) -> str | None:
    if framework and framework.step_time in table.columns:
        return framework.step_time
    if key := best_of(table, _of_training(table, Quantity.STEP_TIME)):
        return key
    # Beside the time spent on data, or in milliseconds, a plain `time` is that of one step.
    plain = (key for key in table.keys(Quantity.TIME) if words_of(key) == ("time",))
    has_data_time = bool(table.keys(Quantity.DATA_TIME))
    return next((key for key in plain if has_data_time or table.columns[key].unit == "ms"), None)


def choose_timing(
    table: Table, counting: Counting, given: Casting | None, framework: Format | None
) -> Timing | None:
    counter = counting.lead if counting.lead_is_counted or not counting.step else counting.step
    if not table.columns:
        return None
    column = table.columns[counter or counting.epoch or next(iter(table.columns))]
    rows = column.rows[-SAMPLE:]
    per_step = step_time_key(table, framework)
    keys = [given.key] if given else _of_training(table, Quantity.TIME)
    keys = [key for key in keys if given or table.columns[key].covers(rows)]
    keys.sort(
        key=lambda key: (
            key not in (TIMESTAMP, TIME_OF_DAY),
            key == BAR_ELAPSED,
            meaning_of(key).rank,
        )
    )
    for key in keys:
        if key != per_step and (reading := _running(table, key)):
            return Timing(
                key,
                reading,
                1.0 if table.columns[key].unit == "date" else seconds_per_unit(table, key),
            )
    if summed := _summed(
        table,
        counting,
        rows,
        keys,
        None if given and given.key != per_step else per_step,
        bool(given),
        framework,
    ):
        return summed
    return Timing(ARRIVAL, Reading.ARRIVAL) if ARRIVAL in table.columns else None


def _of_training(table: Table, quantity: Quantity) -> list[str]:
    return [key for key in table.keys(quantity) if not meaning_of(key).evaluation]


def _running(table: Table, key: str) -> Reading | None:
    column = table.columns[key]
    values = column.recent()
    if not len(values) or (len(column) > SAMPLE and not column.varies):
        return None
    if (
        column.unit == "date"
        or key == TIMESTAMP
        or values[0] * seconds_per_unit(table, key) > _UNIX_SECONDS
    ):
        return Reading.STAMP
    if key == BAR_ELAPSED:
        return Reading.ELAPSED
    if len(values) < 6 and _RUNNING_WORDS & {*words_of(key)} and (np.diff(values) >= 0).all():
        return Reading.ELAPSED
    # A mean over the run can creep up too, but it does not grow with the records.
    grows = values.max() - values.min() > values.max() * len(values) / len(column) / 50
    is_plain = meaning_of(key).rank > 0 and not _RUNNING_WORDS & {*words_of(key)}
    return Reading.ELAPSED if adds_up(table, key) and (grows or not is_plain) else None


def _summed(
    table: Table,
    counting: Counting,
    rows: Indices,
    times: list[str],
    per_step: str | None,
    is_given: bool,
    framework: Format | None,
) -> Timing | None:
    counts_steps = counting.step is not None and counting.unit == "step"
    if counts_steps and per_step and table.columns[per_step].covers(rows):
        is_mean = framework.step_time_is_mean if framework else "per" in words_of(per_step)
        return Timing(per_step, Reading.PER_STEP, seconds_per_unit(table, per_step), not is_mean)
    # In a log of steps, such a time may be of one step or of all since the last record.
    steps = table.columns[counting.step].latest(rows) if counting.step else np.zeros(0)
    if is_given or counting.mode is Mode.EPOCHS or (len(steps) > 2 and np.diff(steps).max() == 1):
        whole = (k for k in times if is_given or meaning_of(k).rank <= 1 or "epoch" in words_of(k))
        if key := next(whole, None):
            return Timing(key, Reading.PER_RECORD, seconds_per_unit(table, key))
    rate = best_of(table, _of_training(table, Quantity.STEP_RATE))
    if counts_steps and rate and table.columns[rate].covers(rows):
        return Timing(rate, Reading.RATE)
    return None


def resolution_seconds(table: Table, timing: Timing) -> float:
    if timing.reading is Reading.ARRIVAL:
        return _ARRIVAL_RESOLUTION_SECONDS
    values = table.columns[timing.key].values[:SAMPLE]
    if timing.reading is Reading.RATE:
        return 1e-3
    return resolution_of(values[np.isfinite(values)]) * timing.scale


class Stopwatch:
    """Its seconds never fall. Where the log's clock did, it marks a break."""

    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._reading = self._position = math.nan
        self._offset = 0.0
        self._seconds = -math.inf

    def read(self, values: Floats, positions: Floats) -> tuple[Floats, Flags]:
        if self._timing.is_running:
            return self._follow(values * self._timing.scale)
        return self._add_up(values, positions), np.zeros(len(values), np.bool_)

    def _follow(self, readings: Floats) -> tuple[Floats, Flags]:
        before = np.concatenate(([self._reading], readings[:-1]))
        self._reading = float(readings[-1])
        is_stamp = self._timing.reading is not Reading.ELAPSED
        fell = readings < (
            before - _JITTER_SECONDS
            if is_stamp
            else np.maximum(before - _JITTER_SECONDS, before / 2)
        )
        if fell.any() or self._offset:
            # A timer that started again from zero has been running for as long as it shows.
            is_fresh = (readings < before / 2) & (not is_stamp)
            offsets = self._offset + np.cumsum(np.where(fell, before - readings * ~is_fresh, 0))
            self._offset, readings = float(offsets[-1]), readings + offsets
        seconds = np.maximum.accumulate(np.maximum(readings, self._seconds))
        self._seconds = float(seconds[-1])
        return seconds, fell

    def _add_up(self, values: Floats, positions: Floats) -> Floats:
        steps = np.maximum(np.nan_to_num(np.diff(positions, prepend=self._position), nan=1), 0)
        self._position = float(positions[-1])
        each = 1 / values if self._timing.reading is Reading.RATE else values * self._timing.scale
        each = np.where(np.isfinite(each) & (each > 0), each, 0.0)
        spent = each * (steps > 0 if self._timing.reading is Reading.PER_RECORD else steps)
        if self._timing.is_sample:
            # One slow step says nothing about the steps that were not logged.
            before = np.concatenate(([self._reading], each[:-1]))
            self._reading = float(each[-1])
            spent -= np.where(each > _SLOW_SAMPLE * before, each - before, 0) * np.maximum(
                steps - 1, 0
            )
        seconds = np.cumsum(np.concatenate(([self._offset], spent)))[1:]
        self._offset = float(seconds[-1])
        return seconds
