"""The pace that a run's coming steps will have between delays, and how sure that is."""

import math
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Floats, differences, has_any
from runwatch.insight.common.stats import running_total, scatter
from runwatch.insight.pace.pace import Pace

# The pace is the mean over each of these last shares of the run, averaged. Short ones follow
# drift, and long ones keep a passing wobble from deciding.
WINDOW_SHARES = np.array([1, 1 / 2, 1 / 4, 1 / 8])
# A window of fewer units of the clock would mostly show their rounding.
WINDOW_RESOLUTIONS = 200
MIN_WINDOW_BINS = 4
# What came before a change of pace this large and this certain is no guide to what comes next.
MIN_SHIFT, SHIFT_SIGMAS = 0.05, 6.0
MOST_BINS_READ = 1024
# A run slows steadily if each of this many parts is slower than the last, by this share of an even
# rise at least, and by so much in all.
STEADY_PARTS, LEAST_PART_SHARE, LEAST_STEADY_RISE = 5, 0.5, 0.15
# That is projected for at most this many times the steps seen.
STEADY_REACH = 2.0


class Forecast(NamedTuple):
    seconds_per_step: float
    doubt: float  # a standard deviation, as a share of the pace
    steps_seen: float


def coming_pace(pace: Pace, resolution_seconds: float, steps_left: float) -> Forecast | None:
    return _slowing_pace(pace, steps_left) or _level_pace(pace, resolution_seconds)


def has_a_pace(pace: Pace) -> bool:
    """Whether any bin that a forecast would rest on was timed."""
    return has_any(pace.bins.steps[_first_bin_read(pace) :] > 0)


def _slowing_pace(pace: Pace, steps_left: float) -> Forecast | None:
    """As when each step appends to a list, or sequences grow longer."""
    if len(pace.bins.steps) < STEADY_PARTS * MIN_WINDOW_BINS:
        return None
    totals = running_total(pace.bins.steps), running_total(pace.bins.seconds)
    edges = totals[0].searchsorted(np.linspace(0, totals[0][-1], STEADY_PARTS + 1))
    steps, seconds = (differences(total[edges.clip(max=len(total) - 1)]) for total in totals)
    paces, seen = seconds / steps, float(steps.sum())
    rise = float(paces[-1] - paces[0])
    is_even = differences(paces).min() >= LEAST_PART_SHARE * rise / (STEADY_PARTS - 1)
    if not (is_even and rise >= LEAST_STEADY_RISE * paces[0] and steps_left):
        return None
    slope = rise / (seen - float(steps[0] + steps[-1]) / 2)
    now = float(paces[-1]) + slope * float(steps[-1]) / 2
    reach = min(steps_left, STEADY_REACH * seen)
    added = slope * reach * (1 - reach / steps_left / 2)
    return Forecast(now + added, added / (now + added) / 2, seen)


def _level_pace(pace: Pace, resolution_seconds: float) -> Forecast | None:
    first = _first_bin_read(pace)
    is_timed = pace.bins.steps[first:] > 0
    steps, seconds = pace.bins.steps[first:][is_timed], pace.bins.seconds[first:][is_timed]
    if not len(steps):
        return None
    noise = scatter(np.log(seconds / steps))
    # Totals over the last bin, the last two, and so on.
    steps_back, seconds_back = running_total(steps[::-1]), running_total(seconds[::-1])
    bins = _bins_since_shift(steps_back, seconds_back, noise)
    spans = np.maximum(WINDOW_SHARES * seconds_back[bins], WINDOW_RESOLUTIONS * resolution_seconds)
    windows = np.minimum(np.maximum(seconds_back.searchsorted(spans), MIN_WINDOW_BINS), bins)
    paces = seconds_back[windows] / steps_back[windows]
    mean = float(paces.mean())
    doubt = math.hypot(
        float(np.ptp(paces) / mean) / 2,
        noise / math.sqrt(bins),
        float(resolution_seconds / seconds_back[bins]) / 2,
    )
    return Forecast(mean, doubt, float(steps_back[bins]))


def _first_bin_read(pace: Pace) -> int:
    return max(_start_of_level(pace), len(pace.bins.steps) - MOST_BINS_READ)


def _start_of_level(pace: Pace) -> int:
    """The first bin that lies wholly after the latest slowdown began, or after it ended."""
    if not pace.slowdowns:
        return 0
    latest = pace.slowdowns[-1]
    return latest.stop_bin if latest.is_over else latest.first_bin + 1


def _bins_since_shift(steps_back: Floats, seconds_back: Floats, noise: float) -> int:
    """How many bins ago the pace last changed for good, either way; all of them if never."""
    bins = len(steps_back) - 1
    if bins < 3 * MIN_WINDOW_BINS:
        return bins
    later = np.arange(MIN_WINDOW_BINS + 1, bins)
    after = seconds_back[later] / steps_back[later]
    before = (seconds_back[bins] - seconds_back[later]) / (steps_back[bins] - steps_back[later])
    shifts = np.abs(np.log(after / before))
    evidence = shifts / np.sqrt(1 / later + 1 / (bins - later))
    best = int(evidence.argmax())
    is_shift = shifts[best] >= MIN_SHIFT and evidence[best] >= SHIFT_SIGMAS * noise
    return int(later[best]) if is_shift else bins
