"""Loss spikes: a jump far outside the loss's own noise, and outside its usual outliers too."""

from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Floats, raised
from runwatch.core.series import Series
from runwatch.insight.common.segments import LOOKAHEAD_POINTS, Segment
from runwatch.insight.common.stats import (
    MEDIAN_GAP_SIGMAS,
    first_raised,
    median,
    quantile,
    relative,
    row_medians,
    stretches,
    usual_move,
)
from runwatch.insight.common.trend import Trend

BLOCK_POINTS = 8
# The noise is measured over this many blocks before a point.
NOISE_BLOCKS = 7
MIN_BLOCKS_BEFORE = 2
# OLMo 2 counts a spike from seven deviations on.
SPIKE_SIGMAS = 7.0
# However smooth the curve, a smaller rise (about a sixth) harms no run.
MIN_RISE = 0.15
# Noise with heavy tails has outliers of every size. A spike is several times the fourth highest
# of them or, where spikes are many, more times the height that one point in fifty reaches.
RIVAL_RANK, BEYOND_RIVAL = 4, 3.5
COMMON_SHARE, BEYOND_COMMON = 0.02, 8.0
PEAK_SIGMAS = 1.0
# A moving average looks smooth however noisy its batches. So a spike is also several times its
# usual move over this many points...
WANDER_POINTS, WANDER_MOVES = 24, 4.0
# ...and half as high again as the height above its best that it passes a quarter of the time.
SWING_QUANTILE, BEYOND_SWINGS = 0.75, 1.5
# A spike is over when this share of its height is left.
RECOVERED_SHARE = 0.2
LOOKBACK_POINTS = 512
MOST_SPIKES = 32


class Spike(NamedTuple):
    """`rise` is the logarithm of peak over level, or its equal for a loss that can be negative."""

    point: int
    points: int
    level: float
    peak: float
    rise: float
    is_over: bool


Spikes = tuple[Spike, ...]


def with_spikes(known: Spikes, loss: Series, segment: Segment) -> Spikes:
    """The highest of the known spikes and of those that begin in this segment."""
    first = max(segment.start - LOOKBACK_POINTS, 0)
    window = loss.values[first : segment.stop + LOOKAHEAD_POINTS]
    if window.max() < window.min() * (1 + MIN_RISE):
        return known
    points = raised(np.isfinite(window))
    if len(points) <= MIN_BLOCKS_BEFORE * BLOCK_POINTS:
        return known
    values, spikes = window[points], list(known)
    scaled = relative(values)
    for start in _onsets(scaled):
        point = first + int(points[start])
        is_new = not spikes or point >= spikes[-1].point + spikes[-1].points + BLOCK_POINTS
        if segment.start <= point < segment.stop and is_new:
            spike, past = _measure(values, scaled, start), scaled[:start][-LOOKBACK_POINTS:]
            if spike.rise >= WANDER_MOVES * usual_move(past, min(len(past) // 8, WANDER_POINTS)):
                spikes.append(spike._replace(point=point))
    return tuple(sorted(sorted(spikes, key=lambda spike: spike.rise)[-MOST_SPIKES:]))


def beyond_swings(spikes: Spikes, trend: Trend) -> list[Spike]:
    """Those that stand out of the swings of all the run before them, too."""
    if not spikes or not len(trend.medians):
        return list(spikes)
    scaled = relative(trend.medians)
    swings = scaled - np.minimum.accumulate(scaled)
    bins = np.maximum(trend.first_points.searchsorted([spike.point for spike in spikes]) - 1, 1)
    return [
        spike
        for spike, one_bin in zip(spikes, bins, strict=True)
        if spike.rise >= BEYOND_SWINGS * quantile(swings[:one_bin], SWING_QUANTILE)
    ]


def _onsets(scaled: Floats) -> list[int]:
    blocks = (len(scaled) - 1) // BLOCK_POINTS
    whole = blocks * BLOCK_POINTS
    levels = row_medians(scaled[:whole].reshape(blocks, -1))
    # Each point is held against the block before its own.
    rises = scaled[BLOCK_POINTS:] - levels.repeat(BLOCK_POINTS)[: len(scaled) - BLOCK_POINTS]
    rises[: (MIN_BLOCKS_BEFORE - 1) * BLOCK_POINTS] = 0.0
    if not rises.max() >= MIN_RISE:
        return []
    gaps = np.abs(scaled[1 : whole + 1] - scaled[:whole])
    heights = rises / _noise(gaps).repeat(BLOCK_POINTS)[: len(rises)]
    if not heights.max() >= SPIKE_SIGMAS:
        return []
    is_spike = (heights >= _spike_sigmas(heights)) & (rises >= MIN_RISE)
    return [int(start) + BLOCK_POINTS for start in stretches(is_spike)[0]]


def _noise(gaps: Floats) -> Floats:
    """For each block, the deviation in it and the few before it, from the gaps between points."""
    typical = row_medians(gaps.reshape(-1, BLOCK_POINTS))
    earlier = np.abs(np.arange(len(typical))[:, None] - np.arange(NOISE_BLOCKS))
    noise = row_medians(typical[np.minimum(earlier, len(typical) - 1)]) / MEDIAN_GAP_SIGMAS
    # A loss printed to few digits often repeats itself, which does not make it exact.
    moves = gaps[gaps > 0]
    return np.maximum(noise, max(moves.min() / 2 if len(moves) > RIVAL_RANK else 0.0, 1e-9))


def _spike_sigmas(heights: Floats) -> float:
    starts, _ = stretches(heights > PEAK_SIGMAS)
    peaks = np.append(np.sort(np.maximum.reduceat(heights, starts))[::-1], 0.0)
    rival = peaks[min(RIVAL_RANK - 1, len(peaks) - 1)]
    common = peaks[min(max(int(COMMON_SHARE * len(heights)), 2 * RIVAL_RANK), len(peaks) - 1)]
    return max(SPIKE_SIGMAS, float(min(BEYOND_RIVAL * rival, BEYOND_COMMON * common)))


def _measure(values: Floats, scaled: Floats, start: int) -> Spike:
    before = slice(max(start - 2 * BLOCK_POINTS, 0), start)
    after = scaled[start : start + LOOKAHEAD_POINTS] - median(scaled[before])
    points = max(first_raised(after < RECOVERED_SHARE * np.maximum.accumulate(after)), 1)
    top = int(after[:points].argmax())
    level, peak = median(values[before]), float(values[start + top])
    return Spike(start, points, level, peak, float(after[top]), points < len(after))
