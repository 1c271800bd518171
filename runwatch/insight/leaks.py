"""Leaks: memory that keeps rising, as opposed to warm-up or a few jumps of the allocator."""

from typing import NamedTuple

import numpy as np

from runwatch.core.axes import Axis
from runwatch.core.column import Floats
from runwatch.core.series import Series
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
    laps_per_part = len(sizes) // PARTS
    while laps_per_part:
        laps = PARTS * laps_per_part
        if _keeps_rising(sizes[-laps:], steps[-laps:], _noise(usage, int(points[-1]))):
            first = max(len(sizes) - 2 * laps, 0)
            knee, slope = _knee(steps[first:], sizes[first:])
            if slope > 0:
                onset = first + knee
                return Leak(int(points[onset]), float(sizes[onset]), float(sizes[-1]), slope)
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


def _knee(steps: Floats, sizes: Floats) -> tuple[int, float]:
    """The lap at which a flat line best turns into a rising one, and the slope after it."""
    x, y = steps - steps[-1], sizes - sizes.mean()

    def from_each(values: Floats) -> Floats:
        return np.cumsum(values[::-1])[::-1]

    laps, sum_x = from_each(np.ones(len(x))), from_each(x)
    ramp = sum_x - laps * x
    variance = from_each(x * x) - 2 * x * sum_x + laps * x * x - ramp**2 / len(x)
    covariance = from_each(x * y) - x * from_each(y)
    fit = np.where(variance > 0, covariance / np.sqrt(variance), -np.inf)
    knee = int(fit[: 1 - PARTS].argmax())
    return knee, float(covariance[knee] / variance[knee])
