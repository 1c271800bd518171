"""Is there a number of steps at which delays come back more often than chance would have it?"""

import math
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Floats, raised
from runwatch.insight.common.stats import median
from runwatch.insight.pace.delays import Delays

MIN_PAUSES = 3
MOST_SEARCHED = 96
MOST_PERIODS_TRIED = 24
RIVAL_SHARE = 0.7
# Other delays may lie between two pauses of one kind.
MOST_SKIPPED = 3
# Pauses of one kind differ in length by less than this factor.
SIZE_CLASS = 3.0
# Of the places where a pause was due between the first and the last, this share must hold one.
MIN_ATTENDANCE, STRICT_ATTENDANCE = 0.6, 0.85
MAX_CHANCE = 0.02
FEW_DELAYS = 6
# Delays that have nothing in common seldom agree in length to within this factor.
SAME_SIZE, SAME_SIZE_CHANCE = 1.3, 0.1
# A pause that is set by the time of day drifts against the steps by about this share.
DRIFT = 0.03


class Period(NamedTuple):
    steps: float
    slack_steps: float


def find_period(delays: Delays) -> tuple[Period, Delays] | None:
    """A period and the delays among which it holds. The longest delays are tried first."""
    delays = delays[delays["lost_seconds"] >= delays["margin_seconds"]]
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
    at, stride = np.ascontiguousarray(delays["peak_step"]), median(delays["stride"])
    if not stride > 0:
        return None
    gaps = np.sort(np.concatenate([at[n:] - at[:-n] for n in range(1, MOST_SKIPPED + 1)]))
    gaps = gaps[:: len(gaps) // MOST_PERIODS_TRIED + 1]
    gaps = gaps[np.concatenate(([True], gaps[1:] > gaps[:-1]))]
    # A run with many delays is searched again and again as they come.
    tries = len(gaps) * max(len(at) / FEW_DELAYS, 1) ** 3
    # A period that is no multiple of the logging interval shows a record early or late.
    periods = np.concatenate((gaps, gaps + stride / 2))
    slacks = np.array([0.25 * stride, 0.75 * stride]).repeat(len(gaps))
    # Strict periods come first, because a loose one would take two beats for one.
    strict = _best_period(delays, periods, slacks, STRICT_ATTENDANCE, tries)
    periods, slacks = np.append(periods, gaps), np.append(slacks, stride + DRIFT * gaps)
    return strict or _best_period(delays, periods, slacks, MIN_ATTENDANCE, tries)


def _best_period(
    delays: Delays, periods: Floats, slacks: Floats, attendance: float, tries: float
) -> Period | None:
    at, stride = np.ascontiguousarray(delays["peak_step"]), median(delays["stride"])
    due = at + periods[:, None]
    following = np.minimum(at.searchsorted(due - slacks[:, None]), len(at) - 1)
    repeats = (np.abs(at[following] - due) <= slacks[:, None]) & (following > np.arange(len(at)))
    counts = repeats.sum(axis=1)
    # Of periods that explain about as much, the shortest: its multiples repeat as well.
    shortest = periods[counts >= RIVAL_SHARE * counts.max()].min()
    best = np.lexsort((slacks, -counts, periods >= 1.5 * shortest))[0]
    period = Period(float(periods[best]), float(slacks[best]))
    earlier, later = raised(repeats[best]), following[best][repeats[best]]
    if len(earlier) < MIN_PAUSES - 1:
        return None
    if not len(earlier) * period.steps >= attendance * (at[later[-1]] - at[earlier[0]]):
        return None
    sizes = delays["lost_seconds"][np.append(earlier, later[-1])]
    if not _chance(at, stride, period, len(earlier), sizes) * tries < MAX_CHANCE:
        return None
    return Period(float(np.mean(at[later] - at[earlier])), period.slack_steps)


def _chance(at: Floats, stride: float, period: Period, repeats: int, sizes: Floats) -> float:
    """How often as many delays, strewn at random, would repeat as often at one given period."""
    density = min(len(at) * stride / (at[-1] - at[0] + period.steps), 0.5)
    hit = float(1 - (1 - density) ** np.ceil(2 * period.slack_steps / stride))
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
