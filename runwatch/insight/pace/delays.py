"""Delays: the short stretches in which a run was slower than just before and just after."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runwatch.core.arrays import Flags, Floats, has_any, raised
from runwatch.insight.common.stats import first_raised, median, quantile, running_total, stretches
from runwatch.insight.pace.intervals import Intervals

BLOCK_INTERVALS = 8
# The third fastest of a block is its pace, even if every other interval holds a pause.
PACE_RANK = 2
# The noise is read off the faster half of a block, whose range is this many deviations.
FASTER_HALF_SIGMAS = 1.27
SLOW_SIGMAS = 5.0
# Each end of an interval is rounded, and so is the pace that it is held against.
SLOW_RESOLUTIONS = 2.5
# However steady the run, less than this is nobody's pause.
MIN_SLOW_SHARE = 0.04
MIN_SLOW_SECONDS = 0.5
# Assumed until there is one block to measure the noise in.
UNKNOWN_NOISE = 0.05
# Compilation and autotuning can strike again in the first few steps of a launch.
WARM_UP_INTERVALS = 4
WARM_UP_STEPS = 10
# Warm-up wears off. An interval this many times slower than the one before is something else.
WARM_UP_RELAPSE = 2.0
# Beside a change of pace, an interval is on the slow side if it is this far towards it.
SPILL_SHARE = 0.25
# The steps after a pause are often slow too, but one interval holds this share of the loss.
ONE_WAIT_SHARE = 0.7
# A delay that has gone on for this many intervals, up to the last record, is the new pace.
LASTING_INTERVALS = 8

DELAY = np.dtype(
    [
        ("step_before", float),
        ("step", float),  # of its first slow record
        ("peak_step", float),  # of its slowest
        ("last_step", float),
        ("stride", float),  # the usual steps from one record to the next
        ("row_before", int),  # the record at which it had not yet begun
        ("row", int),
        ("last_row", int),
        ("intervals", int),
        ("due_seconds", float),  # what its steps should have taken
        ("lost_seconds", float),
        ("margin_seconds", float),  # what noise could add to one interval, if it is skewed
        ("is_one_wait", bool),  # like a pause, and unlike a stretch of slow steps
        ("is_overrun", bool),  # it is what is left of a regular pause that took longer than usual
    ]
)
Delays = NDArray[np.void]
NO_DELAYS: Delays = np.empty(0, DELAY)


class Undelayed(NamedTuple):
    """`seconds` is what each interval would have taken with no delay; warm-up counts as none."""

    steps: Floats
    seconds: Floats
    delays: Delays
    first_intervals: NDArray[np.intp]


def separate_delays(spans: Intervals, is_start_of_run: bool) -> Undelayed:
    pace, noise = _local_pace(spans)
    stride = median(spans.steps[:: len(spans.steps) // 64 + 1])
    share = max(SLOW_SIGMAS * noise, MIN_SLOW_SHARE)
    is_slow = spans.seconds - spans.steps * pace > _margin(spans, stride, pace, share)
    if has_any(is_slow[-1:]) and (lasting := first_raised(~is_slow[::-1])) >= LASTING_INTERVALS:
        paces = spans.seconds[-lasting:] / spans.steps[-lasting:]
        pace[-lasting:] = quantile(paces, PACE_RANK / (BLOCK_INTERVALS - 1))
        is_slow = spans.seconds - spans.steps * pace > _margin(spans, stride, pace, share)
    if not has_any(is_slow):
        return Undelayed(spans.steps, spans.seconds, NO_DELAYS, np.empty(0, np.intp))

    due = np.where(is_slow, spans.steps * _ordinary_pace(spans, is_slow, pace), spans.seconds)
    is_slow &= ~_is_warm_up(spans, is_slow, is_start_of_run)
    lost = (spans.seconds - due) * is_slow
    starts, stops = stretches(is_slow)
    delays = np.zeros(len(starts), DELAY)
    delays["step_before"] = spans.mark_steps[starts]
    delays["step"], delays["last_step"] = spans.mark_steps[starts + 1], spans.mark_steps[stops]
    delays["row_before"], delays["row"] = spans.mark_rows[starts], spans.mark_rows[starts + 1]
    delays["last_row"], delays["intervals"] = spans.mark_rows[stops], stops - starts
    delays["stride"] = stride
    # Step times are skewed towards the slow, which the rounding of a clock is not.
    skewed = np.maximum(share - SLOW_SIGMAS * spans.resolution_seconds / (pace * stride), 0.0)
    margins = _margin(spans, stride, pace, share - skewed + np.expm1(skewed))
    delays["margin_seconds"] = margins[starts]
    delays["due_seconds"] = np.add.reduceat(due * is_slow, starts)
    delays["lost_seconds"] = np.add.reduceat(lost, starts)
    peaks = _peaks(lost, is_slow, stops - starts)
    delays["peak_step"] = spans.mark_steps[peaks + 1]
    delays["is_one_wait"] = lost[peaks] >= ONE_WAIT_SHARE * delays["lost_seconds"]
    is_kept = delays["lost_seconds"] > 0
    return Undelayed(spans.steps, due, delays[is_kept], starts[is_kept])


def _margin(spans: Intervals, stride: float, pace: Floats, share: Floats | float) -> Floats:
    floor = max(SLOW_RESOLUTIONS * spans.resolution_seconds, MIN_SLOW_SECONDS)
    return np.maximum(np.maximum(spans.steps, stride) * pace * share, floor)


def _peaks(lost: Floats, is_slow: Flags, lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    """The interval that lost most in each stretch of slow ones."""
    slow = raised(is_slow)
    order = np.lexsort((lost[slow], np.arange(len(lengths)).repeat(lengths)))
    return slow[order[np.cumsum(lengths) - 1]]


def _local_pace(spans: Intervals) -> tuple[Floats, float]:
    """Seconds per step around each interval, and the noise as a share of that.

    The pace follows a change that lasts for two blocks, and passes under a shorter one.
    """
    paces = spans.seconds / spans.steps  # NaN across a break, which sorts last
    blocks = len(paces) // BLOCK_INTERVALS
    if not blocks:
        timed = np.sort(paces[~spans.is_broken])
        usual = timed[(len(timed) - 1) // 2] if len(timed) else np.nan
        return np.full(len(paces), usual), UNKNOWN_NOISE
    ordered = np.sort(paces[: blocks * BLOCK_INTERVALS].reshape(blocks, -1), axis=1)
    level = ordered[:, PACE_RANK]
    spread = (ordered[:, BLOCK_INTERVALS // 2 - 1] - ordered[:, 0]) / level
    noise = median(spread[np.isfinite(spread)]) / FASTER_HALF_SIGMAS
    lasting = np.fmin(level[1:], level[:-1]) if blocks > 1 else level
    padded = np.concatenate((lasting[:1], lasting[:1], lasting, lasting[-1:].repeat(3)))
    levels = np.fmax(padded[1:], padded[:-1])[: blocks + 3, None]
    table = np.full((blocks + 1, BLOCK_INTERVALS), np.nan)
    table.ravel()[: len(paces)] = paces
    own = levels[1:-1]
    from_before = _spilt(table, own, levels[:-2])
    from_after = _spilt(table[:, ::-1], own, levels[2:])[:, ::-1]
    return np.fmax(from_before, from_after).ravel()[: len(paces)], noise


def _spilt(table: Floats, own: Floats, beside: Floats) -> Floats:
    """A slower neighbour's pace reaches into each block, up to its first fast interval."""
    is_fast = table < own + SPILL_SHARE * (beside - own)
    return np.where(np.logical_or.accumulate(is_fast, axis=1), own, np.fmax(own, beside))


