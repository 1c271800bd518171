"""Follows a run's clock, and accounts for all its time: ordinary steps, delays and slowdowns."""

from dataclasses import dataclass, field, replace

import numpy as np

from runwatch.core.history import Clock
from runwatch.core.series import Series
from runwatch.insight.chapters import LOOKAHEAD_POINTS, Chapter, Fold, Memo
from runwatch.insight.delays import separate_delays
from runwatch.insight.pauses import Ledger
from runwatch.insight.slowdowns import Laps, Slowdown, find_slowdowns
from runwatch.insight.ticks import Ticks

SHORTEST_LAP_INTERVALS = 4
NO_LAPS = Laps(np.empty(0, np.intp), np.empty(0), np.empty(0))


@dataclass(frozen=True, eq=False)
class Pace:
    """The last of the `laps` may still be open; `complete_laps` are not."""

    laps: Laps = NO_LAPS
    complete_laps: int = 0
    ledger: Ledger = field(default_factory=Ledger)
    slowdowns: tuple[Slowdown, ...] = ()
    intervals: int = 0
    last_row: int = -1
    longest_ordinary_seconds: float = 0.0
    rates: Series | None = None

    @property
    def trained_seconds(self) -> float:
        """All the time that was measured, without warm-up and waits between launches."""
        return float(self.laps.seconds.sum()) + self.ledger.lost_seconds

    @property
    def ongoing_slowdown(self) -> Slowdown | None:
        return self.slowdowns[-1] if self.slowdowns and not self.slowdowns[-1].is_over else None


class Timekeeper:
    """For one clock, for as long as it only grows and keeps its breaks and its resolution."""

    def __init__(self, clock: Clock) -> None:
        self._ticks = Ticks(clock)
        self._fold = Fold(Pace())
        self._ledger: Memo[Ledger] = Memo()
        self._slowdowns: Memo[list[Slowdown]] = Memo()

    def follow(self, clock: Clock) -> Pace:
        self._ticks.follow(clock)
        pace = self._fold.over(len(self._ticks), self._read)
        complete = Laps._make(column[: pace.complete_laps] for column in pace.laps)
        slowdowns = self._slowdowns.get(
            complete.seconds.tobytes(),
            lambda: find_slowdowns(complete, self._ticks, clock.resolution_seconds),
        )
        return replace(pace, slowdowns=tuple(slowdowns), rates=self._ticks.rates())

    def _read(self, pace: Pace, chapter: Chapter) -> Pace:
        first = max(chapter.start - LOOKAHEAD_POINTS, 0)
        spans = self._ticks.intervals(first, chapter.stop + LOOKAHEAD_POINTS)
        timing = separate_delays(spans, is_start_of_run=first == 0)
        start, stop = chapter.start - first, chapter.stop - first
        delays = timing.delays[(timing.first_intervals >= start) & (timing.first_intervals < stop)]
        ledger = self._ledger.get(
            (pace.ledger, delays.tobytes()), lambda: pace.ledger.with_delays(delays)
        )
        lap_intervals = chapter.lap_points(SHORTEST_LAP_INTERVALS)
        edges = np.arange(start, stop, lap_intervals)
        laps = Laps(
            np.concatenate((pace.laps.first_intervals, edges + first)),
            np.concatenate((pace.laps.steps, np.add.reduceat(timing.steps[:stop], edges))),
            np.concatenate((pace.laps.seconds, np.add.reduceat(timing.seconds[:stop], edges))),
        )
        return Pace(
            laps=laps,
            complete_laps=pace.complete_laps + (stop - start) // lap_intervals,
            ledger=ledger,
            intervals=chapter.stop,
            last_row=int(spans.tick_rows[stop]),
            longest_ordinary_seconds=max(
                pace.longest_ordinary_seconds, float(timing.seconds[start:stop].max())
            ),
        )
