"""Follows the training loss, and words its spikes and its divergence as events."""

import math
from bisect import bisect_right

from runwatch.core.history import History
from runwatch.core.phrases import plural, value
from runwatch.core.series import Series
from runwatch.core.snapshot import Event, EventKind, Severity
from runwatch.insight.chapters import Fold, Memo
from runwatch.insight.divergence import Divergence, find_divergence
from runwatch.insight.merging import fit_on_screen
from runwatch.insight.spikes import Spike, Spikes, with_spikes
from runwatch.insight.trend import NO_TREND, SHORTEST_LAP_POINTS

# One bad batch is no news. A spike that lasts this long has moved the weights.
WARNING_POINTS = 3
WARNING_RISE = math.log(1.5)
# A rise that has undone this share of the training is worth waking someone for.
CRITICAL_GAINS_LOST = 0.1
# A learning rate that jumps by this factor begins a new cycle, which lifts the loss by design.
WARM_RESTART = 2.0


class LossWatch:
    def __init__(self) -> None:
        self._spikes: Fold[Spikes] = Fold(())
        self._trend = Fold(NO_TREND)
        self._divergence: Memo[Divergence | None] = Memo()

    def events(self, history: History) -> list[Event]:
        loss = history.loss
        if loss is None or history.is_reinforcement:
            return []
        spikes = self._spikes.over(len(loss), lambda known, part: with_spikes(known, loss, part))
        trend = self._trend.over(len(loss), lambda known, part: known.extended(loss, part))
        divergence = self._divergence.get(
            trend.medians.tobytes(), lambda: find_divergence(trend, loss)
        )
        if divergence and _is_warm_restart(history.lr, loss, divergence.point):
            divergence = None
        # A spike may set off a divergence; later ones are part of it.
        end = divergence.point + SHORTEST_LAP_POINTS if divergence else len(loss)
        spikes = tuple(
            spike
            for spike in spikes
            if spike.point < end and not _is_warm_restart(history.lr, loss, spike.point)
        )
        events = fit_on_screen(
            [_spike_event(spike, loss) for spike in spikes],
            [spike.rise for spike in spikes],
            lambda rest: f"{len(rest)} smaller loss spikes",
        )
        return [*events, _divergence_event(divergence, history, loss)] if divergence else events


def _is_warm_restart(lr: Series | None, loss: Series, point: int) -> bool:
    if lr is None:
        return False
    first = lr.index_of(loss.x_at(max(point - SHORTEST_LAP_POINTS, 0)))
    last = lr.index_of(loss.x_at(min(point + SHORTEST_LAP_POINTS, len(loss) - 1)))
    rates = lr.values[first : last + 1]
    # The first warm-up starts from nothing as well, but has never been higher.
    has_been_higher = len(rates) > 1 and (lr.values[: first : first // 64 + 1] > rates.min()).any()
    return bool(has_been_higher and rates[rates.argmin() :].max() > WARM_RESTART * rates.min())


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


def _divergence_event(divergence: Divergence, history: History, loss: Series) -> Event:
    # Named by the attempt, because the step at which it began is an estimate that may move.
    attempt = bisect_right(history.restarts, loss.rows[-1], key=lambda restart: restart.row)
    is_critical = divergence.gains_lost >= CRITICAL_GAINS_LOST and not divergence.is_recovering
    message = f"loss has risen from {value(divergence.best)} to {value(divergence.latest)}"
    return Event(
        id=f"divergence-{attempt + 1}",
        kind=EventKind.DIVERGENCE,
        severity=Severity.CRITICAL if is_critical else Severity.WARNING,
        step=loss.x_at(divergence.point),
        place=loss.place(divergence.point),
        message=f"{message}, and is falling only slowly" if divergence.is_recovering else message,
    )
