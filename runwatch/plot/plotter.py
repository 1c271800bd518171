"""The one place that calls plotext, which turns dots into Braille characters."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from runwatch.core.arrays import Flags, Floats
from runwatch.core.text import without_escapes

DOTS_ACROSS, DOTS_DOWN = 2, 4
BLANK = ord(" ")
# Code points, in rows from the top.
Glyphs = NDArray[np.uint32]
# Where its points lie across and up, each from 0 to 1.
Polyline = tuple[Floats, Floats]

_SOLID, _LAST_ASCII = ord("⣿"), 127
# A growing curve changes only at its end, so it is plotted in slabs that can be remembered.
_SLAB_CELLS = 48
_SLABS_REMEMBERED = 256
# plotext has one figure for the whole process, and a page is written beside the screen.
_ONE_FIGURE = threading.Lock()


def braille(dots: Flags) -> Glyphs:
    """The characters for a picture of dots, whose rows run from the top."""
    height, width = dots.shape[0] // DOTS_DOWN, dots.shape[1] // DOTS_ACROSS
    # plotext's time goes by the dot, and the inside of a noisy band is most of them.
    is_solid = np.asarray(_by_cell(dots).all(axis=(1, 3)))
    outline = dots & ~is_solid.repeat(DOTS_DOWN, 0).repeat(DOTS_ACROSS, 1)
    glyphs = np.full((height, width), BLANK, np.uint32)
    for left in range(0, width, _SLAB_CELLS):
        slab = outline[:, left * DOTS_ACROSS : (left + _SLAB_CELLS) * DOTS_ACROSS]
        rows = np.flatnonzero(slab.any(axis=1)) // DOTS_DOWN
        if len(rows):
            top, bottom = int(rows[0]), int(rows[-1]) + 1
            slab = slab[top * DOTS_DOWN : bottom * DOTS_DOWN]
            glyphs[top:bottom, left : left + _SLAB_CELLS] = _plotted(slab.tobytes(), *slab.shape)
    glyphs[is_solid] = _SOLID
    return glyphs


def with_axes(
    lines: Sequence[Polyline],
    symbols: Sequence[tuple[float, float, str]],
    x_ticks: Sequence[tuple[float, str]],
    y_ticks: Sequence[tuple[float, str]],
    cells: tuple[int, int],
) -> list[str]:
    """A whole chart as plain text, with `cells` for its curves. All places run from 0 to 1."""
    margin = 1 + max((len(label) for _, label in y_ticks), default=0)
    with _figure(margin + cells[0], cells[1] + 2) as plotext:
        plotext.xaxes(True, False)
        plotext.yaxes(True, False)
        plotext.xlim(0, 1)
        plotext.ylim(0, 1)
        plotext.xticks([at for at, _ in x_ticks], [label for _, label in x_ticks])
        plotext.yticks([at for at, _ in y_ticks], [label for _, label in y_ticks])
        for across, up in lines:
            # Only curves of one colour keep all their dots in a cell that they share.
            plotext.plot(across.tolist(), up.tolist(), marker="braille", color="black")
        for x, y, symbol in symbols:
            plotext.scatter([x], [y], marker=symbol)
        rows = without_escapes(plotext.build()).splitlines()
    # A browser takes Braille from another font, whose blank is not as wide as a space.
    return [
        row[:margin] + row[margin:].rstrip().replace(" ", "\u2800") if at < cells[1] else row
        for at, row in enumerate(rows)
    ]


def in_ascii(dots: Flags) -> Glyphs:
    """The same in ASCII, for fonts that have no Braille."""
    rows = np.asarray(_by_cell(dots).any(axis=3))
    upper, lower = rows[:, :2].any(axis=1), rows[:, 2:].any(axis=1)
    cases = [rows.all(axis=1), upper & lower, rows[:, 0], upper, rows[:, 2], lower]
    return np.select(cases, list(map(ord, "|:'-._")), BLANK).astype(np.uint32)


def overlaid(below: Glyphs, above: Glyphs) -> Glyphs:
    """Each dot of a Braille character is one bit of it. Letters cannot be joined like that."""
    return np.where(above > _LAST_ASCII, above | below, np.where(above == below, above, ord(":")))


def _by_cell(dots: Flags) -> Flags:
    return dots.reshape(-1, DOTS_DOWN, dots.shape[1] // DOTS_ACROSS, DOTS_ACROSS)


@lru_cache(_SLABS_REMEMBERED)
def _plotted(picture: bytes, dots_down: int, dots_across: int) -> Glyphs:
    ys, xs = np.nonzero(np.frombuffer(picture, np.bool_).reshape(dots_down, dots_across)[::-1])
    with _figure(dots_across // DOTS_ACROSS, dots_down // DOTS_DOWN) as plotext:
        plotext.frame(False)
        plotext.xticks([])
        plotext.yticks([])
        plotext.xlim(0, dots_across - 1)
        plotext.ylim(0, dots_down - 1)
        plotext.scatter(xs.tolist(), ys.tolist(), marker="braille")
        rows = without_escapes(plotext.build()).splitlines()
    return np.array([list(map(ord, row)) for row in rows], np.uint32)


@contextmanager
def _figure(width: int, height: int) -> Iterator[ModuleType]:
    import plotext  # slow, and the first frame has no chart

    with _ONE_FIGURE:
        plotext.clear_figure()
        plotext.limit_size(False, False)
        plotext.plot_size(width, height)
        yield plotext
