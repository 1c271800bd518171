"""Is there a number of steps at which delays come back more often than chance would have it?"""

import math
from typing import NamedTuple

import numpy as np

from runwatch.core.column import Floats
from runwatch.insight.delays import Delays
from runwatch.insight.stats import median

MIN_PAUSES = 3
MOST_SEARCHED = 96
MOST_PERIODS_TRIED = 24
# Other delays may lie between two pauses of one kind.
MOST_SKIPPED = 3
# Pauses of one kind differ in length by less than this factor.
SIZE_CLASS = 3.0
# Of the places where a pause was due between the first and the last, this share must hold one.
MIN_ATTENDANCE = 0.6
MAX_CHANCE = 0.02
# Delays that have nothing in common seldom agree in length to within this factor.
SAME_SIZE, SAME_SIZE_CHANCE = 1.3, 0.1
# A pause that is set by the time of day drifts against the steps by about this share.
DRIFT = 0.03


class Period(NamedTuple):
    steps: float
    slack_steps: float


def find_period(delays: Delays) -> tuple[Period, Delays] | None:
    """A period and the delays among which it holds. The longest delays are tried first."""
    if len(delays) < MIN_PAUSES:
        return None
    lost, tried = delays["lost_seconds"], 0
    longest = np.sort(lost)[-MIN_PAUSES]
    for shortest in (longest / SIZE_CLASS, longest / SIZE_CLASS**2, 0.0):
        alike = delays[lost >= shortest]
        if len(alike) > tried and (period := _likeliest_period(alike[-MOST_SEARCHED:])):
            return period, alike
        tried = len(alike)
    return None


def _likeliest_period(delays: Delays) -> Period | None:
    at, stride = np.ascontiguousarray(delays["step"]), median(delays["stride"])
    gaps = np.sort(np.concatenate([at[n:] - at[:-n] for n in range(1, MOST_SKIPPED + 1)]))
    gaps = gaps[:: len(gaps) // MOST_PERIODS_TRIED + 1]
    gaps = gaps[np.concatenate(([True], gaps[1:] > gaps[:-1]))]
    # A period that is no multiple of the logging interval shows a record early or late.
    periods = np.concatenate((gaps, gaps + stride / 2, gaps))
    slacks = np.concatenate(
        (np.full(len(gaps), 0.25 * stride), np.full(len(gaps), 0.75 * stride), DRIFT * gaps)
    )
    slacks[-len(gaps) :] += stride
    due = at + periods[:, None]
    following = np.minimum(np.searchsorted(at, due - slacks[:, None]), len(at) - 1)
    repeats = (np.abs(at[following] - due) <= slacks[:, None]) & (following > np.arange(len(at)))
    counts = repeats.sum(axis=1)
    # Of periods that explain about as much, the shortest: its multiples repeat as well.
    promising = np.flatnonzero(counts >= max(MIN_PAUSES - 1, 0.8 * counts.max()))
    for tried in promising[np.lexsort((slacks[promising], -counts[promising]))][:3]:
        period = Period(float(periods[tried]), float(slacks[tried]))
        earlier, later = np.flatnonzero(repeats[tried]), following[tried][repeats[tried]]
        spanned = at[later[-1]] - at[earlier[0]]
        if not len(earlier) * period.steps >= MIN_ATTENDANCE * spanned:
            continue
        sizes = delays["lost_seconds"][np.append(earlier, later[-1])]
        if _chance(at, stride, period, len(earlier), sizes) * len(gaps) < MAX_CHANCE:
            return Period(float(np.mean(at[later] - at[earlier])), period.slack_steps)
    return None


def _chance(at: Floats, stride: float, period: Period, repeats: int, sizes: Floats) -> float:
    """How often as many delays, strewn at random, would repeat as often at one given period."""
    density = min(len(at) * stride / (at[-1] - at[0] + period.steps), 0.5)
    hit = float(1 - (1 - density) ** max(2 * period.slack_steps / stride, 1))
    if not 0 < hit < 1:
        return 1.0
    # One repeat gave the period, and so is no evidence for it.
    trials, hits = len(at) - 2, repeats - 1
    chance = sum(
        math.comb(trials, n) * hit**n * (1 - hit) ** (trials - n) for n in range(hits, trials + 1)
    )
    if abs(at[0] - period.steps) <= period.slack_steps + stride:
        chance *= hit  # the start of the run keeps the same beat
    return chance * (SAME_SIZE_CHANCE if sizes.max() <= SAME_SIZE * sizes.min() else 1.0)
