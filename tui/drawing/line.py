"""A line is a list of spans. A span says what its text means; the theme picks the colour."""

from collections.abc import Iterable, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from runwatch.wording.clauses import SEPARATOR, Clause, Tone, fitted


class Ink(IntEnum):
    TEXT = auto()
    STRONG = auto()
    QUIET = auto()
    FAINT = auto()
    ACCENT = auto()
    GOOD = auto()
    WARNING = auto()
    BAD = auto()
    RANGE = auto()  # the raw values behind a smoothed curve
    PACE = auto()  # large areas, which must not outshine the text
    MEMORY = auto()
    STRAIN = auto()
    BLUE = auto()
    ORANGE = auto()
    GREEN = auto()
    PINK = auto()
    YELLOW = auto()
    VIOLET = auto()


class Background(IntEnum):
    PAGE = auto()
    BAR = auto()
    TRACK = auto()
    SELECTED = auto()
    MATCH = auto()
    SHADE_1 = auto()
    SHADE_2 = auto()
    SHADE_3 = auto()
    SHADE_4 = auto()


class Span(NamedTuple):
    text: str
    ink: Ink = Ink.TEXT
    background: Background = Background.PAGE


Line = list[Span]

CURVE_INKS = (Ink.BLUE, Ink.ORANGE, Ink.GREEN, Ink.PINK, Ink.YELLOW, Ink.VIOLET)
SHADES = (Background.SHADE_1, Background.SHADE_2, Background.SHADE_3, Background.SHADE_4)
TONE_INKS = {
    Tone.PLAIN: Ink.TEXT,
    Tone.QUIET: Ink.QUIET,
    Tone.GOOD: Ink.GOOD,
    Tone.WARNING: Ink.WARNING,
    Tone.BAD: Ink.BAD,
}


def cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def width_of(line: Line) -> int:
    return sum(cells(span.text) for span in line)


def cropped(line: Line, width: int) -> Line:
    """At most `width` cells, with an ellipsis where some were cut."""
    if width_of(line) <= width:
        return line
    kept, room = [], width - 1
    for span in line if width > 0 else ():
        if cells(span.text) > room:
            kept.append(span._replace(text=set_cell_size(span.text, room) + "…"))
            break
        kept.append(span)
        room -= cells(span.text)
    return kept


def padded(line: Line, width: int, *, to_right: bool = False) -> Line:
    """Exactly `width` cells."""
    gap = width - width_of(line)
    if gap <= 0:
        return cropped(line, width) if gap else line
    return [Span(" " * gap), *line] if to_right else [*line, Span(" " * gap)]


def spread(left: Line, right: Line, width: int) -> Line:
    """One part at each end. The right one is left out if both do not fit."""
    gap = width - width_of(left) - width_of(right)
    return [*left, Span(" " * gap), *right] if gap > 0 else padded(left, width)


def centred(line: Line, width: int) -> Line:
    return [Span(" " * max(0, (width - width_of(line)) // 2)), *line]


def on(background: Background, line: Line) -> Line:
    return [
        Span(text, ink, background if own is Background.PAGE else own) for text, ink, own in line
    ]


def joined(parts: Iterable[Line], between: str = SEPARATOR) -> Line:
    line: Line = []
    for part in filter(None, parts):
        line += [Span(between, Ink.QUIET), *part] if line else part
    return line


def inked(clause: Clause, plain: Ink = Ink.TEXT) -> Span:
    return Span(clause.text, plain if clause.tone is Tone.PLAIN else TONE_INKS[clause.tone])


def clause_line(clauses: Sequence[Clause], width: int, plain: Ink = Ink.TEXT) -> Line:
    return joined([inked(clause, plain)] for clause in fitted(clauses, width, cells))


def abridged(name: str, width: int) -> str:
    """A name cut in its middle, as names so often differ only at one end."""
    if cells(name) <= width:
        return name
    if width <= 0:
        return ""
    end = name[len(name) - width // 2 :]
    while cells(end) > width // 2:
        end = end[1:]
    return set_cell_size(name, width - 1 - cells(end)) + "…" + end


def cut_between_words(text: str, width: int) -> str:
    """Cut inside a word, `every 594 steps` might read as `every 594 s…`."""
    return text if cells(text) <= width else wrapped(text, width - 1, 2)[0] + "…"


def wrapped(text: str, width: int, most_lines: int) -> list[str]:
    """Broken between words. What does not fit stays on the last line, for `cropped` to cut."""
    lines: list[str] = []
    while cells(text) > width > 0 and len(lines) < most_lines - 1:
        head = chop_cells(text[: width + 1], width)[0] or text[0]
        if text[len(head) : len(head) + 1] != " " and " " in head[width // 3 :]:
            head = head.rpartition(" ")[0]
        lines.append(head)
        text = text[len(head) :].lstrip()
    return [*lines, text]
