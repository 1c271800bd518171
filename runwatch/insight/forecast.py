"""The pace that a run's coming steps will have between delays, and how sure that is."""

import math
from typing import NamedTuple

import numpy as np

from runwatch.core.column import Floats
from runwatch.insight.pace import Pace
from runwatch.insight.stats import running_total, scatter

# The pace is the mean over each of these last shares of the run, averaged. Short ones follow
# drift, and long ones keep a passing wobble from deciding.
WINDOW_SHARES = np.array([1, 1 / 2, 1 / 4, 1 / 8])
# A window of fewer units of the clock would mostly show their rounding.
WINDOW_RESOLUTIONS = 200
MIN_WINDOW_LAPS = 4
# What came before a change of pace this large and this certain is no guide to what comes next.
MIN_SHIFT, SHIFT_SIGMAS = 0.05, 6.0
MOST_LAPS_READ = 1024


class Forecast(NamedTuple):
    seconds_per_step: float
    doubt: float  # a standard deviation, as a share of the pace
    steps_seen: float


def coming_pace(pace: Pace, resolution_seconds: float) -> Forecast | None:
    first = max(_start_of_level(pace), len(pace.laps.steps) - MOST_LAPS_READ)
    is_timed = pace.laps.steps[first:] > 0
    steps, seconds = pace.laps.steps[first:][is_timed], pace.laps.seconds[first:][is_timed]
    if not len(steps):
        return None
    noise = scatter(np.log(seconds / steps))
    # Totals over the last lap, the last two, and so on.
    steps_back, seconds_back = running_total(steps[::-1]), running_total(seconds[::-1])
    laps = _laps_since_shift(steps_back, seconds_back, noise)
    spans = np.maximum(WINDOW_SHARES * seconds_back[laps], WINDOW_RESOLUTIONS * resolution_seconds)
    windows = np.minimum(np.maximum(np.searchsorted(seconds_back, spans), MIN_WINDOW_LAPS), laps)
    paces = seconds_back[windows] / steps_back[windows]
    mean = float(paces.mean())
    doubt = math.hypot(
        float(np.ptp(paces) / mean) / 2,
        noise / math.sqrt(laps),
        float(resolution_seconds / seconds_back[laps]) / 2,
    )
    return Forecast(mean, doubt, float(steps_back[laps]))


def _start_of_level(pace: Pace) -> int:
    """The first lap that lies wholly after the latest slowdown began, or after it ended."""
    if not pace.slowdowns:
        return 0
    latest = pace.slowdowns[-1]
    return latest.stop_lap if latest.is_over else latest.first_lap + 1


def _laps_since_shift(steps_back: Floats, seconds_back: Floats, noise: float) -> int:
    """How many laps ago the pace last changed for good, either way; all of them if never."""
    laps = len(steps_back) - 1
    if laps < 3 * MIN_WINDOW_LAPS:
        return laps
    later = np.arange(MIN_WINDOW_LAPS + 1, laps)
    after = seconds_back[later] / steps_back[later]
    before = (seconds_back[laps] - seconds_back[later]) / (steps_back[laps] - steps_back[later])
    shifts = np.abs(np.log(after / before))
    evidence = shifts / np.sqrt(1 / later + 1 / (laps - later))
    best = int(evidence.argmax())
    is_shift = shifts[best] >= MIN_SHIFT and evidence[best] >= SHIFT_SIGMAS * noise
    return int(later[best]) if is_shift else laps
