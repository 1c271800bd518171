"""The plotting area: characters and their inks, drawn from back to front."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from runwatch.core.arrays import Flags, Floats
from runwatch.plot import plotter
from runwatch.plot.plotter import BLANK, DOTS_ACROSS, DOTS_DOWN
from runwatch.plot.scales import Scale
from runwatch.tui.drawing.line import Ink, Line, Span

_INKS = {int(ink): ink for ink in Ink}


class Canvas:
    def __init__(self, width: int, height: int, y: Scale, ascii_only: bool) -> None:
        self._y = y
        self._dots_down = height * DOTS_DOWN
        self._encode = plotter.in_ascii if ascii_only else plotter.braille
        self._glyphs = np.full((height, width), BLANK, np.uint32)
        self._inks = np.zeros((height, width), np.uint8)
        self._claims = np.zeros((height, width), np.intp)  # how many curves cross each cell

    def row_of(self, height: float) -> int | None:
        dot = int(self._dots(np.array([height]))[0])
        return dot // DOTS_DOWN if 0 <= dot < self._dots_down else None

    def line(self, heights: Floats, spread: tuple[Floats, Floats] | None = None) -> Flags:
        """The dots of an unbroken line through one height a column, as thick as `spread`."""
        middle = self._dots(heights)
        rise = np.nan_to_num(np.diff(middle))
        # Each of two neighbours covers half of the dots that lie between them.
        between = np.maximum(np.abs(rise) - 1, 0)
        onward = middle + np.append(np.sign(rise) * np.floor(between / 2), 0)
        backward = middle - np.insert(np.sign(rise) * np.ceil(between / 2), 0, 0)
        ends = np.array([middle, onward, backward, *map(self._dots, spread or ())])
        rows = np.arange(self._dots_down)[:, np.newaxis]
        return np.asarray((rows >= np.fmin.reduce(ends)) & (rows <= np.fmax.reduce(ends)))

    def backdrop(self, ink: Ink, pictures: Sequence[Flags]) -> None:
        """Dots that give way to any curve that crosses their cell. They are drawn first."""
        if pictures:
            self._glyphs = self._encode(np.logical_or.reduce(pictures))
            self._inks[self._glyphs != BLANK] = ink

    def curve(self, ink: Ink, dots: Flags) -> None:
        """Curves that cross one cell all keep their dots, and take turns at its one colour."""
        glyphs = self._encode(dots)
        is_drawn = glyphs != BLANK
        is_shared = is_drawn & (self._claims > 0)
        glyphs[is_shared] = plotter.overlaid(self._glyphs[is_shared], glyphs[is_shared])
        self._claims += is_drawn
        has_turn = np.arange(glyphs.shape[1]) % np.maximum(self._claims, 1) == 0
        self._glyphs[is_drawn] = glyphs[is_drawn]
        self._inks[is_drawn & has_turn] = ink

    def symbol(self, dot_column: int, height: float, character: str, ink: Ink) -> None:
        if (row := self.row_of(height)) is not None:
            self._glyphs[row, dot_column // DOTS_ACROSS] = ord(character)
            self._inks[row, dot_column // DOTS_ACROSS] = ink

    def point_out(self, column: int, height: float, ink: Ink) -> None:
        """Mark one value. One that lies off the chart gets an arrow at that edge."""
        inside = min(max(height, self._y.low), self._y.high)
        character = "●" if inside == height else "↑" if height > inside else "↓"
        self.symbol(column * DOTS_ACROSS, inside, character, ink)

    def rule(self, column: int, character: str, ink: Ink) -> None:
        """A vertical line behind the curves."""
        is_free = self._glyphs[:, column] == BLANK
        self._glyphs[is_free, column] = ord(character)
        self._inks[is_free, column] = ink

    def lines(self) -> list[Line]:
        height, width = self._glyphs.shape
        text = self._glyphs.astype("<u4").tobytes().decode("utf-32-le")
        # A blank takes the ink before it, so that a row is a few long spans and few bytes.
        inked = np.where(self._inks > 0, np.arange(width), 0)
        inks = np.take_along_axis(self._inks, np.maximum.accumulate(inked, axis=1), axis=1).ravel()
        is_start = np.append(True, inks[1:] != inks[:-1])
        is_start[::width] = True
        starts = np.flatnonzero(is_start)
        lines: list[Line] = [[] for _ in range(height)]
        spans = pairwise([*starts.tolist(), len(text)])
        for (start, stop), ink in zip(spans, inks[starts].tolist(), strict=True):
            lines[start // width].append(Span(text[start:stop], _INKS.get(ink, Ink.TEXT)))
        return lines

    def _dots(self, heights: Floats) -> Floats:
        """Rows of dots from the top. What is far off the chart is brought near to it."""
        low, high = self._y.low, self._y.high
        near = np.clip(heights, 2 * low - high, 2 * high - low)
        return np.rint((high - near) / (high - low) * (self._dots_down - 1))
