"""The clock, thinned to the records between which it can time the run."""

from dataclasses import dataclass

import numpy as np

from runwatch.core.arrays import Flags, Floats, IndexColumn, Indices, has_any, raised
from runwatch.core.axes import Axis
from runwatch.core.history import Clock
from runwatch.core.series import Series, SeriesBuilder
from runwatch.insight.common.segments import Memo

# Nothing shorter is worth telling, and many clocks count whole seconds.
MARK_SECONDS = 1.0
# A rate over fewer units of the clock would mostly show their rounding.
RATE_RESOLUTIONS = 8
BATCH_RECORDS = 32_768  # bounds the memory of a cold read


@dataclass(frozen=True, eq=False)
class Intervals:
    """From each mark to the next. One that spans a break has no steps and no seconds."""

    steps: Floats
    seconds: Floats
    is_broken: Flags
    mark_steps: Floats  # like `mark_rows`, one longer than the others
    mark_rows: Indices
    resolution_seconds: float


class Marks:
    """The first record of each second in which the clock was read."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._breaks = np.array(sorted(clock.breaks), np.int64)
        self._records = IndexColumn()
        self._rates = SeriesBuilder()
        self._settled_records = 0
        self._spans: Memo[Intervals] = Memo()

    def __len__(self) -> int:
        """The number of intervals."""
        return max(len(self._records) - 1, 0)

    def follow(self, clock: Clock) -> None:
        self._clock, self._spans = clock, Memo()
        # The last record may have been replaced since it was seen.
        if len(self._records) and self._records.view()[-1] >= self._settled_records:
            self._records.truncate(len(self._records) - 1)
            self._rates.truncate(len(self))
        for start in range(self._settled_records, len(clock.seconds), BATCH_RECORDS):
            self._take(start, start + BATCH_RECORDS)
        self._settled_records = max(len(clock.seconds) - 1, 0)

    def intervals(self, start: int, stop: int) -> Intervals:
        """Those that gave the rates are often the next to be asked for."""
        stop = min(stop, len(self))
        return self._spans.get((start, stop), lambda: self._intervals(start, stop))

    def _intervals(self, start: int, stop: int) -> Intervals:
        records = self._records.view()[start : stop + 1].astype(np.intp)
        series = self._clock.seconds
        rows, times = series.rows[records], series.values[records]
        mark_steps = series.x(Axis.STEP, records)
        steps, seconds = mark_steps[1:] - mark_steps[:-1], times[1:] - times[:-1]
        is_broken = ~((steps > 0) & (seconds > 0) & np.isfinite(steps + seconds))
        if len(self._breaks):
            ends = rows.searchsorted(self._breaks)
            is_broken[ends[(ends > 0) & (ends < len(rows))] - 1] = True
        steps[is_broken] = seconds[is_broken] = 0.0
        resolution = self._clock.resolution_seconds
        return Intervals(steps, seconds, is_broken, mark_steps, rows, resolution)

    def rates(self) -> Series | None:
        if not len(self._rates):
            return None
        return self._rates.series("steps/s", self._clock.seconds.axes)

    def _take(self, start: int, stop: int) -> None:
        second = np.floor(self._clock.seconds.values[max(start - 1, 0) : stop] / MARK_SECONDS)
        is_mark = second[1:] != second[:-1]
        if start == 0:
            is_mark = np.concatenate(([True], is_mark))
        known = len(self)
        self._records.extend((raised(is_mark) + start).astype(np.int32))
        if len(self) > known:
            self._add_rates(known)

    def _add_rates(self, known: int) -> None:
        start = max(known - RATE_RESOLUTIONS, 0)
        spans = self.intervals(start, len(self))
        steps, seconds = spans.steps.copy(), spans.seconds.copy()
        for back in range(1, RATE_RESOLUTIONS):
            is_short = seconds[back:] < RATE_RESOLUTIONS * self._clock.resolution_seconds
            if not has_any(is_short):
                break
            steps[back:] += spans.steps[:-back] * is_short
            seconds[back:] += spans.seconds[:-back] * is_short
        rates = np.where(spans.is_broken, np.nan, steps / seconds)
        self._rates.extend(spans.mark_rows[known - start + 1 :], rates[known - start :])
