"""The long trend of a metric, as one median for each lap of records."""

from typing import NamedTuple

import numpy as np

from runwatch.core.column import Floats
from runwatch.core.series import Positions, Series
from runwatch.insight.chapters import Chapter, Fold
from runwatch.insight.stats import row_medians

SHORTEST_LAP_POINTS = 4
MOST_SAMPLED_POINTS = 32
# A log with one record per epoch may never hold enough for laps, so each record is one.
MIN_LAPPED_POINTS = 32


class Trend(NamedTuple):
    """Complete laps only, and only those whose median is finite."""

    first_points: Positions
    medians: Floats


class TrendFollower:
    """For one series, for as long as it only grows."""

    def __init__(self) -> None:
        self._fold = Fold(Trend(np.empty(0, np.intp), np.empty(0)))

    def follow(self, series: Series) -> Trend:
        if len(series) < MIN_LAPPED_POINTS:
            points = np.flatnonzero(np.isfinite(series.values))
            return Trend(points, series.values[points])
        return self._fold.over(len(series), lambda known, part: _extended(known, series, part))


def _extended(known: Trend, series: Series, chapter: Chapter) -> Trend:
    points = chapter.lap_points(SHORTEST_LAP_POINTS)
    firsts = np.arange(chapter.start, chapter.stop - points + 1, points)
    laps = series.values[chapter.start : chapter.start + len(firsts) * points]
    # An odd stride does not fall into step with a cycle of batches.
    stride = (points // MOST_SAMPLED_POINTS) | 1
    medians = row_medians(laps.reshape(len(firsts), points)[:, ::stride])
    is_known = np.isfinite(medians)
    return Trend(
        np.concatenate((known.first_points, firsts[is_known])),
        np.concatenate((known.medians, medians[is_known])),
    )
