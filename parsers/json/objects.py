"""What a parsed JSON object holds: a record, a whole run, settings, or a wrapped line of text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import RESULTS, Quantity
from runwatch.core.names.words import EVALUATION_WORDS, TRAINING_OR_EVALUATION
from runwatch.parsers.collector import Collector
from runwatch.parsers.json.documents import inner_rows
from runwatch.parsers.lines import Lines
from runwatch.parsers.tables.cells import add_cells
from runwatch.parsers.tables.rows import (
    Row,
    Rows,
    Standing,
    facts_of,
    flattened,
    is_plain_record,
    message_of,
)
from runwatch.parsers.values.numbers import DIGITS_AS_ZERO

# Stands in for the object, when the text before it goes on to the reader of text.
OBJECT_MARK = "{…}"

_PHASE_WORDS = "|".join(sorted(TRAINING_OR_EVALUATION))
_PHASE = re.compile(rf"(?i)\b({_PHASE_WORDS})\b(?![./])".encode())
_LINE_BREAK = re.compile(r"[\n\r\x08\0]")
_ROWS_JUDGED = 8
_MOST_JUDGED = 64


@dataclass(slots=True)
class Found:
    tree: dict[str, object]
    prefix: bytes  # the text before it on its first line
    opening_lines: Sequence[int]  # of each object in it, where that was looked at
    is_in_array: bool


class TreeReader:
    def __init__(self, named_keys: Collection[str]) -> None:
        self.rows = Rows(named_keys)
        self.texts: list[tuple[int, bytes]] = []  # for the readers that come after
        self.has_records = False
        self.is_document = False
        self._plain: dict[tuple[object, ...], bool] = {}

    def read(self, found: Found, place: int, out: Collector) -> int:
        """Gives the next free place."""
        row = flattened(found.tree)
        # A later object that holds a list of records repeats the history.
        may_be_document = not (self.has_records or found.prefix or found.is_in_array)
        if may_be_document and (end := self._read_document(found, place, out)) > place:
            out.facts(place, facts_of(row))
            return end
        if not (found.is_in_array and "error" in row) and (message := self._wrapped_message(row)):
            return self._unwrap(row, message, place, out)
        if self.rows.add(out, place, row, _standing(found), _phase(found.prefix)):
            self.has_records = True
            self.is_document |= found.is_in_array
            if found.opening_lines:
                out.move(place, found.opening_lines[0])
        if found.prefix:
            self.texts.append((place, found.prefix + OBJECT_MARK.encode()))
        return place + 1

    def take_if_plain(self, tree: Row, place: int) -> bool:
        """Of an object alone on its line. Those that differ only in numbers are judged once."""
        if not self.has_records:
            return False
        likeness = (*tree, *[cell if type(cell) is str else type(cell) for cell in tree.values()])
        if (is_plain := self._plain.get(likeness)) is None:
            if len(self._plain) >= _MOST_JUDGED:
                return False
            is_plain = self._plain[likeness] = is_plain_record(tree)
        if is_plain:
            self.rows.append(place, tree)
        return is_plain

    def _read_document(self, found: Found, place: int, out: Collector) -> int:
        inner = inner_rows(found.tree)
        if not any(self.rows.counts(each.row, Standing.BARE) for each in inner[:_ROWS_JUDGED]):
            return place
        self.has_records = self.is_document = True
        for at, (row, ordinal, phase) in enumerate(inner, place):
            standing = Standing.BARE if ordinal else Standing.LISTED
            if self.rows.add(out, at, row, standing, phase) and ordinal < len(found.opening_lines):
                out.move(at, found.opening_lines[ordinal])
        return place + len(inner)

    def _wrapped_message(self, row: Row) -> str | None:
        if (message := message_of(row)) is None:
            return None
        numeric = (key for key, cell in row.items() if not isinstance(cell, str))
        if any(meaning_of(key).quantity in RESULTS for key in numeric):
            return None
        is_failed_row = "error" in row and self.rows.counts(row, Standing.BARE)
        untimed = {key: cell for key, cell in row.items() if not _is_time(key)}
        return None if is_failed_row or self.rows.counts(untimed, Standing.QUOTED) else message

    def _unwrap(self, row: Row, message: str, place: int, out: Collector) -> int:
        """The message goes on as text, and keeps the time of its wrapper."""
        texts = filter(None, _LINE_BREAK.split(message))
        placed = [(at, text.encode(errors="replace")) for at, text in enumerate(texts, place)]
        self.texts += placed
        for key in filter(_is_time, row):
            add_cells(out, key, Lines.of(placed).places, [row[key]] * len(placed))
        return place + len(placed)


def _standing(found: Found) -> Standing:
    if found.is_in_array:
        return Standing.LISTED
    return Standing.QUOTED if found.prefix or len(set(found.opening_lines)) > 1 else Standing.BARE


def _phase(prefix: bytes) -> str | None:
    return _phase_in(prefix.translate(DIGITS_AS_ZERO)) if prefix else None


@lru_cache(maxsize=256)  # by the outline, as a timestamp makes each prefix new
def _phase_in(outline: bytes) -> str | None:
    words: list[bytes] = _PHASE.findall(outline)
    word = words[-1].decode().lower() if words else None
    return word if word in EVALUATION_WORDS else None


def _is_time(key: str) -> bool:
    return meaning_of(key).quantity is Quantity.TIME
