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
from runwatch.run.column import LARGEST_COUNT, SAMPLE, resolution_of
from runwatch.run.counting import Counting, Mode
from runwatch.run.table import Table

_UNIX_SECONDS = 5e8  # no job runs so long, so a larger time is a date
# Ranks and machines disagree by less than this, which is no jump of the clock.
_JITTER_SECONDS = 5.0
_ARRIVAL_RESOLUTION_SECONDS = 0.1
_SPREADSHEET_DAYS = range(43_000, 50_000)  # 2017 to 2036, as days since 1900
_DATE_WORDS = frozenset({"date", "datetime", "timestamp"})
_SLOW_SAMPLE = 1.5
_LEAST_GROWTH = 0.02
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
    is_apart: bool = False  # on other lines than the step

    @property
    def is_running(self) -> bool:
        return self.reading in (Reading.STAMP, Reading.ELAPSED, Reading.ARRIVAL)


def seconds_per_unit(table: Table, key: str) -> float:
    column = table.columns[key]
    if column.unit == "date":
        return 1.0
    for unit in (time_unit_in(column.unit or ""), time_unit_in(key)):
        if unit:
            return SECONDS[unit]
    is_day = int(column.first_count) in _SPREADSHEET_DAYS and not column.is_whole_numbers()
    if is_day and _DATE_WORDS & {*words_of(key)}:
        return SECONDS["day"]
    largest = abs(float(np.nan_to_num(column.values[0])))
    return next((10.0**-n for n in (9, 6, 3) if largest > _UNIX_SECONDS * 10**n), 1.0)


def step_time_key(table: Table, framework: Format | None) -> str | None:
    if framework and framework.step_time in table.columns:
        return framework.step_time
    if key := best_of(table, table.training_keys(Quantity.STEP_TIME)):
        return key
    # Beside the time spent on data, or in milliseconds, a plain `time` is that of one step.
    plain = (key for key in table.keys(Quantity.TIME) if words_of(key) == ("time",))
    has_data_time = bool(table.keys(Quantity.DATA_TIME))
    return next((key for key in plain if has_data_time or table.columns[key].unit == "ms"), None)


def choose_timing(
    table: Table, counting: Counting, given: Casting | None, framework: Format | None
) -> Timing | None:
    if not table.columns:
        return None
    counter = table.columns[counting.counter or next(iter(table.columns))]
    rows, per_step = counter.rows[-SAMPLE:], step_time_key(table, framework)
    keys = sorted([given.key] if given else table.training_keys(Quantity.TIME), key=_preference)
    together = [key for key in keys if table.columns[key].covers(rows)]
    # In a record of several lines, the time may stand on one of its own.
    apart = [key for key in keys if given or len(counter) <= 2 * len(table.columns[key])]
    for key in dict.fromkeys(together + apart):
        if key != per_step and (reading := _running(table, key)):
            return Timing(key, reading, seconds_per_unit(table, key), is_apart=key not in together)
    if given:
        reading = Reading.PER_STEP if given.key == per_step else Reading.PER_RECORD
        return Timing(given.key, reading, seconds_per_unit(table, given.key))
    summed = _step_times(table, counting, rows, framework) or _others(
        table, counting, rows, together
    )
    return summed or (Timing(ARRIVAL, Reading.ARRIVAL) if ARRIVAL in table.columns else None)


def _preference(key: str) -> tuple[bool, bool, int]:
    return key not in (TIMESTAMP, TIME_OF_DAY), key == BAR_ELAPSED, meaning_of(key).rank


def _running(table: Table, key: str) -> Reading | None:
    column = table.columns[key]
    values = column.recent()
    if not len(values) or (len(column) > SAMPLE and not column.varies):
        return None
    is_date = column.unit == "date" or key == TIMESTAMP
    if is_date or values[0] * seconds_per_unit(table, key) > _UNIX_SECONDS:
        return Reading.STAMP
    is_named = bool(_RUNNING_WORDS & {*words_of(key)})
    if key == BAR_ELAPSED or (is_named and len(values) < 6 and (np.diff(values) >= 0).all()):
        return Reading.ELAPSED
    # A mean over the run can creep up too, but it does not grow with the records.
    grows = np.ptp(values) > _LEAST_GROWTH * values.max() * len(values) / len(column)
    is_clock = adds_up(table, key) and (grows or is_named or not meaning_of(key).rank)
    return Reading.ELAPSED if is_clock else None


def _step_times(
    table: Table, counting: Counting, rows: Indices, framework: Format | None
) -> Timing | None:
    key = step_time_key(table, framework)
    if not (key and counting.unit == "step" and table.columns[key].covers(rows)):
        return None
    is_mean = framework.step_time_is_mean if framework else "per" in words_of(key)
    return Timing(key, Reading.PER_STEP, seconds_per_unit(table, key), is_sample=not is_mean)


def _others(table: Table, counting: Counting, rows: Indices, times: list[str]) -> Timing | None:
    # Where steps are left out, a plain `time` may be of one step or of all since the last record.
    steps = table.columns[counting.step].latest(rows) if counting.step else np.zeros(0)
    is_whole_epoch = counting.epoch_length_is_stated and (steps == counting.epoch_length).all()
    is_one_step = len(steps) > 2 and np.diff(steps).max() == 1
    if counting.mode is Mode.EPOCHS or is_whole_epoch or is_one_step:
        whole = (key for key in times if meaning_of(key).rank <= 1 or "epoch" in words_of(key))
        if key := next(whole, None):
            return Timing(key, Reading.PER_RECORD, seconds_per_unit(table, key))
    rate = best_of(table, table.training_keys(Quantity.STEP_RATE))
    if rate and counting.unit == "step" and table.columns[rate].covers(rows):
        return Timing(rate, Reading.RATE)
    return None


def resolution_seconds(table: Table, timing: Timing, rows: Indices) -> float:
    """Judged in the rows that the clock uses, as other lines may be stamped more finely."""
    if timing.reading is Reading.ARRIVAL:
        return _ARRIVAL_RESOLUTION_SECONDS
    if timing.reading is Reading.RATE:
        return 1e-3
    resolution = resolution_of(table.columns[timing.key].latest(rows[:SAMPLE]))
    return min(resolution * timing.scale, 1.0 if resolution < 1e-3 else math.inf)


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
        each = np.where((each > 0) & (each <= LARGEST_COUNT), each, 0.0)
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
