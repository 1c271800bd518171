"""Slowdowns: the pace between delays fell by a tenth or more, and stayed there."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runwatch.core.column import Floats
from runwatch.insight.delays import BLOCK_INTERVALS, separate_delays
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
# A cool GPU and a warm cache can make the first minutes faster than the run will ever be.
SETTLING_SECONDS, SETTLING_DEPTH = 600.0, 0.2
# Once the later pace has held this many times as long, it is the run's own.
SETTLED_FACTOR = 10.0
RECENT_LAPS = 64
SAMPLED_LAPS = 15
# The laps of a noisy run, or of a coarse clock, are joined until this much noise is left.
JOINED_NOISE, MOST_LAPS_JOINED = 0.03, 16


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

    @property
    def may_be_settling(self) -> bool:
        return self.seconds_before < SETTLING_SECONDS and self.depth < SETTLING_DEPTH


def find_slowdowns(laps: Laps, ticks: Ticks, resolution_seconds: float) -> list[Slowdown]:
    """Each stretch of laps that stayed slower than the run had been before it."""
    if np.count_nonzero(laps.steps) < MIN_LAPS_BEFORE + MIN_LAPS // 2:
        return []
    noise = median(_noise(laps, resolution_seconds)[:RECENT_LAPS])
    needed = min((noise / JOINED_NOISE) ** 2, MOST_LAPS_JOINED)
    if not needed >= 2:
        return _slowdowns(laps, ticks, resolution_seconds)
    # A shallow one shows in a noisy run only over longer laps. The last takes what is left over.
    intervals = int(laps.first_intervals[1]) << int(math.log2(needed))
    starts = np.flatnonzero(np.diff(laps.first_intervals // intervals, prepend=-1))[:-1]
    joined = Laps(laps.first_intervals[starts], *(np.add.reduceat(c, starts) for c in laps[1:]))
    edges = [*starts.tolist(), len(laps.steps)]
    found = [
        replace(each, first_lap=edges[each.first_lap], stop_lap=edges[each.stop_lap])
        for each in _slowdowns(joined, ticks, resolution_seconds)
    ]
    # A deep one need not wait for them.
    later = found[-1].stop_lap if found else 0
    quick = _slowdowns(laps, ticks, resolution_seconds)
    return found + [each for each in quick if each.first_lap >= later]


def _slowdowns(laps: Laps, ticks: Ticks, resolution_seconds: float) -> list[Slowdown]:
    timed = np.flatnonzero(laps.steps > 0)
    if len(timed) < MIN_LAPS_BEFORE + MIN_LAPS // 2:
        return []
    paces = np.log(laps.seconds[timed] / laps.steps[timed])
    noise = _noise(laps, resolution_seconds)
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
    return [
        each
        for each in slowdowns
        if each.pace > each.pace_before > 0
        and not (each.may_be_settling and each.seconds > SETTLED_FACTOR * each.seconds_before)
    ]


def _rise(depth: float) -> float:
    """How far the logarithm of the pace rises when the rate falls by this share."""
    return -math.log(1 - depth)


def _noise(laps: Laps, resolution_seconds: float) -> Floats:
    """The deviation of each timed lap's pace, larger for the short laps of a run's start."""
    is_timed, lengths = laps.steps > 0, np.diff(laps.first_intervals)
    roots = np.sqrt(np.append(lengths, lengths[-1])[is_timed])
    gaps = np.abs(np.diff(np.log(laps.seconds / laps.steps)[is_timed]))
    measured = median(gaps * roots[:-1]) / MEDIAN_GAP_SIGMAS / roots
    return np.asarray(np.maximum(measured, resolution_seconds / laps.seconds[is_timed] / 2))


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
    first, last = laps.first_intervals[[start - 2, min(start + MIN_LAPS, len(laps.steps) - 1)]]
    early_pace = pace_over(start, min(start + MIN_LAPS, stop))
    step, row = _onset(ticks, int(first), int(last), (pace_before + early_pace) / 2)
    end = int(laps.first_intervals[stop - 1])
    return Slowdown(
        first_lap=start,
        stop_lap=stop,
        step=step,
        row=row,
        last_row=int(ticks.intervals(end, end + 1).tick_rows[-1]),
        pace_before=pace_before,
        pace=pace_over(start if is_over else lately, stop),
        seconds=seconds,
        lost_seconds=max(seconds - pace_before * float(laps.steps[start:stop].sum()), 0.0),
        seconds_before=float(laps.seconds[:start].sum()),
        is_over=is_over,
    )


def _onset(ticks: Ticks, first: int, last: int, halfway_pace: float) -> tuple[float, int]:
    """The step and row that end the interval which best parts the fast ones from the slow."""
    # Delays show only against the blocks around them.
    origin = max(first // BLOCK_INTERVALS - 2, 0) * BLOCK_INTERVALS
    spans = ticks.intervals(origin, last + 3 * BLOCK_INTERVALS)
    timing = separate_delays(spans, is_start_of_run=origin == 0)
    # A delayed interval says nothing about the pace beneath it.
    excess = (spans.seconds - spans.steps * halfway_pace) * (timing.seconds == spans.seconds)
    slowness = excess[first - origin : last - origin]
    tick = first - origin + int(np.argmax(np.cumsum(slowness[::-1])[::-1])) + 1
    return float(spans.tick_steps[tick]), int(spans.tick_rows[tick])
