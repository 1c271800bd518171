"""Which key tells the time, and in what way."""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np

from runwatch.core.arrays import Indices, differences
from runwatch.core.names.made_up_keys import ARRIVAL, BAR_ELAPSED, TIME_OF_DAY, TIMESTAMP
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import Quantity, Variant
from runwatch.core.names.words import words_of
from runwatch.core.roles import RoleKey
from runwatch.core.units import SECONDS, Unit, time_unit_in
from runwatch.parsers.framework import Format
from runwatch.run.decide.counter import Counting, Mode
from runwatch.run.decide.roles import adds_up, best_of
from runwatch.run.store.column import SAMPLE, RawColumn, resolution_of
from runwatch.run.store.table import Table

_UNIX_SECONDS = 5e8  # no job runs so long, so a larger time is a date
_ARRIVAL_RESOLUTION_SECONDS = 0.1
_SPREADSHEET_DAYS = range(43_000, 50_000)  # 2017 to 2036, as days since 1900
_DATE_WORDS = frozenset({"date", "datetime", "timestamp"})
_AT_ONCE_SECONDS = 0.02
_LEAST_GROWTH = 0.02
_RUNNING_WORDS = frozenset({"elapsed", "wall", "walltime", "total", "cumulative", "runtime"})


class ClockKind(Enum):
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
    kind: ClockKind
    scale: float = 1.0
    is_sample: bool = False  # of one step among those since the last record
    is_apart: bool = False  # on other lines than the step

    @property
    def is_absolute(self) -> bool:
        return self.kind in (ClockKind.STAMP, ClockKind.ARRIVAL)

    @property
    def is_running(self) -> bool:
        return self.kind in (ClockKind.STAMP, ClockKind.ELAPSED, ClockKind.ARRIVAL)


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
    largest = abs(column.values.item(0))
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
    table: Table, counting: Counting, given: RoleKey | None, framework: Format | None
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
        reading = _running(table, key) if key != per_step else None
        if reading and not (reading is ClockKind.STAMP and _came_at_once(table, key, counter)):
            return Timing(key, reading, seconds_per_unit(table, key), is_apart=key not in together)
    if given:
        reading = ClockKind.PER_STEP if given.key == per_step else ClockKind.PER_RECORD
        return Timing(given.key, reading, seconds_per_unit(table, given.key))
    summed = _step_times(table, counting, rows, framework) or _others(
        table, counting, rows, together
    )
    return summed or (Timing(ARRIVAL, ClockKind.ARRIVAL) if ARRIVAL in table.columns else None)


def _came_at_once(table: Table, key: str, counter: RawColumn) -> bool:
    """Records that were kept and printed in one go say nothing of when they were made."""
    first, last = table.columns[key].latest(counter.rows[[0, -1]]) * seconds_per_unit(table, key)
    return len(counter) > 2 and bool(0 < last - first < _AT_ONCE_SECONDS)


def _preference(key: str) -> tuple[bool, bool, int]:
    return key not in (TIMESTAMP, TIME_OF_DAY), key == BAR_ELAPSED, meaning_of(key).preference


def _running(table: Table, key: str) -> ClockKind | None:
    column = table.columns[key]
    values = column.recent()
    if not len(values) or (len(column) > SAMPLE and not column.varies):
        return None
    is_date = column.unit == "date" or key == TIMESTAMP
    if is_date or values[0] * seconds_per_unit(table, key) > _UNIX_SECONDS:
        return ClockKind.STAMP
    is_named = bool(_RUNNING_WORDS & {*words_of(key)})
    if key == BAR_ELAPSED or (is_named and len(values) < 6 and (differences(values) >= 0).all()):
        return ClockKind.ELAPSED
    # A mean over the run can creep up too, but it does not grow with the records.
    grows = np.ptp(values) > _LEAST_GROWTH * values.max() * len(values) / len(column)
    is_clock = adds_up(table, key) and (
        grows or is_named or meaning_of(key).variant is Variant.CLOCK
    )
    return ClockKind.ELAPSED if is_clock else None


def _step_times(
    table: Table, counting: Counting, rows: Indices, framework: Format | None
) -> Timing | None:
    key = step_time_key(table, framework)
    if not (key and counting.unit is Unit.STEP and table.columns[key].covers(rows)):
        return None
    is_mean = framework.step_time_is_mean if framework else "per" in words_of(key)
    return Timing(key, ClockKind.PER_STEP, seconds_per_unit(table, key), is_sample=not is_mean)


def _others(table: Table, counting: Counting, rows: Indices, times: list[str]) -> Timing | None:
    # Where steps are left out, a plain `time` may be of one step or of all since the last record.
    steps = table.columns[counting.step].latest(rows) if counting.step else np.zeros(0)
    is_whole_epoch = counting.epoch_length_is_stated and (steps == counting.epoch_length).all()
    is_one_step = len(steps) > 2 and differences(steps).max() == 1
    if counting.mode is Mode.EPOCHS or is_whole_epoch or is_one_step:
        whole = (
            key
            for key in times
            if meaning_of(key).variant is not Variant.DURATION or "epoch" in words_of(key)
        )
        if key := next(whole, None):
            return Timing(key, ClockKind.PER_RECORD, seconds_per_unit(table, key))
    rate = best_of(table, table.training_keys(Quantity.STEP_RATE))
    if rate and counting.unit is Unit.STEP and table.columns[rate].covers(rows):
        return Timing(rate, ClockKind.RATE)
    return None


def resolution_seconds(table: Table, timing: Timing, rows: Indices) -> float:
    """Judged in the rows that the clock uses, as other lines may be stamped more finely."""
    if timing.kind is ClockKind.ARRIVAL:
        return _ARRIVAL_RESOLUTION_SECONDS
    if timing.kind is ClockKind.RATE:
        return 1e-3
    resolution = resolution_of(table.columns[timing.key].latest(rows[:SAMPLE]))
    return min(resolution * timing.scale, 1.0 if resolution < 1e-3 else math.inf)
