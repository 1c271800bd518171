"""The pace as a curve: over spans long enough that neither the clock nor jitter shows in it."""

from collections.abc import Iterable

import numpy as np

from runwatch.core.arrays import Floats, Indices
from runwatch.core.series import Positions, Series

_MOST_POINTS, _FEWEST_POINTS = 256, 12
# Spans are doubled while neighbours differ by more than this share, on average.
_MOST_JITTER = 0.03
# The largest few changes are news, and longer spans would only blur them.
_SHARE_OF_NEWS = 0.05


def steadied(rates: Series, dip_steps: Iterable[float]) -> tuple[Indices, Floats]:
    """The last row of each span and its steps a second. A dip keeps its place and its depth."""
    size = 1  # a power of two, so that the spans stay where they are as the run goes on
    while len(rates) > size * _MOST_POINTS:
        size *= 2
    while True:
        edges = _edges(len(rates), size)
        means = rates.buckets(edges).mean
        if len(means) < 2 * _FEWEST_POINTS or not _is_jittery(means):
            break
        size *= 2
    rows = rates.rows[edges[1:] - 1]
    for step in dip_steps:
        start = rates.index_of(step)
        near = rates.values[start : start + size + 1]
        if np.isfinite(near).any():
            lowest = start + int(np.nanargmin(near))
            span = min(lowest // size, len(means) - 1)
            if rates.values[lowest] < means[span]:
                rows[span], means[span] = rates.rows[lowest], rates.values[lowest]
    return rows, means


def _edges(count: int, size: int) -> Positions:
    """What is left over joins the last span, where alone it would be too short to trust."""
    return np.append(np.arange(0, max(count - size, 0) + 1, size), count)


def _is_jittery(means: Floats) -> bool:
    known = means[np.isfinite(means)]
    changes = np.sort(np.abs(np.diff(known)))
    usual = changes[: int(len(changes) * (1 - _SHARE_OF_NEWS))]
    return len(usual) > 0 and usual.mean() > _MOST_JITTER * known.mean()
