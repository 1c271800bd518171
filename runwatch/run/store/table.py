"""Every record of a log as it was read, before any key has a role."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Floats, IndexColumn, Indices, kept, raised
from runwatch.core.axes import Place, Stretch
from runwatch.core.line_kinds import LineKind
from runwatch.core.names.made_up_keys import TIMESTAMP
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import Quantity, Variant
from runwatch.core.notes import NoteKind
from runwatch.parsers.batch import Batch, Label, Placed, RawNote, at_rows
from runwatch.run.store.column import RawColumn
from runwatch.run.store.config import LoggedConfig

_KEPT_ONCE_IN_A_ROW = (
    NoteKind.CHECKPOINT,
    NoteKind.EVALUATION,
    NoteKind.AFTERMATH,
)
# Between two records, no more than this many of one kind are kept.
_MOST_NOTES_IN_A_ROW = 256


# A log that prints ever new settings must not fill the memory.
MOST_FACTS = 50_000
_ROW = attrgetter("row")


def _moved(placed: Sequence[Placed], rows: int) -> Sequence[Placed]:
    return at_rows(placed, [each.row + rows for each in placed]) if rows else placed


class Cut(NamedTuple):
    """A place in a table: how many of its rows, notes and facts lie before it."""

    row: int = 0
    note: int = 0
    fact: int = 0


class Stamp(NamedTuple):
    """The timestamp of a line, which need be no record."""

    seconds: float
    row: int  # how many rows came before it


class Facts:
    """As columns, so that another table can give them other rows without making each anew."""

    def __init__(self, rows: list[int], keys: list[str], texts: list[str]) -> None:
        self.rows, self.keys, self.texts = rows, keys, texts

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[int, str, str]]:
        return zip(self.rows, self.keys, self.texts, strict=True)

    def extend(self, facts: Sequence[tuple[int, str, str]]) -> None:
        self.rows += map(itemgetter(0), facts)
        self.keys += map(itemgetter(1), facts)
        self.texts += map(itemgetter(2), facts)


class Table:
    """Rows only grow while `revision` stays the same."""

    def __init__(self) -> None:
        self.revision = 0
        self.version = 0  # changes with anything in it
        self.lines = IndexColumn()
        self.columns: dict[str, RawColumn] = {}
        self.stretches: tuple[Stretch, ...] = ()
        self.notes: list[tuple[RawNote, int]] = []  # each with the index of its stretch
        self.facts = Facts([], [], [])  # those that changed something
        self.kinds: dict[float, LineKind] = {}
        self.promoted_kinds: Sequence[float] = ()  # doubted, and yet among its records
        self.labels: list[Label] = []
        self.key_order: dict[str, None] = {}
        self.stated = LoggedConfig()
        self.formats: Counter[str] = Counter()
        self._by_quantity: dict[Quantity, list[str]] = {}
        self._among: dict[frozenset[Quantity], list[str]] = {}
        self._by_variant: dict[Variant, list[str]] = {}
        self._notes_by_kind: defaultdict[NoteKind, list[RawNote]] = defaultdict(list)
        self._notes_sorted = 0
        self._said_since_record: dict[NoteKind, int] = {}
        self.records_end = 0  # the row after the last that is no doubted line
        self._was_kept: deque[bool] = deque(maxlen=64)

    def __len__(self) -> int:
        return len(self.lines.view())

    @property
    def end(self) -> Cut:
        return Cut(len(self), len(self.notes), len(self.facts))

    def keys(self, quantity: Quantity) -> list[str]:
        """In the order in which they first appeared."""
        return self._by_quantity.get(quantity, [])

    def keys_among(self, quantities: frozenset[Quantity]) -> list[str]:
        if (keys := self._among.get(quantities)) is None:
            keys = self._among[quantities] = [key for q in quantities for key in self.keys(q)]
        return keys

    def keys_of(self, variant: Variant) -> list[str]:
        return self._by_variant.get(variant, [])

    def training_keys(self, quantity: Quantity) -> list[str]:
        return [key for key in self.keys(quantity) if not meaning_of(key).evaluation]

    def place(self, note: RawNote, stretch_index: int) -> Place:
        stretch = self.stretches[stretch_index]
        return Place(stretch.source, note.line or None, stretch.is_current)

    def notes_of(self, kind: NoteKind) -> Sequence[RawNote]:
        if self._notes_sorted < len(self.notes):
            for note, _ in self.notes[self._notes_sorted :]:
                self._notes_by_kind[note.kind].append(note)
            self._notes_sorted = len(self.notes)
        return self._notes_by_kind.get(kind, ())

    def notes_between(
        self, start: int, stop: int, kind: NoteKind | None = None
    ) -> Sequence[RawNote]:
        """Those that come just before one of these rows."""
        if kind:
            notes = self.notes_of(kind)
            return notes[bisect_left(notes, start, key=_ROW) : bisect_left(notes, stop, key=_ROW)]
        first, last = (
            bisect_left(self.notes, row, key=lambda each: each[0].row) for row in (start, stop)
        )
        return [note for note, _ in self.notes[first:last]]

    def follows(self, row: int, kind: NoteKind) -> bool:
        return bool(self.notes_between(row, row + 1, kind))

    def stamp_before(self, row: int) -> Stamp | None:
        stamps = self.columns.get(TIMESTAMP)
        if stamps is None or not (index := stamps.index(row)):
            return None
        own = int(stamps.rows[index - 1])
        return Stamp(float(stamps.values[index - 1]), own)

    def stamps_between(self, start: int, stop: int) -> Floats:
        stamps = self.columns.get(TIMESTAMP)
        return stamps.between(start, stop)[1] if stamps else np.empty(0)

    def enter(self, source: str, replaces: bool = False) -> None:
        """Later rows come from this file, or from a new version of it."""
        if replaces:
            self.stretches = tuple(
                replace(each, is_current=False) if each.source == source else each
                for each in self.stretches
            )
            self.revision += 1
        if replaces or not self.stretches or self.stretches[-1].source != source:
            self.version += 1
            self.stretches += (Stretch(len(self), source),)

    def extend(self, batch: Batch) -> None:
        self.version += not batch.is_empty
        if batch.withdrawn_records or batch.withdrawn_notes:
            self._withdraw(batch.withdrawn_records, batch.withdrawn_notes)
        first = len(self)
        self.lines.extend(batch.lines)
        moved: dict[int, Indices] = {}  # keys that are logged together share their rows
        for key, (rows, values) in batch.columns.items():
            if key not in self.columns:
                self._add_column(key, RawColumn(batch.units[key]))
            if (own := moved.get(id(rows))) is None:
                own = kept(rows + np.int32(first) if first else rows, np.int32)
                moved[id(rows)] = own
            self.columns[key].extend(own, values)
        if len(batch) or batch.notes:
            ends = np.concatenate(([self.records_end], raised(batch.is_record) + (first + 1)))
            notes = _moved(batch.notes, first)
            before = ends[ends.searchsorted([note.row for note in notes], "right") - 1]
            self._add_notes(notes, before.tolist())
            self.records_end = int(ends[-1])
        self.labels += _moved(batch.labels, first)
        self.key_order |= dict.fromkeys(batch.key_order)
        self.add_facts(_moved(batch.facts, first))
        self.kinds |= batch.kinds
        if batch.formats:
            self.formats.update(batch.formats)

    def add_facts(self, facts: Iterable[tuple[int, str, str]]) -> None:
        self.facts.extend(self.stated.add(facts)[: MOST_FACTS - len(self.facts)])

    def _add_column(self, key: str, column: RawColumn) -> None:
        self.columns[key] = column
        self._among.clear()
        meaning = meaning_of(key)
        self._by_quantity.setdefault(meaning.quantity, []).append(key)
        self._by_variant.setdefault(meaning.variant, []).append(key)

    def _add_notes(self, notes: Sequence[RawNote], records_before: Sequence[int]) -> None:
        counts, stretch = self._said_since_record, len(self.stretches) - 1
        last_row, _, last_kind, _ = self.notes[-1][0] if self.notes else (-1, 0, None, "")
        for note, before in zip(notes, records_before, strict=True):
            row, _, kind, _ = note
            if last_row < before:
                counts.clear()
            said = counts[kind] = counts.get(kind, 0) + 1
            is_repeat = said > 1 and kind is last_kind and kind in _KEPT_ONCE_IN_A_ROW
            self._was_kept.append(is_kept := not is_repeat and said <= _MOST_NOTES_IN_A_ROW)
            if is_kept:
                self.notes.append((note, stretch))
                last_row, last_kind = row, kind

    def _withdraw(self, records: int, notes: int) -> None:
        self.revision += 1
        self._notes_by_kind, self._notes_sorted = defaultdict(list), 0
        for _ in range(min(notes, len(self._was_kept))):
            if self._was_kept.pop():
                self.notes.pop()
        count = max(len(self) - records, self.stretches[-1].first_row)
        self.lines.truncate(count)
        self.records_end = min(self.records_end, count)
        self.labels = [label for label in self.labels if label.row < count]
        for key, column in list(self.columns.items()):
            if column.rows[-1] >= count:
                column.truncate(count)
            if not column:
                del self.columns[key]
                self._among.clear()
                self._by_quantity[meaning_of(key).quantity].remove(key)
                self._by_variant[meaning_of(key).variant].remove(key)
