"""A metric's course in a few levels, from a sample that costs the same at any length."""

import math
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.core.series import Positions, Series
from runwatch.insight.common.stats import median, row_medians, scatter

MOST_POINTS_READ = 1024
PARTS = 24
LATEST_POINTS = 5
# The median of n normal draws is this much less sure than their mean.
_MEDIAN_DOUBT = 1.25


class Outline(NamedTuple):
    """Medians of equal parts, the last of which ends with the series. Only finite values count."""

    points: Positions  # at which each part begins
    levels: Floats
    noise: float  # the deviation of one level


def outline(series: Series, parts: int = PARTS, start: int = 0) -> Outline:
    """It has `parts` levels or a few more, or one for each point of a shorter series."""
    if len(series) - start > MOST_POINTS_READ:
        points = np.linspace(start, len(series) - 1, MOST_POINTS_READ).astype(np.intp)
    else:
        points = np.arange(start, len(series))
    points = points[np.isfinite(series.values[points])]
    values, size = series.values[points], max(len(points) // parts, 1)
    spare = len(values) % size
    noise = scatter(values) * (_MEDIAN_DOUBT / math.sqrt(size) if size > 1 else 1)
    return Outline(points[spare::size], row_medians(values[spare:].reshape(-1, size)), noise)


def latest(series: Series) -> float:
    """The present level, unmoved by one or two odd records."""
    values = series.values[-LATEST_POINTS:]
    return median(values[np.isfinite(values)])


def fall_since(series: Series, step: float) -> float:
    """By what share it has fallen since a step; 0 where its noise could explain that."""
    _, levels, noise = outline(series, 8, max(series.index_of(step) - 1, 0))
    fall = float(levels[0] - levels[-1]) if len(levels) else 0.0
    return fall / abs(float(levels[0])) if fall > 2 * noise and levels[0] else 0.0
