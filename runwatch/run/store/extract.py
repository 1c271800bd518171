"""A table that follows a part of another: its records without the doubted lines, or one stage."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Flags, Floats, IndexColumn, Indices, counting, is_among, picked
from runwatch.core.axes import Stretch
from runwatch.core.line_kinds import LineKind
from runwatch.core.names.made_up_keys import BARE_COUNT, KIND, is_of_a_kind, spare_key, total_key
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import RESULTS, Quantity
from runwatch.core.samples import is_sentence
from runwatch.parsers.batch import Placed, at_rows
from runwatch.run.store.column import RawColumn
from runwatch.run.store.config import LoggedConfig
from runwatch.run.store.table import MOST_FACTS, Cut, Facts, Stamp, Table

# Rows are copied this many at a time, which bounds the memory of a cold read.
_SLICE_ROWS = 2**16

# Rows and values of a key, with their unit and the column that they come from.
_Part = tuple[Indices, Floats, str | None, RawColumn]


class Change(NamedTuple):
    """How one kind of line is read otherwise than it was parsed."""

    spare: tuple[str, ...] = ()  # these of its spare numbers are values of a record
    prefix: str = ""  # goes before the names of its results
    # If given, only the lines whose `n/N` of this counter has such an N change, counter and all.
    counter: str | None = None
    lengths: frozenset[float] = frozenset()
    counts_epochs: bool = False  # its `n/N` with no name does

    def name_of(self, key: str) -> str:
        if self.counts_epochs and key in (BARE_COUNT, total_key(BARE_COUNT)):
            return key.replace(BARE_COUNT, "epoch")
        is_counter = self.counter and key in (self.counter, total_key(self.counter))
        is_prefixed = self.prefix and (is_counter or meaning_of(key).quantity in RESULTS)
        return f"{self.prefix} {key}" if is_prefixed else key


class Extract(Table):
    """`changes` are by the code of a kind. Values are borrowed from the source if they can be.

    If `among_samples` is given, what may be a sample is left out, except these kinds.
    """

    def __init__(
        self,
        source: Table,
        start: Cut,
        changes: Mapping[float, Change],
        config: LoggedConfig | None = None,
        among_samples: frozenset[float] | None = None,
    ) -> None:
        super().__init__()
        self.start = self.reached = start
        self.changes = changes
        self.among_samples = among_samples
        self.source_rows = IndexColumn()
        self.formats, self.kinds = source.formats, source.kinds
        self.promoted_kinds = [c for c in changes if changes[c].spare] or source.promoted_kinds
        self.stated = config.copy() if config else self.stated
        self._has_earlier_config = config is not None
        self._source = source
        self._source_state = source.revision, -1
        self._labels_read = 0

    def fits(self, source: Table, stop: Cut) -> bool:
        """Whether it can go on to `stop`, with nothing to take back."""
        is_ahead = any(done > wanted for done, wanted in zip(self.reached, stop, strict=True))
        return source is self._source and source.revision == self._source_state[0] and not is_ahead

    def advance(self, stop: Cut) -> None:
        source, done = self._source, self.reached
        state = source.revision, len(source.stretches)
        if stop == done and state == self._source_state:
            return
        self.version += 1
        self.reached, self._source_state = stop, state
        for first in range(done.row, stop.row, _SLICE_ROWS):
            self._copy_rows(first, min(first + _SLICE_ROWS, stop.row))
        self.stretches = tuple(self._stretches(stop))
        notes = source.notes[done.note : stop.note]
        if self.among_samples is not None:
            notes = [each for each in notes if not is_sentence(each[0].text)]
        moved = self._moved([note for note, _ in notes])
        self.notes += zip(moved, [stretch for _, stretch in notes], strict=True)
        said, new = source.facts, slice(done.fact, stop.fact)
        facts = Facts(self._own_rows(said.rows[new]), said.keys[new], said.texts[new])
        if len(facts) == len(source.facts) < MOST_FACTS and not self._has_earlier_config:
            self.facts, self.stated = facts, source.stated.copy()  # as reading them all would give
        else:
            self.add_facts(facts)
        labels = list(
            takewhile(lambda each: each.row < stop.row, source.labels[self._labels_read :])
        )
        self._labels_read += len(labels)
        self.labels += self._moved([each for each in labels if each.row >= self.start.row])
        own = (key for key in source.key_order if not is_of_a_kind(key))
        self.key_order = dict.fromkeys((*own, *self.columns))

    def stamp_before(self, row: int) -> Stamp | None:
        stamp = self._source.stamp_before(self._source_row(row))
        return stamp and stamp._replace(row=self._rows_before(stamp.row))

    def stamps_between(self, start: int, stop: int) -> Floats:
        return self._source.stamps_between(self._source_row(start), self._source_row(stop))

    def _source_row(self, row: int) -> int:
        rows = self.source_rows.view()
        return int(rows[row]) if row < len(rows) else self.reached.row

    def _rows_before(self, source_row: int) -> int:
        return int(self.source_rows.view().searchsorted(np.int32(source_row)))

    def _moved(self, placed: list[Placed]) -> list[Placed]:
        return at_rows(placed, self._own_rows([each.row for each in placed]))

    def _own_rows(self, source_rows: list[int]) -> list[int]:
        if not source_rows:
            return []
        rows: list[int] = (
            self.source_rows.view().searchsorted(np.array(source_rows, np.int32)).tolist()
        )
        return rows

    def _stretches(self, stop: Cut) -> Iterator[Stretch]:
        """Those that begin later are kept too, so that a note's index stays good."""
        is_open = stop == self._source.end
        for stretch in self._source.stretches:
            if is_open or stretch.first_row <= stop.row:
                row = stretch.first_row
                yield replace(stretch, first_row=self._rows_before(row)) if row else stretch

    def _copy_rows(self, start: int, stop: int) -> None:
        source, first = self._source, len(self)
        codes, is_kept = np.zeros(stop - start), np.ones(stop - start, np.bool_)
        if kinds := source.columns.get(KIND):
            rows, values = kinds.between(start, stop)
            codes[rows - start] = values
            is_kept = codes >= 0
            if self.promoted_kinds:
                is_kept |= is_among(codes, self.promoted_kinds)
            if samples := self._samples_in(values):
                is_kept &= ~is_among(codes, samples)
        new_rows = (is_kept.cumsum() + first - 1).astype(np.int32)
        self.source_rows.extend(counting(start, stop)[is_kept])
        self.lines.extend(source.lines.view()[start:stop][is_kept])
        parts: dict[str, list[_Part]] = {}
        # Keys that are logged together have the same rows, and so lose the same ones.
        shared: dict[tuple[bytes, int], tuple[Indices, Flags | None]] = {}
        for key, unit, column, is_wanted in list(self._columns_of(codes, is_kept, start)):
            rows, values = column.between(start, stop)
            if not len(rows):
                continue
            if (name := (rows.tobytes(), id(is_wanted))) not in shared:
                at = np.subtract(rows, start, dtype=np.intp)
                is_there = is_wanted[at]
                chosen = is_there if np.count_nonzero(is_there) < len(at) else None
                shared[name] = new_rows[at if chosen is None else at[chosen]], chosen
            rows, chosen = shared[name]
            if len(rows):
                parts.setdefault(key, []).append((rows, picked(values, chosen), unit, column))
        columns = {key: _merged(each) for key, each in parts.items()}
        for key in sorted(columns, key=lambda key: columns[key][0].item(0)):
            rows, values, unit, like = columns[key]
            if key not in self.columns:
                self._add_column(key, RawColumn(unit, like, like.index(start)))
            self.columns[key].extend(rows, values)

    def _samples_in(self, codes: Floats) -> list[float]:
        if self.among_samples is None:
            return []
        new = {*codes[codes > 0].tolist()} - self.among_samples
        return [code for code in new if may_be_a_sample(self.kinds[code])]

    def _columns_of(
        self, codes: np.ndarray, is_kept: Flags, start: int
    ) -> Iterator[tuple[str, str | None, RawColumn, Flags]]:
        """Each key with its unit, the column that it comes from, and the rows that it may take."""
        source, renamed = self._source, dict[str, Flags]()
        for code, change in self.changes.items():
            kind, is_own = source.kinds[code], codes == code
            if change.counter:
                lengths = source.columns[total_key(change.counter)].dense(start, start + len(codes))
                is_own &= is_among(lengths, change.lengths)
            for key in kind.keys:
                if (name := change.name_of(key)) != key and key in source.columns:
                    renamed[key] = renamed.get(key, is_kept) & ~is_own
                    yield name, source.columns[key].unit, source.columns[key], is_own
            for slot, (key, unit) in enumerate(kind.spare):
                if key in change.spare and (column := source.columns.get(spare_key(slot))):
                    yield change.name_of(key), unit, column, is_own
        for key, column in source.columns.items():
            if not is_of_a_kind(key):
                yield key, column.unit, column, renamed.get(key, is_kept)


def _merged(parts: list[_Part]) -> _Part:
    if len(parts) == 1:
        return parts[0]
    rows, values, units, origins = zip(*parts, strict=True)
    distinct, order = np.unique(np.concatenate(rows), return_index=True)
    return distinct, np.concatenate(values)[order], units[0], origins[0]


@lru_cache(maxsize=8192)
def may_be_a_sample(kind: LineKind) -> bool:
    """A sentence, or a line of code: one with no name that means anything."""
    return kind.is_sentence or all(meaning_of(key).quantity is Quantity.OTHER for key in kind.keys)
