"""One key's values as they were read, and ways to look at a few of them."""

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from runwatch.core.arrays import (
    Flags,
    Floats,
    Indices,
    Number,
    Points,
    differences,
    has_all,
    has_any,
    raised,
)

# How a key behaves is judged on this many values, which costs the same at any size.
SAMPLE = 64
LARGEST_COUNT = 1e20  # even nanoseconds since 1970 are fewer, and products of two stay finite
_MOST_TURNS = 32
_NO_TURNS: tuple[list[int], list[int]] = [], []


class RawColumn(Points):
    """One made `like` another, from an index on, takes no memory for the values that it repeats."""

    # Defaults cost nothing, and a log makes thousands of columns that never change them.
    _sample: Indices | None = None
    _is_whole: bool | None = None
    _varies = False
    _compared = 0  # so many values were held against the first
    _turns = _NO_TURNS
    _searched = 1
    fall_count = 0  # as of the last call of `turns`

    def __init__(self, unit: str | None, like: "RawColumn | None" = None, start: int = 0) -> None:
        Points.__init__(self, like, start)
        self.unit = unit

    def extend(self, rows: Indices, values: Floats) -> None:
        Points.extend(self, rows, values)
        self._sample = self._is_whole = None

    def truncate(self, row_count: int) -> None:
        self.keep_first(self.index(row_count))
        self._sample = self._is_whole = None
        self._varies, self._compared = False, 0
        self._turns, self._searched, self.fall_count = _NO_TURNS, 1, 0

    @property
    def varies(self) -> bool:
        if not self._varies and self._compared < len(values := self.values):
            first = values.item(0)
            self._varies = first != values.item(-1) or (
                len(values) > 2 and has_any(values[self._compared :] != first)
            )
            self._compared = len(values)
        return self._varies

    @property
    def first_count(self) -> float:
        first: float = self.values.item(0)
        return first if abs(first) <= LARGEST_COUNT else 0.0

    @property
    def last(self) -> float | None:
        if len(self.values) and math.isfinite(last := self.values.item(-1)):
            return last
        values = self.recent()
        return float(values[-1]) if len(values) else None

    def index(self, row: int) -> int:
        """How many values lie before a row."""
        if row <= 0 or not len(rows := self.rows):
            return 0
        return len(rows) if row > rows.item(-1) else bisect_left(rows.data, int(row))

    def between(self, start: int, stop: int) -> tuple[Indices, Floats]:
        if len(rows := self.rows) and start <= rows.item(0) and rows.item(-1) < stop:
            return rows, self.values
        span = slice(self.index(start), self.index(stop))
        return self.rows[span], self.values[span]

    def dense(self, start: int, stop: int) -> Floats:
        """A value for each row, which is NaN where there is none fit to count or to time by."""
        rows, values = self.between(start, stop)
        fit = values.copy()
        fit[np.abs(values) > LARGEST_COUNT] = np.nan
        if len(fit) == stop - start:
            return fit
        spread = np.full(stop - start, np.nan)
        spread.put(rows - start, fit)
        return spread

    def is_in(self, rows: Indices) -> Flags:
        found: Flags = self.rows.take(self.rows.searchsorted(rows), mode="clip") == rows
        return found

    def among(self, rows: Indices) -> Indices:
        """Those of these rows that it is in."""
        return rows if rows is self.rows else rows[self.is_in(rows)]

    def covers(self, rows: Indices) -> bool:
        """Whether it is in half of these rows at least."""
        return 2 * int(np.count_nonzero(self.is_in(rows))) >= len(rows) > 0

    def latest(self, rows: Indices) -> Floats:
        """Its value in each row, or in the last one before that had it. NaN before the first."""
        return latest_of(self.rows, self.values, rows)

    def sampled_rows(self) -> Indices:
        """Its first and its last rows."""
        if self._sample is None:
            self._sample = _ends(self.rows)
        return self._sample

    def recent(self) -> Floats:
        values = self.values[-SAMPLE:]
        return values[np.isfinite(values)]

    def is_whole_numbers(self) -> bool:
        if self._is_whole is None:
            # NaN is never above anything, and nor is infinity above itself.
            values = _ends(self.values)
            self._is_whole = not np.count_nonzero(values > np.floor(values))
        return self._is_whole

    def turns(self) -> tuple[list[int], list[int]]:
        """The first few indices at which it rose, and those at which it fell."""
        if (start := self._searched) < len(self.values):
            new, old = self.values[start:], self.values[start - 1 : -1]
            rises, falls = self._turns
            fell = raised(new < old)
            if room := _MOST_TURNS - len(rises):
                rises = rises + [start + each for each in raised(new > old)[:room].tolist()]
            falls = falls + [start + each for each in fell[: _MOST_TURNS - len(falls)].tolist()]
            self._turns, self._searched = (rises, falls), len(self.values)
            self.fall_count += len(fell)
        return self._turns


def latest_of(own_rows: Indices, values: Floats, rows: Indices) -> Floats:
    indices = own_rows.searchsorted(rows, "right") - 1
    found = values.take(indices)
    found[indices < 0] = np.nan
    return found


def _ends(array: NDArray[Number]) -> NDArray[Number]:
    return array if len(array) <= 2 * SAMPLE else np.concatenate((array[:SAMPLE], array[-SAMPLE:]))


def filled(values: Floats, before: float) -> Floats:
    """Each NaN replaced by the last value before it."""
    known = raised(~np.isnan(values))
    if len(known) == len(values):
        return values
    lengths = differences(np.concatenate(([0], known, [len(values)])))
    return np.concatenate(([before], values.take(known))).repeat(lengths)


def usual_rise(values: Floats) -> float:
    rises = differences(values)
    rises = rises[rises > 0]
    rises.sort()
    return float(rises[len(rises) // 2]) if len(rises) else 1.0


def resolution_of(values: Floats) -> float:
    """The last decimal place that these values use."""
    for decimals in range(4):
        scaled = values * 10**decimals
        if has_all(np.abs(scaled - np.rint(scaled)) <= 1e-6 + np.abs(scaled) * 1e-15):
            return 10.0**-decimals
    return 1e-4
