"""Follows a run's clock, and accounts for all its time: ordinary steps, delays and slowdowns."""

from typing import NamedTuple

import numpy as np

from runwatch.core.history import Clock
from runwatch.core.series import Series
from runwatch.insight.common.segments import LOOKAHEAD_POINTS, Accumulator, Memo, Segment
from runwatch.insight.pace.delays import separate_delays
from runwatch.insight.pace.intervals import Marks
from runwatch.insight.pace.pauses import Ledger
from runwatch.insight.pace.slowdowns import Bins, Slowdown, find_slowdowns

SHORTEST_BIN_INTERVALS = 4
NO_BINS = Bins(np.empty(0, np.intp), np.empty(0), np.empty(0))


class Pace(NamedTuple):
    """The last of the `bins` may still be open; `complete_bins` are not."""

    bins: Bins = NO_BINS
    complete_bins: int = 0
    ledger: Ledger = Ledger()
    slowdowns: tuple[Slowdown, ...] = ()
    intervals: int = 0
    last_row: int = -1
    longest_ordinary_seconds: float = 0.0
    rates: Series | None = None

    @property
    def trained_seconds(self) -> float:
        """All the time that was measured, without warm-up and waits between launches."""
        return float(self.bins.seconds.sum()) + self.ledger.lost_seconds

    @property
    def ongoing_slowdown(self) -> Slowdown | None:
        return self.slowdowns[-1] if self.slowdowns and not self.slowdowns[-1].is_over else None


class Timekeeper:
    """For one clock, for as long as it only grows and keeps its breaks and its resolution."""

    def __init__(self, clock: Clock) -> None:
        self._marks = Marks(clock)
        self._accumulator = Accumulator(Pace())
        self._ledger: Memo[Ledger] = Memo()
        self._slowdowns: Memo[list[Slowdown]] = Memo()

    def follow(self, clock: Clock) -> Pace:
        self._marks.follow(clock)
        pace = self._accumulator.over(len(self._marks), self._read)
        complete = Bins._make(column[: pace.complete_bins] for column in pace.bins)
        slowdowns = self._slowdowns.get(
            complete.seconds.tobytes(),
            lambda: find_slowdowns(complete, self._marks, clock.resolution_seconds),
        )
        return pace._replace(slowdowns=tuple(slowdowns), rates=self._marks.rates())

    def _read(self, pace: Pace, segment: Segment) -> Pace:
        first = max(segment.start - LOOKAHEAD_POINTS, 0)
        spans = self._marks.intervals(first, segment.stop + LOOKAHEAD_POINTS)
        timing = separate_delays(spans, is_start_of_run=first == 0)
        start, stop = segment.start - first, segment.stop - first
        delays = timing.delays[(timing.first_intervals >= start) & (timing.first_intervals < stop)]
        ledger = self._ledger.get(
            (pace.ledger, delays.tobytes()), lambda: pace.ledger.with_delays(delays)
        )
        bin_intervals = segment.bin_points(SHORTEST_BIN_INTERVALS)
        edges = np.arange(start, stop, bin_intervals)
        bins = Bins(
            np.concatenate((pace.bins.first_intervals, edges + first)),
            np.concatenate((pace.bins.steps, np.add.reduceat(timing.steps[:stop], edges))),
            np.concatenate((pace.bins.seconds, np.add.reduceat(timing.seconds[:stop], edges))),
        )
        return Pace(
            bins=bins,
            complete_bins=pace.complete_bins + (stop - start) // bin_intervals,
            ledger=ledger,
            intervals=segment.stop,
            last_row=int(spans.mark_rows[stop]),
            longest_ordinary_seconds=max(
                pace.longest_ordinary_seconds, float(timing.seconds[start:stop].max())
            ),
        )
