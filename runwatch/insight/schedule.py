"""The planned length of a run, from the shape of its learning rate."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from runwatch.core.axes import Axis
from runwatch.core.column import Floats
from runwatch.core.series import Series
from runwatch.insight.chapters import steady_sample

SAMPLED_POINTS = 64
MIN_POINTS = 6
MOST_DIGITS = 7  # a rate computed in single precision has no more
# Even exact rates fit only to this share of their fall, as trainers differ in small ways.
SHAPE_TOLERANCE = 1e-5
# The end is known if every end that the rounding allows lies within this share of it.
PINNED_SHARE = 0.02
DOUBT_SIGMAS = 3.0
# What a cosine is tried with first: its length, in units of the part that has been seen.
FIRST_LENGTHS = np.geomspace(0.5, 1000.0, 64)
NEWTON_STEPS = 12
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
    # The highest rate may still be part of the warm-up, and a repeated lowest one of the floor.
    peak, lowest = int(rates.argmax()), int(rates.argmin())
    falling = slice(peak + 1, lowest + (lowest == len(rates) - 1))
    at, fallen = steps[falling], rates[falling]
    if len(at) < MIN_POINTS or (np.diff(rates[peak:]) > 0).any() or not at[-1] > at[0]:
        return None
    span = float(at[-1] - at[0])
    errors = _rounding(fallen) + SHAPE_TOLERANCE * (fallen[0] - fallen[-1])
    decay = Decay((at - at[0]) / span, fallen / rates[peak], errors / rates[peak])
    if not (np.isfinite(decay.x) & (decay.errors > 0) & np.isfinite(decay.errors)).all():
        return None
    fit = _linear_end(decay) or _cosine_end(decay)
    if fit is None:
        return None
    end, doubt = at[0] + fit.end_x * span, fit.doubt_x * span
    if not (doubt <= PINNED_SHARE * end < np.inf and end + doubt + 1 >= steps[-1]):
        return None
    return _roundest(float(end), max(float(doubt), 1.0))


def _rounding(rates: Floats) -> Floats:
    """Half of the last printed digit, whether the log keeps significant digits or decimals."""
    magnitudes = 10.0 ** np.floor(np.log10(np.where(rates > 0, rates, rates.max())))
    units = 10.0 ** -np.arange(MOST_DIGITS)[:, None]

    def coarsest(scales: Floats) -> Floats:
        multiples = rates / (units * scales)
        is_whole = (np.abs(multiples - np.round(multiples)) < 1e-4).all(axis=1)
        is_whole[-1] = True
        return np.asarray(units[is_whole.argmax()] * scales)

    return np.maximum(coarsest(magnitudes), coarsest(magnitudes[:1])) / 2


def _solve(decay: Decay, terms: Floats, targets: Floats) -> tuple[Floats, Floats] | None:
    """The weighted least-squares factors of the terms, and the matrix that gives their doubt."""
    design = (terms / decay.errors).T
    if not np.isfinite(design).all():
        return None
    inverse = np.linalg.pinv(design)
    return inverse @ (targets / decay.errors), inverse


def _holds(decay: Decay, misses: Floats) -> bool:
    """Rounding alone misses by 0.58 of its limit on average, and never by much more than it."""
    shares = np.abs(misses / decay.errors)
    return bool(np.mean(shares**2) <= 0.5 and shares.max() <= 1.5)


def _doubt(gradient: Floats, inverse: Floats) -> float:
    return DOUBT_SIGMAS * float(np.linalg.norm(gradient @ inverse)) / 3**0.5


def _linear_end(decay: Decay) -> Fit | None:
    """Where the line reaches zero. A line does not show its floor until it gets there."""
    terms = np.stack((np.ones(len(decay.x)), decay.x))
    solved = _solve(decay, terms, decay.rates)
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
    factors = np.zeros(3)
    for attempt in range(NEWTON_STEPS):
        cos, sin = np.cos(turn * decay.x), np.sin(turn * decay.x)
        per_turn = decay.x * (factors[2] * cos - factors[1] * sin)
        terms = np.stack((np.ones(len(cos)), cos, sin, per_turn))
        solved = _solve(decay, terms, decay.rates)
        if solved is None:
            return None
        factors, change, inverse = solved[0][:3], float(solved[0][3]), solved[1]
        if attempt and abs(change) < 1e-9 * turn:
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


def _roundest(end: float, doubt: float) -> float:
    """People choose round totals: the one with the fewest digits that the fit allows."""
    digits = -int(np.log10(max(end, 1.0)))
    while abs(round(end, digits) - end) > doubt:
        digits += 1
    return round(end, digits)
