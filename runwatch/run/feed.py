"""One source's way into a run."""

from collections import deque
from dataclasses import replace

import numpy as np

from runwatch.core.arrays import IndexColumn, counting
from runwatch.core.axes import Place
from runwatch.core.names.made_up_keys import ARRIVAL
from runwatch.core.notes import SIGNS
from runwatch.core.options import Options
from runwatch.core.snapshot import Skip, SourceInfo
from runwatch.insight.state.write_gaps import WriteGaps
from runwatch.parsers.batch import Batch, Values
from runwatch.parsers.parser import Parser
from runwatch.run.rewrites import Rewrite
from runwatch.run.store.table import Table

MOST_SKIPS_SHOWN = 5
# Keeps the parser's working memory small, however much is handed over at once.
_SLICE_BYTES = 2**20
# A batch costs a fixed time for each key, so long lines are parsed this many at a time.
_FEWEST_LINES = 128
_MOST_HELD_SLICES = 16
# Only the rows of one last line are ever taken back.
_MOST_WITHDRAWN = 256


class Feed:
    def __init__(self, source: str, table: Table, options: Options) -> None:
        self.source = source
        self.modified_at: float | None = None  # when the source last changed, if that is known
        self.write_gaps = WriteGaps()
        self.skipped_lines = 0
        self.skips: tuple[Skip, ...] = ()
        self.is_quiet = False
        self._table = table
        self._options = options
        self._parser = Parser(options)
        self._held: list[bytes] = []
        self._held_lines = 0
        self._record_lines = IndexColumn()
        self._were_records: deque[bool] = deque(maxlen=_MOST_WITHDRAWN)
        self._first_row = len(table)
        self._rewrite: Rewrite | None = None

    @property
    def info(self) -> SourceInfo:
        lines = self._record_lines.view()
        return SourceInfo(
            self.source,
            encoding=self._parser.encoding,
            is_binary=self._parser.is_binary,
            record_lines=lines,
        )

    @property
    def is_store(self) -> bool:
        return self._parser.is_transcript

    def write(self, data: bytes, arrived: float | None = None) -> None:
        """`arrived` is None for what the source held before it was followed."""
        self.is_quiet = False
        self.write_gaps.add(len(data), arrived)
        self.modified_at = arrived or self.modified_at
        for start in range(0, len(data), _SLICE_BYTES):
            piece = data[start : start + _SLICE_BYTES]
            self._held.append(piece)
            if arrived is not None or len(piece) < _SLICE_BYTES or self._holds_enough():
                self._parse_held(arrived)
        self.write_gaps.is_store = self.is_store

    def settle(self) -> None:
        """The source has ended, or has gone quiet."""
        if self._held:
            self._parse_held(None)
        for batch in self._parser.settle():
            self._take(batch, self.write_gaps.last_arrival)
        self.is_quiet = True
        if self._rewrite and not self._rewrite.is_empty and not self._parser.is_mid_document:
            self._end_rewrite(self._rewrite)

    def begin_again(self) -> None:
        """The file was truncated or replaced, and is read from its start. History is kept."""
        self.settle()
        self._parser = Parser(self._options)
        self._record_lines = IndexColumn()
        self.write_gaps.begin_again()
        if self._table.records_end > self._first_row:
            self._rewrite = Rewrite(self._table, self._first_row)
        else:
            self._table.enter(self.source, replaces=True)

    def _holds_enough(self) -> bool:
        characters = np.frombuffer(self._held[-1], np.uint8)  # five times faster than `count`
        breaks = np.count_nonzero(characters == ord("\n")) or self._held[-1].count(b"\r")
        self._held_lines += int(breaks)
        return self._held_lines >= _FEWEST_LINES or len(self._held) >= _MOST_HELD_SLICES

    def _parse_held(self, arrived: float | None) -> None:
        data, self._held, self._held_lines = b"".join(self._held), [], 0
        self._take(self._parser.feed(data), arrived)

    def _take(self, batch: Batch, arrived: float | None) -> None:
        if count := min(batch.withdrawn_records, len(self._were_records)):
            withdrawn = sum(self._were_records.pop() for _ in range(count))
            self._record_lines.truncate(max(0, len(self._record_lines) - withdrawn))
        lines = batch.lines
        if len(lines):
            self._were_records.extend(batch.is_record[-_MOST_WITHDRAWN:].tolist())
            self._record_lines.extend(lines := lines[batch.is_record])
        if len(lines) or any(note.kind not in SIGNS for note in batch.notes):
            self.write_gaps.last_record_at = self.modified_at
        if self._rewrite is None:
            self._store(batch, arrived)
            return
        self._rewrite.hold(batch)
        if self._rewrite.has_news:
            self._end_rewrite(self._rewrite)

    def _end_rewrite(self, rewrite: Rewrite) -> None:
        self._rewrite = None
        is_rewrite = rewrite.is_rewrite(self._parser.is_document)
        if is_rewrite:
            self.skipped_lines, self.skips = 0, ()
        else:
            self._table.enter(self.source, replaces=True)
            self._first_row = len(self._table)
        for batch in rewrite.release(is_rewrite):
            self._store(batch, self.write_gaps.last_arrival)

    def _store(self, batch: Batch, arrived: float | None) -> None:
        if arrived is not None and len(batch):
            times = Values(counting(0, len(batch)), np.full(len(batch), arrived))
            columns, units = {**batch.columns, ARRIVAL: times}, {**batch.units, ARRIVAL: None}
            batch = replace(batch, columns=columns, units=units)
        self._table.enter(self.source)
        self._table.extend(batch)
        self.skipped_lines += len(batch.skipped)
        shown = batch.skipped[: MOST_SKIPS_SHOWN - len(self.skips)]
        self.skips += tuple(
            Skip(Place(self.source, s.line or None), s.reason, s.text) for s in shown
        )