def _ordinary_pace(spans: Intervals, is_slow: Flags, pace: Floats) -> Floats:
    """`pace` is on the fast side. This makes it the mean of nearby intervals that are not slow."""
    reach = 2 * BLOCK_INTERVALS
    is_ordinary = ~is_slow & np.isfinite(pace)

    def nearby(values: Floats) -> Floats:
        ordinary = np.where(is_ordinary, values, 0.0)
        total = running_total(np.concatenate((np.zeros(reach), ordinary, np.zeros(reach))))
        return total[2 * reach + 1 :] - total[: -2 * reach - 1]

    due = nearby(spans.steps * pace)
    return pace * np.fmax(np.where(due > 0, nearby(spans.seconds) / due, 1.0), 1.0)


def _is_warm_up(spans: Intervals, is_slow: Flags, is_start_of_run: bool) -> Flags:
    """The slow intervals in the first steps of a launch, and those in which it wears off."""
    launches = raised(np.concatenate(([is_start_of_run], spans.is_broken)))
    if not len(launches):
        return np.zeros(len(is_slow), bool)
    each = np.arange(len(is_slow))
    launch = launches[launches.searchsorted(each, side="right") - 1]
    age, steps = each - launch, spans.mark_steps[:-1] - spans.mark_steps[launch]
    is_early = is_slow & (age >= 0) & (age < WARM_UP_INTERVALS) & (steps < WARM_UP_STEPS)
    if not has_any(is_early):
        return is_early
    paces = spans.seconds / spans.steps
    before = np.concatenate((paces[-1:], paces[:-1]))
    is_sequel = is_slow & ~is_early & (paces <= WARM_UP_RELAPSE * before)
    return is_early[np.maximum.accumulate(np.where(is_sequel, 0, each))]
