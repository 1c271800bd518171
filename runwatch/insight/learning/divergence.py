"""Divergence: the loss has risen well above its best, and stayed there."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Floats, differences, raised
from runwatch.core.series import Series
from runwatch.insight.common.stats import despiked, held, median, relative, scatter, usual_move
from runwatch.insight.common.trend import SHORTEST_BIN_POINTS, Trend

# It takes this many bins up high to tell it from a spike.
MIN_BINS = 3
# About a fifth. A change of data or of schedule moves a healthy loss by less.
MIN_RISE = 0.18
# A loss may well rise in its first records, or before it has ever fallen, but does not double.
MIN_PAST_POINTS, MIN_EARLY_RISE = 16, math.log(2)
# A noisy loss may also wander, which a short past has had no time to show. So the rise must be
# this many deviations of single records, divided by the root of their number, or the minimum.
WANDER_SIGMAS, MIN_SIGMAS = 48.0, 1.5
NOISE_POINTS = 256
# The bins of a noisy loss are averaged until this much noise is left.
SMOOTHED_NOISE = 0.05
# A loss near zero doubles for no reason, so it must give back this share of what it had gained.
MIN_GAINS_LOST = 0.05
# A loss that has risen and come back before must rise this many times as far.
BEYOND_SWINGS = 2.0
# The same for a steady fall, which hides swings: this many of its usual moves over a few bins.
WANDER_MOVES, NOISE_BINS = 4.0, 64
# Waking someone takes this many times the rise that noise and swings could explain...
ALARMING_MARGIN = 2.0
# ...and this share of the training undone.
ALARMING_GAINS_LOST = 0.1
# It is recovering if the last third of the rise lies this share below the third before.
RECOVERY_SHARE = 0.1
# A recovery that has not come half way after this many bins is no longer that of a spike.
SLOW_RECOVERY_BINS = 16
# Until then, a fall by this share of the rise is enough.
CREEP_SHARE = 0.01
# It began when it left its best by this much for the last time.
ONSET_RISE = 0.05


class Course(Enum):
    HIGH = auto()
    RECOVERING = auto()
    RECOVERED = auto()


class Divergence(NamedTuple):
    """It began at `point`. The loss was `best` at `best_point`, and `risen` at `last_point`."""

    best_point: int
    point: int
    last_point: int
    best: float
    risen: float
    gains_lost: float  # 1 when the loss is back where it started
    is_alarming: bool
    course: Course


def find_divergences(trend: Trend, loss: Series) -> list[Divergence]:
    """The worst one that is over, if it was alarming, and the one that lasts."""
    if len(trend.medians) < 2 * MIN_BINS:
        return []
    levels = despiked(trend.medians)
    scaled = relative(levels)
    if not _rises(scaled).max() >= MIN_RISE:
        return []
    noise = _noise_before(loss, int(trend.first_points[scaled.argmin()]))
    trend = _smoothed(Trend(trend.first_points, levels), noise)
    lasting = _divergence_at_end(trend, loss)
    found = [lasting] if lasting else []
    earlier = trend.medians[trend.first_points < (lasting.point if lasting else len(loss))]
    if len(earlier) > 2 * MIN_BINS:
        top = int(_rises(relative(earlier)).argmax()) + MIN_BINS
        past = _divergence_at_end(Trend(trend.first_points[:top], earlier[:top]), loss)
        if past and past.is_alarming:
            is_back = earlier[top:].min(initial=np.inf) < (past.best + past.risen) / 2
            course = Course.RECOVERED if is_back else Course.RECOVERING
            found.insert(0, past._replace(course=course))
    return found


def _divergence_at_end(trend: Trend, loss: Series) -> Divergence | None:
    if len(trend.medians) < 2 * MIN_BINS:
        return None
    points, levels = trend
    scaled = relative(levels)
    lowest = int(scaled.argmin())
    above = scaled - scaled[lowest]
    rise = float(above[-MIN_BINS:].min())
    if not rise >= MIN_RISE:
        return None
    best, latest = float(levels[lowest]), float(levels[-1])
    gains = max(float(levels[0]), loss.first or 0.0) - best
    gains_lost = (latest - best) / gains if gains > 0 else math.inf
    noise = _noise_before(loss, int(points[lowest + 1]))
    onset = int(raised(above <= min(max(ONSET_RISE, noise), rise / 2))[-1]) + 1
    innocent = _innocent_rise(scaled, onset, int(points[onset]), noise)
    # The longer it has been up, the longer the low and the high that are compared.
    bins = max((len(above) - onset) // 4, MIN_BINS)
    steady_rise = above[-bins:].min() + held(-above[:onset], min(bins, onset)).max()
    if not (steady_rise >= innocent and gains_lost >= MIN_GAINS_LOST):
        return None
    is_recovering = _is_recovering(above[onset:], rise, noise)
    if is_recovering and (
        len(above) - onset < SLOW_RECOVERY_BINS or rise < above[onset:].max() / 2
    ):
        return None
    is_alarming = steady_rise >= ALARMING_MARGIN * innocent and gains_lost >= ALARMING_GAINS_LOST
    return Divergence(
        best_point=int(points[lowest]),
        point=int(points[onset]),
        last_point=int(points[-1]),
        best=best,
        risen=latest,
        gains_lost=gains_lost,
        is_alarming=is_alarming,
        course=Course.RECOVERING if is_recovering else Course.HIGH,
    )


def _innocent_rise(scaled: Floats, onset: int, past_points: int, noise: float) -> float:
    """How far this loss could rise with nothing wrong, to judge by its past."""
    # An earlier swing counts by the height that it held for half as long, so a spike is none.
    bins = max(min((len(scaled) - onset) // 2, onset // 4), 1)
    swing = float(_rises(scaled[:onset], bins).max())
    sigmas = max(WANDER_SIGMAS / math.sqrt(past_points), MIN_SIGMAS)
    has_fallen = scaled[0] - scaled[:onset].min() > max(swing, noise)
    is_early = past_points < MIN_PAST_POINTS or (onset < MIN_PAST_POINTS and not has_fallen)
    wander = WANDER_MOVES * usual_move(scaled[:onset][-NOISE_BINS:], MIN_BINS)
    return max(BEYOND_SWINGS * swing, sigmas * noise, wander, MIN_EARLY_RISE * is_early)


def _rises(scaled: Floats, bins: int = MIN_BINS) -> Floats:
    """From each bin on: how far above its best so far the loss stayed for so many bins."""
    return held(scaled - np.minimum.accumulate(scaled), bins)


def _noise_before(loss: Series, point: int) -> float:
    stop = max(point, MIN_BINS * SHORTEST_BIN_POINTS)
    values = loss.values[max(stop - NOISE_POINTS, 0) : stop]
    values = values[np.isfinite(values)]
    return scatter(relative(values)) if len(values) else 0.0


def _smoothed(trend: Trend, noise: float) -> Trend:
    """Bins joined to a power of two of records, so that they seldom change with the noise."""
    needed = min((noise / SMOOTHED_NOISE) ** 2, NOISE_POINTS)
    if not needed > 2 * SHORTEST_BIN_POINTS:
        return trend
    groups = trend.first_points >> int(math.log2(needed))
    starts = raised(differences(groups, -1) != 0)
    means = np.add.reduceat(trend.medians, starts) / np.diff(starts, append=len(groups))
    return Trend(trend.first_points[starts], means)


def _is_recovering(risen: Floats, rise: float, noise: float) -> bool:
    third = max(len(risen) // 3, 1)
    fall = median(risen[-2 * third : -third]) - median(risen[-third:])
    # While it may still be a spike, any fall beyond the noise is a reason to wait.
    is_brief = len(risen) < SLOW_RECOVERY_BINS
    return fall > RECOVERY_SHARE * rise or (is_brief and fall > max(2 * noise, CREEP_SHARE * rise))
