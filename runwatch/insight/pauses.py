"""Sorts delays into regular pauses and strays."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from runwatch.core.column import Flags, Floats
from runwatch.insight.delays import NO_DELAYS, Delays
from runwatch.insight.periods import MIN_PAUSES, Period, find_period
from runwatch.insight.stats import median, quantile

MOST_RHYTHMS = 4
# How many pauses in a row may be missed, or lost in noise, before a rhythm counts as over.
MOST_MISSED = 3
RECENT_PAUSES = 16
# Half of the pauses may carry a second kind, so their usual length is read below the median.
USUAL_QUANTILE, SHORT_QUANTILE = 0.4, 0.1
# A pause hides another delay if it overruns by this many times the gap between those two...
OVERRUN_SPREADS = 6.0
# ...and by this share of its usual length.
MIN_OVERRUN = 0.15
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
        return float(self.recent["step"][-1])

    @property
    def every_steps(self) -> float:
        """The mean distance between pauses, of which one period may hold several."""
        gaps = np.diff(self.recent["step"])
        unmissed = gaps[gaps <= self.period.steps + 2 * self.period.slack_steps]
        return float(unmissed.mean()) if len(unmissed) else self.period.steps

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

    @property
    def pause_seconds(self) -> float:
        return sum(rhythm.lost_seconds for rhythm in self.rhythms)

    @property
    def stray_seconds(self) -> float:
        return max(self.lost_seconds - self.pause_seconds, 0.0)

    def with_delays(self, delays: Delays) -> Ledger:
        if not len(delays):
            return self
        rhythms, fresh = [], delays
        for known in self.rhythms:
            is_pause = _keeps_the_beat(fresh, known.period, fresh["step"], known.recent["step"])
            rhythm, fresh = _claim(fresh, is_pause, known.period, known)
            rhythms.append(rhythm or known)
        strays = np.concatenate((self.strays, fresh))
        while len(rhythms) < MOST_RHYTHMS and (found := find_period(strays)):
            period, alike = found
            is_pause = _keeps_the_beat(strays, period, alike["step"], np.empty(0))
            rhythm, rest = _claim(strays, is_pause, period, None)
            if rhythm is None or rhythm.count < MIN_PAUSES:
                break
            rhythms.append(rhythm)
            strays = rest
        return Ledger(
            tuple(rhythms),
            _worth_keeping(strays),
            self.stray_count - len(self.strays) + len(strays),
            self.lost_seconds + float(delays["lost_seconds"].sum()),
        )


def _keeps_the_beat(delays: Delays, period: Period, peers: Floats, known: Floats) -> Flags:
    """Which delays cover a step that is a few whole periods away from a certain pause.

    A pause is certain if it is `known`, or if another of its `peers` follows one period later.
    """
    if not len(delays):
        return np.zeros(0, bool)
    slack = period.slack_steps
    following = np.minimum(np.searchsorted(peers, peers + period.steps - slack), len(peers) - 1)
    repeats = np.abs(peers[following] - peers - period.steps) <= slack
    certain = np.sort(np.concatenate((known, peers[repeats], peers[following[repeats]])))
    is_pause = np.zeros(len(delays), bool)
    if len(certain):
        for beats in range(-MOST_MISSED, MOST_MISSED + 1):
            due = certain + beats * period.steps
            nearest = due[np.minimum(np.searchsorted(due, delays["step"] - slack), len(due) - 1)]
            is_pause |= (nearest >= delays["step"] - slack) & (
                nearest <= delays["last_step"] + slack
            )
    return is_pause


def _claim(
    delays: Delays, is_pause: Flags, period: Period, known: Rhythm | None
) -> tuple[Rhythm | None, Delays]:
    """The rhythm with these pauses, and the delays left, with what overran a pause."""
    if not is_pause.any():
        return None, delays
    pauses = delays[is_pause]
    peers = pauses if known is None else np.concatenate((known.recent, pauses))
    usual = quantile(peers["lost_seconds"], USUAL_QUANTILE)
    spread = usual - quantile(peers["lost_seconds"], SHORT_QUANTILE)
    allowed = max(OVERRUN_SPREADS * spread, MIN_OVERRUN * usual)

    rest = delays.copy()
    rest["lost_seconds"] -= usual * is_pause
    overran = is_pause & (rest["lost_seconds"] > np.maximum(rest["margin_seconds"], allowed))
    beside_pause = np.maximum(rest["intervals"] - median(peers["intervals"]), 1) / rest["intervals"]
    rest["due_seconds"] *= np.where(overran, beside_pause, 1.0)
    pauses["lost_seconds"][overran[is_pause]] = usual
    rhythm = Rhythm(
        period,
        known.first if known else pauses[:1].copy()[0],
        np.concatenate((known.recent if known else NO_DELAYS, pauses[-RECENT_PAUSES:]))[
            -RECENT_PAUSES:
        ],
        len(pauses) + (known.count if known else 0),
        float(pauses["lost_seconds"].sum()) + (known.lost_seconds if known else 0.0),
    )
    return rhythm, rest[overran | ~is_pause]


def _worth_keeping(strays: Delays) -> Delays:
    is_kept = np.zeros(len(strays), bool)
    is_kept[np.argsort(strays["lost_seconds"])[-KEPT_LONGEST:]] = True
    is_kept[-KEPT_LATEST:] = True
    return strays[is_kept]
