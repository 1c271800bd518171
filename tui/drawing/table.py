"""Tables that give up their least important columns when they are short of room."""

from collections.abc import Sequence
from dataclasses import dataclass

from runwatch.tui.drawing.line import Background, Ink, Line, Span, cells, on, padded, width_of

_GAP = 2


@dataclass(frozen=True)
class Column:
    """A column with `least` may be narrowed to that many cells before any is dropped.

    One with no heading is a gauge, and stays close to the figure on its left.
    """

    heading: str
    cells: Sequence[Line]
    weight: int = 0
    to_right: bool = False
    least: int | None = None
    is_sorted: bool = False

    @property
    def width(self) -> int:
        return max(cells(self.heading), *map(width_of, self.cells))


def table(columns: Sequence[Column], width: int, selected: int | None = None) -> list[Line]:
    """The headings, then the rows. A column with nothing in it is left out."""
    filled = [column for column in columns if any(map(width_of, column.cells))]
    widths, gap = _widths(filled, width)
    rows: list[Line] = [[] for _ in range(1 + len(columns[0].cells))]
    for at, size in widths.items():
        column = filled[at]
        heading = [Span(column.heading, Ink.ACCENT if column.is_sorted else Ink.QUIET)]
        for row, cell in zip(rows, [heading, *column.cells], strict=True):
            row += [Span(" " * (gap if column.heading else 1))] if row else []
            row += padded(cell, size, to_right=column.to_right)
    if selected is not None and 0 <= selected < len(rows) - 1:
        rows[selected + 1] = on(Background.SELECTED, padded(rows[selected + 1], width))
    return rows


def full_width(columns: Sequence[Column]) -> int:
    """What the table needs to cut nothing."""
    return sum(column.width + _GAP for column in columns) - _GAP


def window(top: int, selected: int, count: int, height: int) -> range:
    """The rows to show: from `top`, moved as little as keeps the selected one in view."""
    top = max(0, min(max(top, selected - height + 1), selected, count - height))
    return range(top, min(count, top + max(0, height)))


def _widths(columns: Sequence[Column], width: int) -> tuple[dict[int, int], int]:
    wanted = [column.width for column in columns]
    least = [min(size, column.least or size) for size, column in zip(wanted, columns, strict=True)]
    by_weight = sorted(range(len(columns)), key=lambda at: -columns[at].weight)
    kept: dict[int, int] = {}
    room = width + _GAP
    for at in by_weight:
        needed = least[at] + (_GAP if columns[at].heading else 1)
        if needed <= room:
            kept[at] = least[at]
            room -= needed
    for at in kept:
        growth = min(room, wanted[at] - kept[at])
        kept[at] += growth
        room -= growth
    return dict(sorted(kept.items())), _GAP + (room >= len(kept))
