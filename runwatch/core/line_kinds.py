"""Kinds of line, and what a parser may hold against one. Parsers describe; the run decides."""

from enum import StrEnum
from typing import NamedTuple

# No line that recurs has more numbers that are no part of a record.
MOST_SPARE_NUMBERS = 64
_CODES = 2**52  # which a double holds exactly


class Doubt(StrEnum):
    """Why a line's numbers are not taken for a record at first sight."""

    SETTINGS = "it reads as settings"
    LOOKS_BACK = "it looks back or ahead"
    SUMS_UP = "it sums up other lines"
    WARNING = "it is a warning or an error"
    SENTENCE = "it reads as a sentence"
    NAMELESS = "its numbers have no known name"
    AFTER_THE_END = "it follows the end of the training"
    OTHER_BAR = "its bar does not say that it trains"
    LOADING_BAR = "its bar loads data or weights"


class LineKind(NamedTuple):
    """Lines that differ only in their numbers, their padding or their later words."""

    label: str  # the words before the first value
    keys: tuple[str, ...]  # of its values as a record
    spare: tuple[tuple[str, str | None], ...] = ()  # the name and unit of each other number
    doubt: Doubt | None = None
    unit_name: str | None = None  # what its bar counts
    is_sentence: bool = False
    has_bare_count: bool = False  # its step is an `n/N` that has no name


def code_of(kind: LineKind) -> float:
    """Stands for a kind in a column, the same throughout a process. A doubted one's is negative."""
    code = float(1 + hash(kind) % _CODES)
    return -code if kind.doubt else code
