"""The long trend of a metric, as one median for each lap of records."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runwatch.core.column import Floats
from runwatch.core.series import Series
from runwatch.insight.chapters import Chapter
from runwatch.insight.stats import row_medians

SHORTEST_LAP_POINTS = 4
MOST_SAMPLED_POINTS = 32


class Trend(NamedTuple):
    """Complete laps only, and only those whose median is finite."""

    first_points: NDArray[np.intp]
    medians: Floats

    def extended(self, series: Series, chapter: Chapter) -> "Trend":
        points = chapter.lap_points(SHORTEST_LAP_POINTS)
        firsts = np.arange(chapter.start, chapter.stop - points + 1, points)
        laps = series.values[chapter.start : chapter.start + len(firsts) * points]
        # An odd stride does not fall into step with a cycle of batches.
        stride = (points // MOST_SAMPLED_POINTS) | 1
        medians = row_medians(laps.reshape(len(firsts), points)[:, ::stride])
        is_known = np.isfinite(medians)
        return Trend(
            np.concatenate((self.first_points, firsts[is_known])),
            np.concatenate((self.medians, medians[is_known])),
        )


NO_TREND = Trend(np.empty(0, np.intp), np.empty(0))
