"""The learning rate is 0, with much of the run left."""

from bisect import bisect_left

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.core.formatting import count
from runwatch.core.history import History
from runwatch.core.snapshot import Event, EventKind, Progress
from runwatch.insight.common.incidents import lasting
from runwatch.insight.common.outline import fall_since

FEWEST_ZEROS = 5
LATEST_SHARE = 0.9
# With no total, the zeros must be this share of the run so far.
LEAST_ZERO_SHARE = 0.15
# A rate that merely prints as 0 may still be this share of its peak, and do its work.
COARSEST_ROUNDING = 1 / 200
MOST_FALL = 0.05


def lr_zero(history: History, progress: Progress) -> Event | None:
    lr = history.lr
    if not lr or not lr.max or len(lr) <= FEWEST_ZEROS or lr.values[-FEWEST_ZEROS:].any():
        return None
    # A warm-up may begin at 0 too, so the search begins at the peak.
    first = bisect_left(
        lr.values, True, lr.index_of_value(lr.max), key=lambda rate: bool(rate == 0)
    )
    step = lr.x_at(first)
    if progress.end:
        has_much_left = step < LATEST_SHARE * progress.end
    else:
        has_much_left = len(lr) - first >= LEAST_ZERO_SHARE * len(lr)
    rates = np.append(lr.values[max(first - 64, 0) : first], lr.max)
    place = _last_place(rates)
    is_rounded = place > COARSEST_ROUNDING * lr.max or _is_last_stair(lr.values[:first], place)
    if (
        not has_much_left
        or is_rounded
        or (history.loss and fall_since(history.loss, step) > MOST_FALL)
    ):
        return None
    left = f", with {count(progress.end - step)} {history.step_unit}s to go" if progress.end else ""
    return lasting(
        EventKind.LR_ZERO, lr, first, f"the learning rate fell to 0{left}, and has stayed there"
    )


def _is_last_stair(rates: Floats, place: float) -> bool:
    """A rate that falls by tenths, and had one digit left, prints its next as 0."""
    last, sampled = rates[-1], rates[:: len(rates) // 1024 + 1]
    higher = sampled[sampled > last]
    return bool(last < 10 * place and len(higher) and higher[-1] >= 5 * last)


def _last_place(rates: Floats) -> float:
    """The largest power of ten of which all are multiples."""
    for decimals in range(12):
        scaled = rates * 10**decimals
        if np.allclose(scaled, np.round(scaled), rtol=1e-9, atol=1e-9):
            return 10.0**-decimals
    return 0.0
