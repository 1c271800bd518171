"""The folds, seeds, trials and phases that a log numbers, in a heading or as a key."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import raised
from runwatch.core.names.made_up_keys import total_key
from runwatch.core.names.words import MARKER_WORDS, marker_pattern, words_of
from runwatch.core.notes import NoteKind
from runwatch.run.store.table import Table

_MARKER = re.compile(marker_pattern(r"\d{1,9}"))
_CHINESE_FOLD = re.compile(r"第 ?(\d{1,9}) ?折")
# A line with one of these sums up the training that it numbers, and opens none.
_LOOKS_BACK = re.compile(
    r"\b(?:finish\w*|complete\w*|done|pruned|best|results?|final|end(?:ed)?|took|sav\w+|load\w+)\b"
)
_WORDS = frozenset(MARKER_WORDS)
_FILLERS = ("no", "number", "num", "id", "idx", "index", "random", "current", "k")


class Marker(NamedTuple):
    row: int  # how many records came before it
    word: str
    number: int
    total: int | None
    opens: bool  # else it stands after its training


def markers_between(table: Table, start: int, stop: int) -> list[Marker]:
    """Those in these rows, and those said just before one of them."""
    said = (
        marker
        for note in table.notes_between(start, stop, NoteKind.MARKER)
        for marker in _said(note.row, note.text.lower())
    )
    return sorted((*said, *_logged(table, start, stop)), key=lambda marker: marker.row)


def opens_a_stage(text: str) -> bool:
    return not _LOOKS_BACK.search(text.lower())


def _said(row: int, text: str) -> Iterator[Marker]:
    for found in _MARKER.finditer(_CHINESE_FOLD.sub(r" fold \1 ", text)):
        word, number = found["word"] or found["after"], int(found["count"] or found["ordinal"])
        total = int(found["total"]) if found["total"] else None
        yield Marker(row, word, number, total, opens_a_stage(text))


def _logged(table: Table, start: int, stop: int) -> Iterator[Marker]:
    for key, column in table.columns.items():
        if _WORDS.isdisjoint(words_of(key)):
            continue
        words = [word for word in words_of(key) if word not in _FILLERS]
        if len(words) != 1 or words[0] not in _WORDS:
            continue
        first, last = column.index(start), column.index(stop)
        values = column.values[first:last]
        is_new = values != np.append(column.values[first - 1] if first else np.nan, values[:-1])
        totals = table.columns.get(total_key(key))
        for index in raised(is_new & (values % 1 == 0)).tolist():
            rows = column.rows[first + index : first + index + 1]
            total = float(totals.latest(rows)[0]) if totals else np.nan
            count = int(total) if total % 1 == 0 else None
            yield Marker(int(rows[0]), words[0], int(values[index]), count, True)
