"""What a parser found in some bytes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from typing import NamedTuple, TypeVar

import numpy as np

from runwatch.core.arrays import Flags, Floats, Indices
from runwatch.core.line_kinds import LineKind
from runwatch.core.names.made_up_keys import KIND
from runwatch.core.notes import NoteKind


class Values(NamedTuple):
    """One key's values, and the records that hold them."""

    rows: Indices
    values: Floats


class RawNote(NamedTuple):
    row: int  # how many records came before it
    line: int
    kind: NoteKind
    text: str


class Fact(NamedTuple):
    """A setting, or something else that the log states about its run."""

    row: int  # how many records came before it
    key: str
    text: str


class Label(NamedTuple):
    """A cell that holds text."""

    row: int
    key: str
    text: str


class Skipped(NamedTuple):
    line: int
    reason: str
    text: str


Placed = TypeVar("Placed", RawNote, Fact, Label)


def made_of(kind: type[Placed], *columns: Iterable[object]) -> list[Placed]:
    """A call of the named tuple for each would run Python code."""
    return list(map(tuple.__new__, repeat(kind), zip(*columns, strict=True)))


def at_rows(placed: Sequence[Placed], rows: Iterable[int]) -> list[Placed]:
    if not placed:
        return []
    _, *others = zip(*placed, strict=True)
    return made_of(type(placed[0]), rows, *others)


@dataclass(frozen=True, eq=False)
class Batch:
    """Records as columns, with the doubted lines among them.

    Line numbers count from 1, and are 0 in a binary file.
    """

    lines: Indices = field(default_factory=lambda: np.empty(0, np.int32))
    columns: Mapping[str, Values] = field(default_factory=dict)
    units: Mapping[str, str | None] = field(default_factory=dict)
    labels: Sequence[Label] = ()
    key_order: Sequence[str] = ()  # of the keys of values and of labels together
    notes: Sequence[RawNote] = ()
    facts: Sequence[Fact] = ()
    kinds: Mapping[float, LineKind] = field(default_factory=dict)  # by code
    skipped: Sequence[Skipped] = ()
    formats: Mapping[str, int] = field(default_factory=dict)  # records by the name of the format
    # Counted from the end of earlier batches: a last line had been read, and then it went on.
    withdrawn_records: int = 0
    withdrawn_notes: int = 0

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def is_empty(self) -> bool:
        withdrawn = self.withdrawn_records or self.withdrawn_notes
        return not (len(self) or self.notes or self.facts or withdrawn)

    @cached_property
    def is_record(self) -> Flags:
        """Of each row: that it is no doubted line."""
        is_record = np.ones(len(self), np.bool_)
        if kinds := self.columns.get(KIND):
            is_record[kinds.rows] = kinds.values > 0
        return is_record

    def after(self, count: int) -> Batch:
        """Without its first records, and what was said among them."""
        columns = {}
        for key, (rows, values) in self.columns.items():
            if (start := int(np.searchsorted(rows, count))) < len(rows):
                columns[key] = Values(rows[start:] - np.int32(count), values[start:])
        return replace(
            self,
            lines=self.lines[count:],
            columns=columns,
            labels=[
                each._replace(row=each.row - count) for each in self.labels if each.row >= count
            ],
            notes=[r._replace(row=r.row - count) for r in self.notes if r.row >= count],
            facts=[fact._replace(row=max(fact.row - count, 0)) for fact in self.facts],
        )
