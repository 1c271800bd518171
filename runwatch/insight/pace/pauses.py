"""Sorts delays into regular pauses and strays."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from runwatch.core.arrays import Flags, Floats, differences, has_all, has_any
from runwatch.insight.common.stats import median, quantile
from runwatch.insight.pace.delays import NO_DELAYS, Delays
from runwatch.insight.pace.periods import MIN_PAUSES, Period, find_period

MOST_RHYTHMS = 4
# How many pauses in a row may be missed, or lost in noise, before a rhythm counts as over.
MOST_MISSED = 3
MOST_ROUNDS = 3
RECENT_PAUSES = 16
# Half of the pauses may carry a second kind, so their usual length is read below the median.
USUAL_QUANTILE, SHORT_QUANTILE = 0.4, 0.1
# A pause hides another delay if it overruns by this many times the gap between those two...
OVERRUN_SPREADS = 6.0
# ...and, unless it also takes more records than usual, by this share of its usual length.
MIN_OVERRUN = 0.5
# A delay one record off the beat is a pause if it has this share of a pause's length.
MIN_LIKENESS = 0.5
KEPT_LONGEST, KEPT_LATEST = 64, 32


@dataclass(frozen=True, eq=False)
class Rhythm:
    """One kind of pause. The `lost_seconds` of `recent` are those of the pause alone."""

    period: Period
    first: np.void
    recent: Delays
    count: int
    lost_seconds: float

    @property
    def last_step(self) -> float:
        return float(self.recent["peak_step"][-1])

    @property
    def every_steps(self) -> float:
        """The mean distance between pauses, of which one period may hold several."""
        gaps = differences(self.recent["peak_step"])
        unmissed = gaps[gaps <= self.period.steps + 2 * self.period.slack_steps]
        return float(unmissed.mean()) if len(unmissed) else self.period.steps

    @property
    def attendance(self) -> float:
        """The share of its beats that hold a pause of this kind, and not a longer one or none."""
        spanned = self.last_step - float(self.recent["peak_step"][0])
        return min((len(self.recent) - 1) * self.every_steps / spanned, 1.0) if spanned else 1.0

    @property
    def pause_seconds(self) -> float:
        return float(self.recent["lost_seconds"].mean())

    def is_kept_up(self, step: float) -> bool:
        return step - self.last_step <= MOST_MISSED * self.period.steps


@dataclass(frozen=True, eq=False)
class Ledger:
    """All delays so far. `strays` holds the longest and the latest; the totals hold them all."""

    rhythms: tuple[Rhythm, ...] = ()
    strays: Delays = field(default_factory=lambda: NO_DELAYS)
    stray_count: int = 0
    lost_seconds: float = 0.0
    pause_seconds: float = 0.0

    @property
    def stray_seconds(self) -> float:
        return max(self.lost_seconds - self.pause_seconds, 0.0)

    def with_delays(self, delays: Delays) -> Ledger:
        if not len(delays):
            return self
        rhythms, fresh = [], delays
        for known in self.rhythms:
            is_pause = _keeps_the_beat(fresh, known.period, fresh, known.recent)
            rhythm, fresh = _claim(fresh, is_pause, known.period, known)
            rhythms.append(rhythm or known)
        strays = np.concatenate((self.strays, fresh)) if len(self.strays) else fresh
        step = float(delays["step"][-1])
        for _ in range(MOST_RHYTHMS):
            if (found := find_period(strays)) is None:
                break
            period, alike = found
            is_pause = _keeps_the_beat(strays, period, alike, NO_DELAYS)
            rhythm, rest = _claim(strays, is_pause, period, None)
            if rhythm is None or rhythm.count < MIN_PAUSES:
                break
            rhythms.append(rhythm)
            strays = rest
        paused = sum(r.lost_seconds for r in rhythms) - sum(r.lost_seconds for r in self.rhythms)
        ranking = sorted(rhythms, key=lambda each: (not each.is_kept_up(step), -each.lost_seconds))
        # The first gives the event its step, so it stays even when it is over.
        kept = [rhythms[0], *ranking[:MOST_RHYTHMS]] if rhythms else []
        return Ledger(
            tuple(rhythm for rhythm in rhythms if rhythm in kept),
            _worth_keeping(strays),
            self.stray_count - len(self.strays) + len(strays),
            self.lost_seconds + float(delays["lost_seconds"].sum()),
            self.pause_seconds + paused,
        )


def _keeps_the_beat(delays: Delays, period: Period, peers: Delays, known: Delays) -> Flags:
    """Which delays cover a step that is a few whole periods away from a certain pause.

    A pause is certain if it is `known`, or has one of its `peers` a period away on either side.
    Those found from it make others certain in turn.
    """
    at, slack = peers["peak_step"], period.slack_steps
    is_between = _covers(at - period.steps, at - period.steps, at, slack) & _covers(
        at + period.steps, at + period.steps, at, slack
    )
    certain = np.concatenate((known, peers[is_between]))
    is_alike = delays["lost_seconds"] >= MIN_LIKENESS * median(certain["lost_seconds"])
    beats = np.arange(-MOST_MISSED, MOST_MISSED + 1)[:, None] * period.steps
    is_pause, anchors = np.zeros(len(delays), bool), certain["peak_step"]
    for _ in range(MOST_ROUNDS):
        due = np.sort((anchors + beats).ravel())
        is_due = _covers(
            delays["step"], delays["last_step"], due, slack + is_alike * delays["stride"]
        )
        anchors = delays["peak_step"][is_due & is_alike & ~is_pause]
        is_pause |= is_due
        if has_all(is_pause) or not len(anchors):
            break
    return is_pause


def _covers(starts: Floats, ends: Floats, steps: Floats, slack: Floats | float) -> Flags:
    """Whether each stretch holds one of the rising `steps`."""
    return np.less(steps.searchsorted(starts - slack), steps.searchsorted(ends + slack, "right"))


def _claim(
    delays: Delays, is_pause: Flags, period: Period, known: Rhythm | None
) -> tuple[Rhythm | None, Delays]:
    """The rhythm with these pauses, and the delays left, with what overran a pause."""
    if not has_any(is_pause):
        return None, delays
    pauses = delays[is_pause]
    peers = pauses if known is None else np.concatenate((known.recent, pauses))
    usual = quantile(peers["lost_seconds"], USUAL_QUANTILE)
    spread = usual - quantile(peers["lost_seconds"], SHORT_QUANTILE)
    extra_intervals = delays["intervals"] - median(peers["intervals"])
    allowed = np.maximum(OVERRUN_SPREADS * spread, MIN_OVERRUN * usual * (extra_intervals < 1))

    rest = delays.copy()
    rest["lost_seconds"] -= usual * is_pause
    overran = is_pause & (rest["lost_seconds"] > np.maximum(rest["margin_seconds"], allowed))
    rest["is_overrun"] |= overran
    beside_pause = np.maximum(extra_intervals, 1) / rest["intervals"]
    rest["due_seconds"] *= np.where(overran, beside_pause, 1.0)
    pauses["lost_seconds"][overran[is_pause]] = usual
    earlier = known or Rhythm(period, pauses[:1].copy()[0], NO_DELAYS, 0, 0.0)
    rhythm = replace(
        earlier,
        recent=np.concatenate((earlier.recent, pauses))[-RECENT_PAUSES:].copy(),
        count=earlier.count + len(pauses),
        lost_seconds=earlier.lost_seconds + float(pauses["lost_seconds"].sum()),
    )
    return rhythm, rest[overran | ~is_pause]


def _worth_keeping(strays: Delays) -> Delays:
    if len(strays) <= KEPT_LONGEST:
        return strays
    is_kept = np.zeros(len(strays), bool)
    is_kept[np.argsort(strays["lost_seconds"])[-KEPT_LONGEST:]] = True
    is_kept[-KEPT_LATEST:] = True
    return strays[is_kept]
