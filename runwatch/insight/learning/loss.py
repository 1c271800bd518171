"""Follows the training loss, and words its spikes and its divergence as events."""

import math
from bisect import bisect_right

from runwatch.core.axes import Axis
from runwatch.core.formatting import plural, value
from runwatch.core.history import History
from runwatch.core.series import Series
from runwatch.core.snapshot import Event, EventKind, Severity
from runwatch.insight.common.event_limit import fit_on_screen
from runwatch.insight.common.segments import Accumulator, Memo
from runwatch.insight.common.trend import TrendFollower
from runwatch.insight.learning.divergence import Course, Divergence, find_divergences
from runwatch.insight.learning.spikes import BLOCK_POINTS, Spike, Spikes, beyond_swings, with_spikes

# One bad batch is no news. A spike that lasts this long has moved the weights.
WARNING_POINTS = 3
WARNING_RISE = math.log(1.5)
# A learning rate that rises by this factor begins a new cycle, which lifts the loss by design...
WARM_RESTART = 2.0
# ...though not by this share of all that it had gained.
MOST_GAINS_LOST_BY_DESIGN = 0.5
SAMPLED_RATES = 64
# While the learning rate is still rising, self-distillation may go back to about where it began.
WARM_UP_GAINS_LOST = 1.2
LONGEST_SPIKE_POINTS = 128
# Many logs print the epoch's mean so far, which in its first records is as noisy as one batch.
EPOCH_START_POINTS, EPOCH_START_RISE = 3, math.log(5)


class LossWatch:
    def __init__(self) -> None:
        self._spikes: Accumulator[Spikes] = Accumulator(())
        self._trend = TrendFollower()
        self._verdict: Memo[tuple[list[Spike], list[Divergence]]] = Memo()

    def events(self, history: History) -> list[Event]:
        loss = history.loss
        if loss is None or history.is_reinforcement:
            return []
        found = self._spikes.over(len(loss), lambda known, part: with_spikes(known, loss, part))
        trend = self._trend.follow(loss)
        high, rises = self._verdict.get(
            (found, trend.medians.tobytes(), trend.first_points[-1:].tobytes()),
            lambda: (beyond_swings(found, trend), find_divergences(trend, loss)),
        )
        spikes = [spike for spike in high if not _is_routine(spike, history, loss)]
        divergences = [
            rise
            for rise in rises
            if not _is_new_cycle(rise, history.lr, loss)
            and not _was_a_spike(rise, spikes, len(loss))
        ]
        spikes = [s for s in spikes if not any(_is_part_of(s, each) for each in divergences)]
        events = fit_on_screen(
            [_spike_event(spike, loss) for spike in spikes],
            [spike.rise for spike in spikes],
            lambda rest: f"{len(rest)} smaller loss spikes",
        )
        return events + [_divergence_event(each, history, loss) for each in divergences]


def _is_routine(spike: Spike, history: History, loss: Series) -> bool:
    if _has_warm_restart(history.lr, loss, spike.point - BLOCK_POINTS, spike.point + BLOCK_POINTS):
        return True
    if spike.rise >= EPOCH_START_RISE or Axis.EPOCH not in loss.axes.columns:
        return False

    def epoch(back: int) -> int:
        return math.floor(loss.x_at(max(spike.point - back, 0), Axis.EPOCH))

    # They must be the first few of many, or each record of a short epoch would be excused.
    return any(epoch(4 * n) == epoch(n) != epoch(0) for n in range(1, EPOCH_START_POINTS + 1))


def _is_new_cycle(rise: Divergence, lr: Series | None, loss: Series) -> bool:
    return rise.gains_lost < MOST_GAINS_LOST_BY_DESIGN and _has_warm_restart(
        lr, loss, rise.point - 2 * BLOCK_POINTS, rise.last_point
    )


def _has_warm_restart(lr: Series | None, loss: Series, point: int, last_point: int) -> bool:
    if lr is None:
        return False
    first = lr.index_of(loss.x_at(max(point, 0)))
    last = lr.index_of(loss.x_at(min(last_point, len(loss) - 1)))
    rates = lr.values[first : last + 1 : max(last - first, 0) // SAMPLED_RATES + 1]
    if len(rates) < 2:
        return False
    # The first warm-up starts from nothing as well, but has never been higher.
    has_been_higher = (lr.values[: first + 1 : first // SAMPLED_RATES + 1] > rates.min()).any()
    return bool(has_been_higher and rates[rates.argmin() :].max() > WARM_RESTART * rates.min())


def _is_warming_up(lr: Series | None, rise: Divergence, loss: Series) -> bool:
    if lr is None:
        return False
    earlier = lr.index_of(loss.x_at(max(rise.point, len(loss) - 2 * BLOCK_POINTS)))
    return earlier < len(lr) and bool(lr.values[earlier] < lr.values[-1] == lr.max)


def _was_a_spike(rise: Divergence, spikes: list[Spike], points: int) -> bool:
    """Once a sudden rise is over, or promptly on its way down, the spike tells all of it."""
    is_prompt = rise.course is Course.RECOVERING and points - rise.point < LONGEST_SPIKE_POINTS
    return (is_prompt or rise.course is Course.RECOVERED) and any(
        rise.point - BLOCK_POINTS <= spike.point <= rise.last_point for spike in spikes
    )


def _is_part_of(spike: Spike, rise: Divergence) -> bool:
    return rise.course is not Course.RECOVERED and spike.point + spike.points > rise.point


def _spike_event(spike: Spike, loss: Series) -> Event:
    message = f"loss jumped from {value(spike.level)} to {value(spike.peak)}"
    if spike.is_over:
        message += f", back after {plural(spike.points, 'record')}"
    is_warning = spike.points >= WARNING_POINTS and spike.rise >= WARNING_RISE
    return Event(
        id=f"loss_spike-{loss.rows[spike.point]}",
        kind=EventKind.LOSS_SPIKE,
        severity=Severity.WARNING if is_warning else Severity.INFO,
        step=loss.x_at(spike.point),
        place=loss.place(spike.point),
        message=message,
    )


def _divergence_event(rise: Divergence, history: History, loss: Series) -> Event:
    span = f"from {value(rise.best)} to {value(rise.risen)}"
    may_settle = rise.gains_lost <= WARM_UP_GAINS_LOST and _is_warming_up(history.lr, rise, loss)
    lasting = Severity.CRITICAL if rise.is_alarming and not may_settle else Severity.WARNING
    message, severity = {
        Course.HIGH: (f"loss has risen {span}", lasting),
        Course.RECOVERING: (f"loss rose {span}, and is falling only slowly", Severity.WARNING),
        Course.RECOVERED: (f"loss rose {span}, then came back", Severity.INFO),
    }[rise.course]
    attempt = bisect_right(history.restarts, loss.rows[rise.point], key=lambda each: each.row) + 1
    return Event(
        # Named by the loss's best, because the step at which it began is an estimate that may move.
        id=f"divergence-{attempt}-{loss.rows[rise.best_point]}",
        kind=EventKind.LOSS_SPIKE if rise.course is Course.RECOVERED else EventKind.DIVERGENCE,
        severity=severity,
        step=loss.x_at(rise.point),
        place=loss.place(rise.point),
        message=message,
    )
