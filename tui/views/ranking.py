"""The tables of a ranking, one below the other."""

from collections.abc import Sequence
from typing import NamedTuple

from runwatch.tui.drawing.box import aside, title
from runwatch.tui.drawing.line import TONE_INKS, Ink, Line, Span, wrapped
from runwatch.tui.drawing.table import Column, table
from runwatch.wording.ranking import Sheet

_NARROWEST, _NARROWEST_UNRANKED = 14, 26
_VERDICT_LINES = 2


class Listing(NamedTuple):
    lines: list[Line]
    places: list[int]  # the line of each row, through all the tables


def listing(sheets: Sequence[Sheet], remarks: Sequence[str], chosen: int, width: int) -> Listing:
    lines: list[Line] = []
    places: list[int] = []
    for sheet in sheets:
        lines += [[], title(sheet.title)] if lines else [title(sheet.title)]
        if verdict := sheet.verdict:
            parts = wrapped(verdict.text, width, _VERDICT_LINES)
            lines += ([Span(part, TONE_INKS[verdict.tone])] for part in parts)
        own = chosen - len(places)
        places += range(len(lines) + 1, len(lines) + 1 + len(sheet.rows))
        lines += table([_column(sheet, at, own) for at in range(len(sheet.headings))], width, own)
    return Listing([*lines, *([[]] if remarks else []), *map(aside, remarks)], places)


def _column(sheet: Sheet, index: int, chosen: int) -> Column:
    heading, figure = sheet.headings[index], sheet.figure
    cells = [[Span(row[index], Ink.STRONG if index == figure else Ink.TEXT)] for row in sheet.rows]
    if index == 0:
        marks = (Span("▸ " if at == chosen else "  ", Ink.ACCENT) for at in range(len(cells)))
        marked = [[mark, *cell] for mark, cell in zip(marks, cells, strict=True)]
        return Column(f"  {heading}", marked, 30, least=_NARROWEST)
    if figure is None:
        return Column(heading, cells, 20 + index, least=_NARROWEST_UNRANKED)
    # The figures give way last, and of the settings the first two stay longer than the run.
    weight = 29 if figure <= index <= figure + 2 else 28 - 4 * index if index < figure else 19
    return Column(heading, cells, weight, index == figure, _NARROWEST, index == figure)
