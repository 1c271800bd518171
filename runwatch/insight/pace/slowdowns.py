"""Slowdowns: the pace between delays fell by a tenth or more, and stayed there."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runwatch.core.arrays import Floats, differences, raised
from runwatch.insight.common.stats import (
    MEDIAN_GAP_SIGMAS,
    despiked,
    first_raised,
    median,
    row_medians,
)
from runwatch.insight.pace.delays import BLOCK_INTERVALS, separate_delays
from runwatch.insight.pace.intervals import Marks

# Below this, clusters jitter from one minute to the next for no reason worth reporting.
MIN_SLOWDOWN = 0.10
ONSET_SIGMAS = 3.0
# Of the mean over the whole slowdown. It is high because so many stretches are tried.
CERTAIN_SIGMAS = 6.0
MIN_BINS_BEFORE = 3
MIN_BINS = 4
# Half as many bins are enough to tell of a fall as deep as this.
DEEP_SLOWDOWN = 0.25
# A cool GPU and a warm cache can make the first minutes faster than the run will ever be.
SETTLING_SECONDS, SETTLING_DEPTH = 600.0, 0.2
# Once the later pace has held this many times as long, it is the run's own.
SETTLED_FACTOR = 10.0
RECENT_BINS = 64
SAMPLED_BINS = 15
# The bins of a noisy run, or of a coarse clock, are joined until this much noise is left.
JOINED_NOISE, MOST_BINS_JOINED = 0.03, 16


class Bins(NamedTuple):
    """Consecutive intervals taken together, with their delays left out."""

    first_intervals: NDArray[np.intp]
    steps: Floats
    seconds: Floats


@dataclass(frozen=True)
class Slowdown:
    """Paces are seconds per step. It covers the bins from `first_bin` up to `stop_bin`."""

    first_bin: int
    stop_bin: int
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

    @property
    def may_be_settling(self) -> bool:
        return self.seconds_before < SETTLING_SECONDS and self.depth < SETTLING_DEPTH


def find_slowdowns(bins: Bins, marks: Marks, resolution_seconds: float) -> list[Slowdown]:
    """Each stretch of bins that stayed slower than the run had been before it."""
    if np.count_nonzero(bins.steps) < MIN_BINS_BEFORE + MIN_BINS // 2:
        return []
    # However bins are joined, their pace lies between these. That of an untimed one is NaN.
    paces = bins.seconds / bins.steps
    if np.fmax.reduce(paces) < (1 + MIN_SLOWDOWN) * np.fmin.reduce(paces):
        return []
    noise = _noise(bins, resolution_seconds)
    quick = _slowdowns(bins, marks, resolution_seconds, noise)
    needed = min((median(noise[:RECENT_BINS]) / JOINED_NOISE) ** 2, MOST_BINS_JOINED)
    if not needed >= 2:
        return quick
    # A shallow one shows in a noisy run only over longer bins. The last takes what is left over.
    intervals = int(bins.first_intervals[1]) << int(math.log2(needed))
    starts = raised(differences(bins.first_intervals // intervals, -1) != 0)[:-1]
    joined = Bins(bins.first_intervals[starts], *(np.add.reduceat(c, starts) for c in bins[1:]))
    edges = [*starts.tolist(), len(bins.steps)]
    found = [
        replace(each, first_bin=edges[each.first_bin], stop_bin=edges[each.stop_bin])
        for each in _slowdowns(joined, marks, resolution_seconds)
    ]
    # A deep one need not wait for them.
    later = found[-1].stop_bin if found else 0
    return found + [each for each in quick if each.first_bin >= later]


def _slowdowns(
    bins: Bins, marks: Marks, resolution_seconds: float, noise: Floats | None = None
) -> list[Slowdown]:
    timed = raised(bins.steps > 0)
    if len(timed) < MIN_BINS_BEFORE + MIN_BINS // 2:
        return []
    paces = np.log(bins.seconds[timed] / bins.steps[timed])
    noise = _noise(bins, resolution_seconds) if noise is None else noise
    limits = np.maximum(_rise(MIN_SLOWDOWN), ONSET_SIGMAS * noise)
    steady = despiked(paces)
    if not steady.max() - steady.min() > limits.min():
        return []
    usual = _usual_before(paces)
    is_slow, slowdowns, stop = steady > usual + limits, [], MIN_BINS_BEFORE - 1
    while (start := first_raised(is_slow, stop + 1)) < len(paces):
        before, earliest = float(usual[start]), stop + 1
        is_back = steady < before + limits / 2
        stop = first_raised(is_back, start)
        while start > earliest and not is_back[start - 1]:
            start -= 1
        rise = median(paces[start:stop]) - before
        doubt = noise[start] * math.sqrt(1 / (stop - start) + 1 / min(start, SAMPLED_BINS))
        is_lasting = stop - start >= (MIN_BINS // 2 if rise >= _rise(DEEP_SLOWDOWN) else MIN_BINS)
        if is_lasting and rise >= max(CERTAIN_SIGMAS * doubt, _rise(MIN_SLOWDOWN)):
            stop_bin = int(timed[stop]) if stop < len(paces) else len(bins.steps)
            slowdowns.append(_measure(bins, marks, int(timed[start]), stop_bin, before))
    return [
        each
        for each in slowdowns
        if each.pace > each.pace_before > 0
        and not (each.may_be_settling and each.seconds > SETTLED_FACTOR * each.seconds_before)
    ]


def _rise(depth: float) -> float:
    """How far the logarithm of the pace rises when the rate falls by this share."""
    return -math.log(1 - depth)


def _noise(bins: Bins, resolution_seconds: float) -> Floats:
    """The deviation of each timed bin's pace, larger for the short bins of a run's start."""
    is_timed, lengths = bins.steps > 0, differences(bins.first_intervals)
    roots = np.sqrt(np.concatenate((lengths, lengths[-1:]))[is_timed])
    gaps = np.abs(differences(np.log(bins.seconds / bins.steps)[is_timed]))
    measured = median(gaps * roots[:-1]) / MEDIAN_GAP_SIGMAS / roots
    return np.asarray(np.maximum(measured, resolution_seconds / bins.seconds[is_timed] / 2))


def _usual_before(paces: Floats) -> Floats:
    """For each bin, the median of the run before it or of its recent past, whichever is faster."""
    one_bin = np.arange(len(paces))[:, None]
    shares = (np.arange(SAMPLED_BINS) + 0.5) / SAMPLED_BINS
    ever = (one_bin * shares).astype(np.intp)
    lately = (one_bin - np.minimum(one_bin, RECENT_BINS) * shares).astype(np.intp)
    return np.minimum(row_medians(paces[ever]), row_medians(paces[lately]))


def _measure(bins: Bins, marks: Marks, start: int, stop: int, log_pace_before: float) -> Slowdown:
    def pace_over(first: int, last: int) -> float:
        return float(bins.seconds[first:last].sum() / bins.steps[first:last].sum())

    pace_before, is_over = float(np.exp(log_pace_before)), stop < len(bins.steps)
    seconds = float(bins.seconds[start:stop].sum())
    lately = max(stop - max((stop - start) // 4, MIN_BINS), start + 1)
    first, last = bins.first_intervals[[start - 2, min(start + MIN_BINS, len(bins.steps) - 1)]]
    early_pace = pace_over(start, min(start + MIN_BINS, stop))
    step, row = _onset(marks, int(first), int(last), (pace_before + early_pace) / 2)
    end = int(bins.first_intervals[stop - 1])
    return Slowdown(
        first_bin=start,
        stop_bin=stop,
        step=step,
        row=row,
        last_row=int(marks.intervals(end, end + 1).mark_rows[-1]),
        pace_before=pace_before,
        pace=pace_over(start if is_over else lately, stop),
        seconds=seconds,
        lost_seconds=max(seconds - pace_before * float(bins.steps[start:stop].sum()), 0.0),
        seconds_before=float(bins.seconds[:start].sum()),
        is_over=is_over,
    )


def _onset(marks: Marks, first: int, last: int, halfway_pace: float) -> tuple[float, int]:
    """The step and row that end the interval which best parts the fast ones from the slow."""
    # Delays show only against the blocks around them.
    origin = max(first // BLOCK_INTERVALS - 2, 0) * BLOCK_INTERVALS
    spans = marks.intervals(origin, last + 3 * BLOCK_INTERVALS)
    timing = separate_delays(spans, is_start_of_run=origin == 0)
    # A delayed interval says nothing about the pace beneath it.
    excess = (spans.seconds - spans.steps * halfway_pace) * (timing.seconds == spans.seconds)
    slowness = excess[first - origin : last - origin]
    mark = first - origin + int(np.argmax(np.cumsum(slowness[::-1])[::-1])) + 1
    return float(spans.mark_steps[mark]), int(spans.mark_rows[mark])
