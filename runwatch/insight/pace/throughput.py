"""How fast a run goes now, how fast it usually goes, and how much time it has lost."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from runwatch.core.history import Clock, History
from runwatch.core.series import Series
from runwatch.core.snapshot import Throughput
from runwatch.core.units import Unit
from runwatch.insight.common.stats import finite, median, positive
from runwatch.insight.pace.pace import Pace

# The current rate spans this many records, and more where the clock needs them.
RECENT_RECORDS = 4
RECENT_SECONDS = 2.0
RECENT_RESOLUTIONS = 20
RECENT_STEP_TIMES = 9
# A rate of tokens is given only over this many ticks of the clock.
FEWEST_RESOLUTIONS = 10


def current_throughput(history: History) -> Throughput:
    """What the last few records tell, with no look at the rest."""
    clock = history.clock
    rate = _recent_rate(clock, clock.resolution_seconds) if clock else None
    is_rough = bool(
        clock and rate and not _recent_rate(clock, FEWEST_RESOLUTIONS * clock.resolution_seconds)
    )
    if rate is None and history.step_time and history.step_unit is Unit.STEP:
        # Any one step may hold an evaluation.
        latest = history.step_time.series.values[-RECENT_STEP_TIMES:]
        seconds = positive(median(latest[np.isfinite(latest)]) * history.step_time.scale)
        rate = positive(1 / seconds) if seconds else None
    exact_rate = None if is_rough else rate
    tokens_per_step = 1.0 if history.step_unit is Unit.TOKEN else history.tokens_per_step
    samples_per_step = 1.0 if history.step_unit is Unit.SAMPLE else history.samples_per_step
    return Throughput(
        steps_per_second=rate,
        tokens_per_second=_item_rate(exact_rate, tokens_per_step, history.token_rate),
        samples_per_second=_item_rate(rate, samples_per_step, history.sample_rate),
        is_timed_on_arrival=clock is not None and clock.is_arrival_time,
    )


def with_history(current: Throughput, pace: Pace) -> Throughput:
    trained = positive(pace.trained_seconds)
    if trained is None:
        return replace(current, typical_steps_per_second=current.steps_per_second)
    is_typical = np.ones(len(pace.bins.steps), bool)
    for slowdown in pace.slowdowns:
        is_typical[slowdown.first_bin : slowdown.stop_bin if slowdown.is_over else None] = False
    typical = pace.bins.steps[is_typical].sum() / pace.bins.seconds[is_typical].sum()
    slowed = sum(slowdown.lost_seconds for slowdown in pace.slowdowns)
    # Pauses of several kinds may fall on the same step.
    pauses = sum(float(rhythm.recent["lost_seconds"].max()) for rhythm in pace.ledger.rhythms)
    return replace(
        current,
        typical_steps_per_second=positive(typical),
        lost_seconds=finite(pace.ledger.lost_seconds + slowed),
        pause_seconds=finite(pace.ledger.pause_seconds),
        pause_share=finite(pace.ledger.pause_seconds / trained),
        longest_usual_gap_seconds=positive(pace.longest_ordinary_seconds + pauses),
        rates=pace.rates,
    )


def _recent_rate(clock: Clock, shortest_seconds: float) -> float | None:
    """Steps per second, over the last records of the latest launch."""
    series = clock.seconds
    if len(series) < 2:
        return None
    last, times = len(series) - 1, series.values
    span_seconds = max(RECENT_SECONDS, RECENT_RESOLUTIONS * clock.resolution_seconds)
    first = min(last - RECENT_RECORDS, bisect_left(times.data, times.item(last) - span_seconds))
    launch = bisect_left(series.rows.data, max(clock.breaks, default=0))
    # The first interval of a launch holds its warm-up, and counts only while it is alone.
    first = max(first, launch + 1 if launch + 1 < last else launch)
    if first >= last or not times[last] - times[first] >= shortest_seconds:
        return None
    return positive((series.x_at(last) - series.x_at(first)) / (times[last] - times[first]))


def _item_rate(rate: float | None, per_step: float | None, logged: Series | None) -> float | None:
    """The clock comes first, because a logged rate is so often a whole-run average."""
    if rate and per_step:
        return positive(rate * per_step)
    return positive(logged.last) if logged is not None else None
