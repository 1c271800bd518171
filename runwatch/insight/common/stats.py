"""Robust statistics on small arrays. `np.median` is avoided: it takes long to import."""

import math

import numpy as np

from runwatch.core.arrays import Flags, Floats, has_any, raised
from runwatch.core.series import Positions

# The median distance between two draws of normal noise, in standard deviations.
MEDIAN_GAP_SIGMAS = 0.954


def finite(number: float | None) -> float | None:
    return float(number) if number is not None and math.isfinite(number) else None


def positive(number: float | None) -> float | None:
    return float(number) if number is not None and 0 < number < math.inf else None


def quantile(values: Floats, share: float) -> float:
    """The value that `share` of the others lie below; NaN where there are none."""
    if not len(values):
        return math.nan
    return float(np.sort(values)[int(share * (len(values) - 1))])


def median(values: Floats) -> float:
    if not (count := len(values)):
        return math.nan
    ordered = values.copy()
    ordered.sort()
    return float(ordered.item((count - 1) // 2) / 2 + ordered.item(count // 2) / 2)


def row_medians(table: Floats) -> Floats:
    ordered, width = table.copy(), table.shape[1]
    ordered.sort()
    return ordered[:, (width - 1) // 2] / 2 + ordered[:, width // 2] / 2


def scatter(values: Floats) -> float:
    """The standard deviation of the noise, unmoved by outliers, jumps or a gentle trend."""
    return median(np.abs(values[1:] - values[:-1])) / MEDIAN_GAP_SIGMAS if len(values) > 1 else 0.0


def usual_move(values: Floats, lag: int) -> float:
    """How much one move over `lag` values differs from the next: wander, whatever the trend."""
    moves = values[lag:] - values[:-lag]
    return median(np.abs(moves[lag:] - moves[:-lag])) if len(moves) > lag else 0.0


def despiked(values: Floats) -> Floats:
    """The median of each value and its neighbours; at either end, the lower of two."""
    padded = np.concatenate(([-np.inf], values, [-np.inf]))
    before, after = padded[:-2], padded[2:]
    return values.clip(np.minimum(before, after), np.maximum(before, after))


def held(values: Floats, length: int) -> Floats:
    """The lowest of each `length` consecutive values."""
    covered = 1
    while covered < length:
        shift = min(covered, length - covered)
        values, covered = np.minimum(values[:-shift], values[shift:]), covered + shift
    return values


def relative(values: Floats) -> Floats:
    """Finite values on a scale where a difference is a share of their size."""
    if values.min() > 0:
        return np.log(values)
    return values / (float(np.abs(values).mean()) or 1.0)


def stretches(flags: Flags) -> tuple[Positions, Positions]:
    """Where each stretch of raised flags starts, and where it stops (exclusive)."""
    padded = np.concatenate(([False], flags, [False]))
    edges = raised(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]


def first_raised(flags: Flags, start: int = 0) -> int:
    """The first raised flag from `start` on; the length where there is none."""
    rest = flags[start:]
    return start + int(rest.argmax()) if has_any(rest) else len(flags)


def running_total(values: Floats) -> Floats:
    """`total[b] - total[a]` is the sum of `values[a:b]`."""
    return np.concatenate(([0.0], values.cumsum()))


def roundest(number: float, doubt: float) -> float:
    """People choose round totals: the one with the fewest digits that the doubt allows."""
    digits = -int(math.log10(min(max(number, 1.0), 1e15)))
    while abs(round(number, digits) - number) > doubt:
        digits += 1
    return round(number, digits)
