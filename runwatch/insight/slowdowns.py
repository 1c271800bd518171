"""Slowdowns: the pace between delays fell by a tenth or more, and stayed there."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runwatch.core.column import Floats
from runwatch.insight.stats import MEDIAN_GAP_SIGMAS, despiked, first_raised, median, row_medians
from runwatch.insight.ticks import Ticks

# Below this, clusters jitter from one minute to the next for no reason worth reporting.
MIN_SLOWDOWN = 0.10
ONSET_SIGMAS = 3.0
# Of the mean over the whole slowdown. It is high because so many stretches are tried.
CERTAIN_SIGMAS = 6.0
MIN_LAPS_BEFORE = 3
MIN_LAPS = 4
# Half as many laps are enough to tell of a fall as deep as this.
DEEP_SLOWDOWN = 0.25
RECENT_LAPS = 64
SAMPLED_LAPS = 15
# A slow interval may hold a pause, so a fast one says more about where a slowdown began.
FAST_WEIGHT = 2.5


class Laps(NamedTuple):
    """Consecutive intervals taken together, with their delays left out."""

    first_intervals: NDArray[np.intp]
    steps: Floats
    seconds: Floats


@dataclass(frozen=True)
class Slowdown:
    """Paces are seconds per step. It covers the laps from `first_lap` up to `stop_lap`."""

    first_lap: int
    stop_lap: int
    step: float
    row: int
    last_row: int
    pace_before: float
    pace: float  # over all of it or, while it lasts, of late
    seconds: float
    lost_seconds: float
    seconds_before: float  # how long the run had trained when it began
    is_over: bool

    @property
    def depth(self) -> float:
        return 1 - self.pace_before / self.pace


def find_slowdowns(laps: Laps, ticks: Ticks, resolution_seconds: float) -> list[Slowdown]:
    """Each stretch of laps that stayed slower than the run had been before it."""
    timed = np.flatnonzero(laps.steps > 0)
    if len(timed) < MIN_LAPS_BEFORE + MIN_LAPS // 2:
        return []
    paces = np.log(laps.seconds[timed] / laps.steps[timed])
    noise = np.maximum(_noise(laps, timed, paces), resolution_seconds / laps.seconds[timed] / 2)
    limits = np.maximum(_rise(MIN_SLOWDOWN), ONSET_SIGMAS * noise)
    steady = despiked(paces)
    if not steady.max() - steady.min() > limits.min():
        return []
    usual = _usual_before(paces)
    is_slow, slowdowns, stop = steady > usual + limits, [], MIN_LAPS_BEFORE - 1
    while (start := first_raised(is_slow, stop + 1)) < len(paces):
        before, earliest = float(usual[start]), stop + 1
        is_back = steady < before + limits / 2
        stop = first_raised(is_back, start)
        while start > earliest and not is_back[start - 1]:
            start -= 1
        rise = median(paces[start:stop]) - before
        doubt = noise[start] * math.sqrt(1 / (stop - start) + 1 / min(start, SAMPLED_LAPS))
        is_lasting = stop - start >= (MIN_LAPS // 2 if rise >= _rise(DEEP_SLOWDOWN) else MIN_LAPS)
        if is_lasting and rise >= max(CERTAIN_SIGMAS * doubt, _rise(MIN_SLOWDOWN)):
            stop_lap = int(timed[stop]) if stop < len(paces) else len(laps.steps)
            slowdowns.append(_measure(laps, ticks, int(timed[start]), stop_lap, before))
    return [slowdown for slowdown in slowdowns if slowdown.pace > slowdown.pace_before > 0]


def _rise(depth: float) -> float:
    """How far the logarithm of the pace rises when the rate falls by this share."""
    return -math.log(1 - depth)


def _noise(laps: Laps, timed: NDArray[np.intp], paces: Floats) -> Floats:
    """The deviation of each lap's pace, which is larger for the short laps of a run's start."""
    lengths = np.diff(laps.first_intervals)
    roots = np.sqrt(np.append(lengths, lengths[-1])[timed])
    return np.asarray(median(np.abs(np.diff(paces)) * roots[:-1]) / MEDIAN_GAP_SIGMAS / roots)


def _usual_before(paces: Floats) -> Floats:
    """For each lap, the median of the run before it or of its recent past, whichever is faster."""
    lap = np.arange(len(paces))[:, None]
    shares = (np.arange(SAMPLED_LAPS) + 0.5) / SAMPLED_LAPS
    ever = (lap * shares).astype(np.intp)
    lately = (lap - np.minimum(lap, RECENT_LAPS) * shares).astype(np.intp)
    return np.minimum(row_medians(paces[ever]), row_medians(paces[lately]))


def _measure(laps: Laps, ticks: Ticks, start: int, stop: int, log_pace_before: float) -> Slowdown:
    def pace_over(first: int, last: int) -> float:
        return float(laps.seconds[first:last].sum() / laps.steps[first:last].sum())

    pace_before, is_over = float(np.exp(log_pace_before)), stop < len(laps.steps)
    seconds = float(laps.seconds[start:stop].sum())
    lately = max(stop - max((stop - start) // 4, MIN_LAPS), start + 1)
    # It began at the interval that best parts the fast ones from the slow ones.
    first, last = laps.first_intervals[[start - 2, min(start + MIN_LAPS, len(laps.steps) - 1)]]
    spans = ticks.intervals(int(first), int(last))
    early_pace = pace_over(start, min(start + 2 * MIN_LAPS, stop))
    halfway = (pace_before + early_pace) / 2
    slowness = np.clip(spans.seconds / spans.steps, pace_before, early_pace) - halfway
    evidence = np.where(spans.is_broken, 0.0, np.minimum(slowness, FAST_WEIGHT * slowness))
    onset = int(np.argmax(np.cumsum(evidence[::-1])[::-1]))
    end = int(laps.first_intervals[stop - 1])
    return Slowdown(
        first_lap=start,
        stop_lap=stop,
        step=float(spans.tick_steps[onset + 1]),
        row=int(spans.tick_rows[onset + 1]),
        last_row=int(ticks.intervals(end, end + 1).tick_rows[-1]),
        pace_before=pace_before,
        pace=pace_over(start if is_over else lately, stop),
        seconds=seconds,
        lost_seconds=max(seconds - pace_before * float(laps.steps[start:stop].sum()), 0.0),
        seconds_before=float(laps.seconds[:start].sum()),
        is_over=is_over,
    )
