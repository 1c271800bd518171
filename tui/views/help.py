"""The table of keys, in as many columns as fit."""

from itertools import zip_longest

from runwatch.tui.drawing.box import aside, title
from runwatch.tui.drawing.line import Ink, Line, Span, padded
from runwatch.tui.keys import BINDINGS

_LABEL_WIDTH, _COLUMN_WIDTH, _WIDEST_COLUMN = 9, 38, 50
_MARKS = (
    ("~", Ink.STRONG, "inferred; --explain says how"),
    ("● ✓", Ink.GOOD, "running; finished"),
    ("◆ ◇", Ink.WARNING, "stalled; disconnected"),
    ("■", Ink.WARNING, "cancelled"),
    ("✗", Ink.BAD, "dead; a critical incident"),
    ("▲", Ink.WARNING, "a warning"),
    ("• ↻", Ink.QUIET, "for information; a restart"),
    ("↑ ↓", Ink.QUIET, "values lie off the chart"),
    ("⣿⣿", Ink.RANGE, "raw range behind smoothing"),
)


def help_lines(width: int, height: int) -> list[Line]:
    sections = [
        [title(scope), *(_row(key.label, Ink.ACCENT, key.help) for key in bindings), []]
        for scope, bindings in BINDINGS.items()
    ]
    sections.append([title("Marks"), *(_row(*mark) for mark in _MARKS), []])
    count = max(1, min(width // _COLUMN_WIDTH, 3))
    columns: list[list[Line]] = [[] for _ in range(count)]
    for section in sections:
        min(columns, key=len).extend(section)
    each = min(width // count, _WIDEST_COLUMN)
    lines = [
        [span for cell in row for span in padded(cell or [], each)] for row in zip_longest(*columns)
    ][:-1]
    closing = aside("The mouse works too: click to choose, wheel to scroll or zoom.")
    return [[], *lines, [], closing] if len(lines) + 3 <= height else lines


def _row(label: str, ink: Ink, text: str) -> Line:
    return [Span(label.ljust(_LABEL_WIDTH), ink), Span(text)]
