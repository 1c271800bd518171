"""The planned length of a run, from the time left that its log prints."""

from bisect import bisect_left

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.core.axes import Axis
from runwatch.core.history import Clock, History
from runwatch.insight.common.stats import median, quantile, roundest

SAMPLED_POINTS = 32
MIN_POINTS = 6
# The totals that the records imply must agree to this share...
AGREEMENT = 0.01
# ...and to this share of the steps between those records, or they would agree whatever it was.
AGREEMENT_OF_SPAN = 0.05
MIN_RESOLUTIONS = 100
# The log's own clock starts at another moment, which shifts every end by about this share.
MIN_DOUBT = 0.002


@np.errstate(all="ignore")
def total_from_logged_eta(history: History) -> float | None:
    """The end that the later half of the records agree on.

    Each gives one as its step plus its time left at the run's mean pace. A log that reckons in
    another way, or wrongly after a resume, gives ends that drift, and so no total.
    """
    logged, clock = history.logged_eta, history.clock
    if logged is None or clock is None or min(len(logged.series), len(clock.seconds)) < 2:
        return None
    series = logged.series
    stride = len(series) // (2 * SAMPLED_POINTS) + 1
    later = slice(len(series) // 2, None, stride)
    steps, seconds_left = series.x(Axis.STEP, later), series.values[later] * logged.scale
    ends = steps + seconds_left * _mean_rates(clock, steps)
    if len(ends) < MIN_POINTS or not np.isfinite(ends).all():
        return None
    end, spread = median(ends), quantile(ends, 0.9) - quantile(ends, 0.1)
    allowed = min(AGREEMENT * end, AGREEMENT_OF_SPAN * (steps[-1] - steps[0]))
    if not (spread <= allowed and end >= series.x_at(-1)):
        return None
    return max(roundest(end, max(spread, MIN_DOUBT * end)), series.x_at(-1))


def _mean_rates(clock: Clock, steps: Floats) -> Floats:
    """Steps per second since the launch, at each of these steps; NaN until that can be timed."""
    series = clock.seconds
    launch = min(bisect_left(series.rows, max(clock.breaks, default=0)), len(series) - 1)
    points = np.minimum(series.indices_of(steps), len(series) - 1)
    seconds = series.values[points] - series.values[launch]
    rates = (series.x(Axis.STEP, points) - series.x_at(launch)) / seconds
    return np.where(seconds >= MIN_RESOLUTIONS * clock.resolution_seconds, rates, np.nan)
