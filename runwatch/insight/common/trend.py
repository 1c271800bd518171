"""The long trend of a metric, as one median for each bin of records."""

from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Floats, raised
from runwatch.core.series import Positions, Series
from runwatch.insight.common.segments import Accumulator, Segment
from runwatch.insight.common.stats import row_medians

SHORTEST_BIN_POINTS = 4
MOST_SAMPLED_POINTS = 32
# A log with one record per epoch may never hold enough for bins, so each record is one.
MIN_BINNED_POINTS = 32


class Trend(NamedTuple):
    """Complete bins only, and only those whose median is finite."""

    first_points: Positions
    medians: Floats


class TrendFollower:
    """For one series, for as long as it only grows."""

    def __init__(self) -> None:
        self._accumulator = Accumulator(Trend(np.empty(0, np.intp), np.empty(0)))

    def follow(self, series: Series) -> Trend:
        if len(series) < MIN_BINNED_POINTS:
            points = raised(np.isfinite(series.values))
            return Trend(points, series.values[points])
        return self._accumulator.over(
            len(series), lambda known, part: _extended(known, series, part)
        )


def _extended(known: Trend, series: Series, segment: Segment) -> Trend:
    points = segment.bin_points(SHORTEST_BIN_POINTS)
    firsts = np.arange(segment.start, segment.stop - points + 1, points)
    bins = series.values[segment.start : segment.start + len(firsts) * points]
    # An odd stride does not fall into step with a cycle of batches.
    stride = (points // MOST_SAMPLED_POINTS) | 1
    medians = row_medians(bins.reshape(len(firsts), points)[:, ::stride])
    is_known = np.isfinite(medians)
    return Trend(
        np.concatenate((known.first_points, firsts[is_known])),
        np.concatenate((known.medians, medians[is_known])),
    )
