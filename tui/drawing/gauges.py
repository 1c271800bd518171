"""Sparklines and bars."""

from weakref import WeakKeyDictionary

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.core.series import Series
from runwatch.plot.reduction import bounded_mean
from runwatch.tui.drawing.line import Ink, Line, Span

_LEVELS = " ▁▂▃▄▅▆▇█"
_NOT_FINITE = "×"
# Halved before they are subtracted, two of the largest doubles cannot overflow.
_HALF = 0.5
# Sparklines stand in lists, and at full height they would run into those above them.
_SPARKLINE_HEIGHT = 5 / 7

_sparklines: WeakKeyDictionary[Series, tuple[int, str]] = WeakKeyDictionary()


def sparkline(series: Series, width: int) -> str:
    """The whole series, from its lowest part to its highest."""
    if width <= 0 or not len(series):
        return ""
    drawn_width, text = _sparklines.get(series, (0, ""))
    if drawn_width != width:
        text = _spark(*(part * _HALF for part in profile(series, width)))
        _sparklines[series] = width, text
    return text


def _spark(lows: Floats, means: Floats, highs: Floats) -> str:
    is_known = np.isfinite(means)
    low, high = np.fmin.reduce(means), np.fmax.reduce(means)
    if not low < high:
        return "".join("─" if known else _NOT_FINITE for known in is_known)
    # Means that differ by less than the values within each part do are noise, and stay level.
    spreads = np.sort((highs - lows)[is_known])
    height = max(high - low, spreads[(len(spreads) - 1) // 2] / 2)
    shares = (means - low) / height + (1 - (high - low) / height) / 2
    return bars(shares * _SPARKLINE_HEIGHT)[0]


def profile(series: Series, width: int) -> tuple[Floats, Floats, Floats]:
    """The least, mean and greatest value in each of `width` equal parts; NaN where none is finite.

    A series with fewer points than that is stretched.
    """
    parts = min(width, len(series))
    edges = np.arange(parts + 1) * len(series) // parts
    found = series.buckets(edges)
    # A long series is read in blocks, which can leave a part with no block of its own.
    is_skipped = (found.points == 0) & np.isfinite(series.values[edges[:-1]])
    source = np.maximum.accumulate(np.where(is_skipped, 0, np.arange(parts)))
    picks = source[np.arange(width) * parts // width]
    return found.low[picks], bounded_mean(found)[picks], found.high[picks]


def bars(shares: Floats, height: int = 1) -> list[str]:
    """One column for each share between 0 and 1, in rows from the top."""
    steps = len(_LEVELS) - 1
    levels = 1 + np.rint(np.clip(shares, 0, 1) * (steps * height - 1))
    rows = []
    for floor in range(steps * (height - 1), -1, -steps):
        missing = " " if floor else _NOT_FINITE
        row = np.nan_to_num(np.clip(levels - floor, 0, steps), nan=-1).astype(int).tolist()
        rows.append("".join(missing if level < 0 else _LEVELS[level] for level in row))
    return rows


def progress_bar(share: float, width: int, ink: Ink) -> Line:
    whole, half = divmod(int(min(max(share, 0), 1) * width * 2), 2)
    return [Span("━" * whole + "╸" * half, ink), Span("─" * (width - whole - half), Ink.FAINT)]
