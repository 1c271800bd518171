"""Leaks: memory that keeps rising, as opposed to warm-up or a few jumps of the allocator."""

from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Floats, differences, raised
from runwatch.core.axes import Axis
from runwatch.core.series import Series
from runwatch.insight.common.stats import despiked, first_raised, row_medians, scatter
from runwatch.insight.common.trend import Trend

# A leak rises from each of this many equal parts of a stretch to the next; a few jumps cannot.
PARTS = 6
WARM_UP_POINTS = 8
# Each part must bring this share of an even rise.
MIN_PART_SHARE = 0.25
# Warm-up and a running maximum level off: their later rise is under this share of the earlier.
MIN_LATE_SHARE = 0.7
MIN_GROWTH = 0.02
# In deviations of single records over the root of a part's bins, and at least the minimum.
GROWTH_SIGMAS, MIN_SIGMAS = 6.0, 3.0
NOISE_POINTS = 256
WINDOW_FACTOR = 1.3
# An allocator can make a handful of jumps at even distances by chance.
MIN_RISES = 8
# The leak began after the last lull that is this many times as long as any of its later ones.
LULL_FACTOR = 2


class Leak(NamedTuple):
    """Sizes are in the log's unit. The rise has been even over the last `even_steps`."""

    point: int
    start_size: float
    latest_size: float
    growth_per_step: float
    even_steps: float


def find_leak(trend: Trend, usage: Series, launch_point: int) -> Leak | None:
    """The longest stretch up to now over which memory rose throughout, to a new height."""
    warm = int(trend.first_points.searchsorted(launch_point + WARM_UP_POINTS))
    points, sizes = trend.first_points[warm:], trend.medians[warm:]
    if len(sizes) < PARTS or not sizes[-1] > (1 + MIN_GROWTH) * sizes.min() > 0:
        return None
    steps = usage.x(Axis.STEP, points)
    noise = _noise(usage, int(points[-1]))
    # The bins after which memory never again was as low.
    rises = raised(sizes[:-1] < np.minimum.accumulate(sizes[::-1])[::-1][1:])
    bins_per_part = len(sizes) // PARTS
    while bins_per_part:
        first = len(sizes) - PARTS * bins_per_part
        has_many_rises = np.count_nonzero(rises >= first) >= min(MIN_RISES, len(sizes) - first - 2)
        if has_many_rises and _keeps_rising(sizes[first:], steps[first:], noise):
            break
        bins_per_part = int(bins_per_part / WINDOW_FACTOR)
    else:
        return None
    # Memory that is freed now and then climbs to where it has been before.
    if first and not sizes[-bins_per_part:].max() > despiked(sizes[:first]).max() * (
        1 + MIN_GROWTH
    ):
        return None
    # The later half gives the rate, in case the leak speeds up.
    middle = (first + len(sizes)) // 2
    slope = _slope(steps[middle:], sizes[middle:])
    onset = _onset(sizes, steps, middle, _slope(steps[first:], sizes[first:]))
    even_steps = float(steps[-1] - steps[max(first, onset)])
    return Leak(int(points[onset + 1]), float(sizes[onset]), float(sizes[-1]), slope, even_steps)


def _noise(usage: Series, point: int) -> float:
    """From changes of slope, so that the leak itself does not count as noise."""
    values = usage.values[max(point - NOISE_POINTS, 0) : point]
    return scatter(differences(values[np.isfinite(values)])) / 3**0.5


def _keeps_rising(sizes: Floats, steps: Floats, noise: float) -> bool:
    levels = row_medians(sizes.reshape(PARTS, -1))
    growth = float(levels[-1] - levels[0])
    sigmas = max(GROWTH_SIGMAS / (len(sizes) / PARTS) ** 0.5, MIN_SIGMAS)
    if not growth >= max(MIN_GROWTH * levels[0], sigmas * noise):
        return False
    places = row_medians(steps.reshape(PARTS, -1))
    slopes = differences(levels) / differences(places)
    even = growth / (places[-1] - places[0])
    is_levelling_off = slopes[-2:].sum() < MIN_LATE_SHARE * slopes[:2].sum()
    return bool(slopes.min() >= MIN_PART_SHARE * even and not is_levelling_off)


def _onset(sizes: Floats, steps: Floats, middle: int, slope: float) -> int:
    """The last bin before a leak that is known to cover the bins from `middle` on."""
    # Seen backwards, this falls for as long as memory rose at half the leak's rate or more.
    back = (sizes - slope / 2 * steps)[::-1]
    lulls, known = back - np.minimum.accumulate(back), len(sizes) - middle
    allowed = LULL_FACTOR * max(lulls[:known].max(), slope * (steps[-1] - steps[-2]))
    return min(len(sizes) - 1 - int(back[: first_raised(lulls > allowed, known)].argmin()), middle)


def _slope(steps: Floats, sizes: Floats) -> float:
    centred = steps - steps.mean()
    return float(centred @ sizes / (centred @ centred))
