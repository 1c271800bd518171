"""Leaks: memory that keeps rising, as opposed to warm-up or a few jumps of the allocator."""

from typing import NamedTuple

import numpy as np

from runwatch.core.axes import Axis
from runwatch.core.column import Floats
from runwatch.core.series import Positions, Series
from runwatch.insight.stats import row_medians, scatter
from runwatch.insight.trend import Trend

# A leak rises from each of this many equal parts of a stretch to the next; a few jumps cannot.
PARTS = 6
WARM_UP_LAPS = 2
# Each part must bring this share of an even rise.
MIN_PART_SHARE = 0.25
# Warm-up and a running maximum level off: their later rise is under this share of the earlier.
MIN_LATE_SHARE = 0.6
MIN_GROWTH = 0.02
GROWTH_SIGMAS = 6.0
NOISE_POINTS = 256
WINDOW_FACTOR = 1.3
# An allocator can make a handful of jumps at even distances by chance.
MIN_RISES = 8
# The leak began after the last lull that is this many times as long as any of its later ones.
LULL_FACTOR = 3


class Leak(NamedTuple):
    """Sizes are in the log's unit."""

    point: int
    start_size: float
    latest_size: float
    growth_per_step: float


def find_leak(trend: Trend, usage: Series) -> Leak | None:
    """The longest stretch up to now over which memory rose throughout."""
    sizes = trend.medians[WARM_UP_LAPS:]
    if len(sizes) < PARTS or not sizes[-1] > (1 + MIN_GROWTH) * sizes.min() > 0:
        return None
    points = trend.first_points[WARM_UP_LAPS:]
    steps = usage.x(Axis.STEP, points)
    noise = _noise(usage, int(points[-1]))
    # The laps after which memory never again was as low.
    rises = np.flatnonzero(sizes[:-1] < np.minimum.accumulate(sizes[::-1])[::-1][1:])
    laps_per_part = len(sizes) // PARTS
    while laps_per_part:
        first = len(sizes) - PARTS * laps_per_part
        has_many_rises = np.count_nonzero(rises >= first) >= min(MIN_RISES, len(sizes) - first - 2)
        if has_many_rises and _keeps_rising(sizes[first:], steps[first:], noise):
            onset = _onset(rises, first, len(sizes))
            slope = _slope(steps[onset:], sizes[onset:])
            return Leak(int(points[onset + 1]), float(sizes[onset]), float(sizes[-1]), slope)
        laps_per_part = int(laps_per_part / WINDOW_FACTOR)
    return None


def _noise(usage: Series, point: int) -> float:
    """From changes of slope, so that the leak itself does not count as noise."""
    values = usage.values[max(point - NOISE_POINTS, 0) : point]
    return scatter(np.diff(values[np.isfinite(values)])) / 3**0.5


def _keeps_rising(sizes: Floats, steps: Floats, noise: float) -> bool:
    levels = row_medians(sizes.reshape(PARTS, -1))
    growth = float(levels[-1] - levels[0])
    if not growth >= max(MIN_GROWTH * levels[0], GROWTH_SIGMAS * noise):
        return False
    places = row_medians(steps.reshape(PARTS, -1))
    slopes = np.diff(levels) / np.diff(places)
    even = growth / (places[-1] - places[0])
    is_levelling_off = slopes[-2:].sum() < MIN_LATE_SHARE * slopes[:2].sum()
    return bool(slopes.min() >= MIN_PART_SHARE * even and not is_levelling_off)


def _onset(rises: Positions, first: int, laps: int) -> int:
    """The last lap before a leak that is known to cover the laps from about `first` on."""
    lulls = np.diff(rises, append=laps - 1)
    later = lulls[rises + lulls > (first + laps) // 2]
    long_lulls = np.flatnonzero(lulls > LULL_FACTOR * later.max())
    return int(rises[long_lulls[-1] + 1 if len(long_lulls) else 0])


def _slope(steps: Floats, sizes: Floats) -> float:
    centred = steps - steps.mean()
    return float(centred @ sizes / (centred @ centred))
