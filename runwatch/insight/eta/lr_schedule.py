"""The planned length of a run, from the shape of its learning rate."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Floats, differences, has_all
from runwatch.core.axes import Axis
from runwatch.core.series import Series
from runwatch.insight.common.segments import steady_sample
from runwatch.insight.common.stats import first_raised, roundest

SAMPLED_POINTS = 128
MIN_POINTS = 6
# Beyond this many, the arithmetic of the fit is coarser than the rates.
MOST_DIGITS = 10
# Rates that were computed in single precision, and printed in full, fit only to this share.
SINGLE_PRECISION = 2e-7
# A short stretch of the polynomial decay that vision models use looks like a line.
RIVAL_POWER = 0.9
# The end is known if every end that the rounding allows lies within this share of it.
PINNED_SHARE = 0.02
DOUBT_SIGMAS = 3.0
MOST_MISS = 1.5  # of a fit, in units of what the rounding allows
# What a cosine is tried with first: its length, in units of the part that has been seen.
FIRST_LENGTHS = np.geomspace(0.5, 1000.0, 64)
NEWTON_STEPS, CONVERGED = 12, 1e-9
NEGLIGIBLE = 1e-15  # of the largest singular value
CACHED_RUNS = 256


class Decay(NamedTuple):
    """The rates after their peak. `x` runs from 0 at the first of them to 1 at the last."""

    x: Floats
    rates: Floats
    errors: Floats  # the most that each rate may be off


class Fit(NamedTuple):
    end_x: float
    doubt_x: float


@np.errstate(all="ignore")
def total_from_schedule(lr: Series) -> float | None:
    """The step at which a cosine or linear decay ends, if one fits and leaves no doubt of it."""
    points = steady_sample(len(lr), SAMPLED_POINTS)
    return _total(lr.x(Axis.STEP, points).tobytes(), lr.values[points].tobytes())


@lru_cache(CACHED_RUNS)
def _total(packed_steps: bytes, packed_rates: bytes) -> float | None:
    steps, rates = np.frombuffer(packed_steps), np.frombuffer(packed_rates)
    if len(rates) < MIN_POINTS or not np.isfinite(rates).all() or rates.min() < 0:
        return None
    # The highest rate may still be part of the warm-up, or of a stretch at the peak.
    peak = len(rates) - 1 - int(rates[::-1].argmax())
    at, fallen = steps[peak + 1 :], rates[peak + 1 :]
    if len(at) < MIN_POINTS or (differences(fallen) > 0).any() or not fallen[0] > fallen[-1]:
        return None
    span, rounding = float(at[-1] - at[0]), _rounding(fallen) / rates[peak]
    x, shares = (at - at[0]) / span, fallen / rates[peak]
    decays = (Decay(x, shares, rounding + noise) for noise in (0.0, SINGLE_PRECISION))
    if not np.isfinite(x + 1 / rounding).all():
        return None
    fit = next(filter(None, (_linear_end(d) or _cosine_end(d) for d in decays)), None)
    if fit is None:
        return None
    end, doubt = float(at[0] + fit.end_x * span), float(fit.doubt_x * span)
    one_step = min(span / len(at), 1.0)  # less where the log counts in fractions of an epoch
    if not (doubt <= PINNED_SHARE * end < np.inf and end + doubt + one_step >= steps[-1]):
        return None
    return roundest(end, max(doubt, one_step))


def _rounding(rates: Floats) -> Floats:
    """Half of the last printed digit, whether the log keeps significant digits or decimals."""
    magnitudes = 10.0 ** np.floor(np.log10(np.where(rates > 0, rates, rates.max())))
    units = 10.0 ** -np.arange(MOST_DIGITS)[:, None]

    def coarsest(scales: Floats) -> Floats:
        multiples = rates / (units * scales)
        is_whole = np.abs(multiples - np.round(multiples)).max(axis=1) < 1e-3
        return np.asarray(units[min(first_raised(is_whole), MOST_DIGITS - 1)] * scales)

    return np.maximum(coarsest(magnitudes), coarsest(magnitudes[:1])) / 2


def _solve(decay: Decay, terms: Floats) -> tuple[Floats, Floats] | None:
    """The weighted least-squares factors of the terms, and the matrix that gives their doubt."""
    design = (terms / decay.errors).T
    if not has_all(np.isfinite(design).ravel()):
        return None
    # As `np.linalg.pinv`, which takes as long again over its arguments.
    left, sizes, right = np.linalg.svd(design, full_matrices=False)
    inverse = right.T @ (np.where(sizes > NEGLIGIBLE * sizes[0], 1 / sizes, 0.0)[:, None] * left.T)
    return inverse @ (decay.rates / decay.errors), inverse


def _holds(decay: Decay, misses: Floats) -> bool:
    """Rounding alone misses by 0.58 of its limit on average, and never by much more than it."""
    shares = np.abs(misses / decay.errors)
    return bool(np.mean(shares**2) <= 0.5 and shares.max() <= MOST_MISS)


def _doubt(gradient: Floats, inverse: Floats) -> float:
    return DOUBT_SIGMAS * float(np.linalg.norm(gradient @ inverse)) / 3**0.5


def _linear_end(decay: Decay) -> Fit | None:
    """Where the line reaches zero. A line does not show its floor until it gets there."""
    if _is_bent(decay) or (fit := _line(decay)) is None:
        return None
    straightened = Decay(decay.x, decay.rates ** (1 / RIVAL_POWER), decay.errors / RIVAL_POWER)
    return None if _line(straightened) else fit


def _is_bent(decay: Decay) -> bool:
    """Whether its middle lies so far from its chord that no line `_holds`."""
    x, rates, errors = decay
    middle = len(x) // 2
    chord = rates[0] + x[middle] * (rates[-1] - rates[0])
    most = 2 * MOST_MISS * (errors[middle] + max(errors[0], errors[-1]))
    return bool(0 <= x[middle] <= 1 and abs(rates[middle] - chord) > most)


def _line(decay: Decay) -> Fit | None:
    solved = _solve(decay, np.array((np.ones(len(decay.x)), decay.x)))
    if solved is None:
        return None
    (top, slope), inverse = solved
    if not slope < 0 or not _holds(decay, decay.rates - top - slope * decay.x):
        return None
    return Fit(-top / slope, _doubt(np.array([-1 / slope, top / slope**2]), inverse))


def _cosine_end(decay: Decay) -> Fit | None:
    """Fits `middle + a cos(w x) + b sin(w x)`, which is a cosine of any start, peak and floor."""
    turns = np.pi / FIRST_LENGTHS
    turn = float(turns[np.argmin(_cosine_misses(decay, turns))])
    factors, ones = np.zeros(3), np.ones(len(decay.x))
    for attempt in range(NEWTON_STEPS):
        cos, sin = np.cos(angles := turn * decay.x), np.sin(angles)
        per_turn = decay.x * (factors[2] * cos - factors[1] * sin)
        terms = np.array((ones, cos, sin, per_turn))
        solved = _solve(decay, terms)
        if solved is None:
            return None
        factors, change, inverse = solved[0][:3], float(solved[0][3]), solved[1]
        if attempt and abs(change) < CONVERGED * turn:
            break
        turn += min(max(change, -turn / 2), turn / 2)
    middle, a, b = factors
    size, phase = np.hypot(a, b), np.arctan2(b, a)
    if not _holds(decay, decay.rates - factors @ terms[:3]) or middle < size * (1 - PINNED_SHARE):
        return None
    end = (np.pi + phase) / turn
    gradient = np.array([0.0, -b / size**2, a / size**2, -end]) / turn
    return Fit(float(end), _doubt(gradient, inverse))


def _cosine_misses(decay: Decay, turns: Floats) -> Floats:
    """The squared error of the best cosine at each of these radians per unit of `x`."""
    angles = turns[:, None] * decay.x
    terms = np.stack((np.ones_like(angles), np.cos(angles), np.sin(angles)), axis=2)
    basis = np.linalg.qr(terms / decay.errors[:, None])[0]
    targets = decay.rates / decay.errors
    fitted = (basis @ (targets @ basis)[:, :, None])[:, :, 0]
    return np.asarray(((targets - fitted) ** 2).sum(axis=1))
