"""Divergence: the loss has risen well above its best, and is not coming back."""

from typing import NamedTuple

import numpy as np

from runwatch.core.column import Floats
from runwatch.core.series import Series
from runwatch.insight.spikes import relative
from runwatch.insight.stats import despiked, median, scatter
from runwatch.insight.trend import Trend

# It takes this many laps up high to tell it from a spike.
MIN_LAPS = 3
# About a fifth. A change of data or of schedule moves a healthy loss by less.
MIN_RISE = 0.18
# In deviations of single records: a naturally noisy loss also wanders.
RISE_SIGMAS = 4.0
NOISE_POINTS = 256
# A loss near zero doubles for no reason, so it must give back this share of what it had gained.
MIN_GAINS_LOST = 0.05
# A loss that has risen and come back before must rise this many times as far...
BEYOND_SWINGS = 2.0
# ...unless it has given back this share of its gains.
MOST_GAINS_LOST = 0.75
# It is recovering if the last third of the rise lies this share below the third before.
RECOVERY_SHARE = 0.1
# A recovery that has not come half way after this many laps is no longer that of a spike.
SLOW_RECOVERY_LAPS = 16
ONSET_RISE = 0.05


class Divergence(NamedTuple):
    point: int
    best: float
    latest: float
    gains_lost: float  # 1 when the loss is back where it started
    is_recovering: bool


def find_divergence(trend: Trend, loss: Series) -> Divergence | None:
    if len(trend.medians) < 2 * MIN_LAPS:
        return None
    levels = despiked(trend.medians)
    scaled = relative(levels)
    lowest = int(scaled.argmin())
    rise = float(scaled[-MIN_LAPS:].min() - scaled[lowest])
    if not rise >= MIN_RISE:
        return None
    best, latest = float(levels[lowest]), float(levels[-1])
    gains = max(float(levels[0]), float(loss.first or 0.0)) - best
    gains_lost = (latest - best) / gains if gains > 0 else np.inf
    noise = _noise_before(loss, int(trend.first_points[lowest + 1]))
    if rise < RISE_SIGMAS * noise or gains_lost < MIN_GAINS_LOST:
        return None
    is_low = scaled <= scaled[lowest] + min(max(ONSET_RISE, noise), rise / 2)
    onset = int(np.flatnonzero(is_low)[-1]) + 1
    swing = float((scaled[:onset] - np.minimum.accumulate(scaled[:onset])).max())
    if rise < BEYOND_SWINGS * swing and not (gains > 0 and gains_lost >= MOST_GAINS_LOST):
        return None
    risen = scaled[onset:] - scaled[lowest]
    is_recovering = _is_recovering(risen, rise)
    if is_recovering and (len(risen) < SLOW_RECOVERY_LAPS or rise < risen.max() / 2):
        return None
    return Divergence(int(trend.first_points[onset]), best, latest, gains_lost, is_recovering)


def _noise_before(loss: Series, point: int) -> float:
    stop = max(point, 4 * MIN_LAPS)
    values = loss.values[max(stop - NOISE_POINTS, 0) : stop]
    values = values[np.isfinite(values)]
    return scatter(relative(values)) if len(values) else 0.0


def _is_recovering(risen: Floats, rise: float) -> bool:
    third = max(len(risen) // 3, 1)
    return median(risen[-third:]) < median(risen[-2 * third : -third]) - RECOVERY_SHARE * rise
