"""Passes the lines of a text file down a chain of readers, each of which takes what it knows."""

from dataclasses import replace
from typing import Protocol

from runwatch.core.settings import Settings
from runwatch.parsers import text
from runwatch.parsers.batch import Batch
from runwatch.parsers.boxes import BoxReader
from runwatch.parsers.collector import Collector
from runwatch.parsers.delimited import DelimitedReader
from runwatch.parsers.formats import format_named
from runwatch.parsers.lines import LONGEST_LINE_BYTES, Block, Lines, Splitter
from runwatch.parsers.objects import ObjectReader
from runwatch.parsers.pattern import PatternReader
from runwatch.parsers.plan import Planner


class Reader(Protocol):
    def take(self, lines: Lines, out: Collector) -> Lines:
        """Reads the lines that it knows, and gives back the others."""


class LineParser:
    def __init__(self, settings: Settings) -> None:
        named_keys = tuple(settings.role_keys.values())
        self.objects = ObjectReader(named_keys)
        self._tables = DelimitedReader()
        self._text = text.TextReader(Planner(named_keys, format_named(settings.format)))
        self._readers: list[Reader] = [self.objects, self._tables, BoxReader(), self._text]
        self._last_for_records: Reader | None = None
        if settings.format == text.FORMAT_NAME:
            self._readers = [self._text]
        elif settings.format in ("json", "jsonl"):
            self._last_for_records = self.objects
        elif settings.format in ("csv", "tsv"):
            self._readers.remove(self.objects)
            self._last_for_records = self._tables
        if settings.pattern:
            self._last_for_records = PatternReader(settings.pattern)
            self._readers = [self._last_for_records, self._text]
        self._splitter = Splitter()
        self._out = Collector()
        # What was read of a line before its end had come, and how much came of it.
        self._early: list[bytes] = []
        self._early_records = self._early_remarks = 0

    def feed(self, data: bytes) -> Batch:
        block = self._splitter.split(data)
        if not block.texts and not block.overlong:
            return Batch()
        batch = self._read_beyond_early(block)
        self._early, self._early_records, self._early_remarks = [], 0, 0
        return batch

    def settle(self) -> Batch:
        """Reads a last line that has no newline, if it looks whole."""
        block = self._splitter.unfinished()
        if block.texts and not self._is_whole(block.texts[-1]):
            block = Block(block.texts[:-1], block.numbers[:-1])
        if not block.texts and not self._early:
            return Batch()
        batch = self._read_beyond_early(block)
        self._early = block.texts
        self._early_records += len(batch) - batch.withdrawn_records
        self._early_remarks += len(batch.remarks) - batch.withdrawn_remarks
        return batch

    def _is_whole(self, line: bytes) -> bool:
        if line in self._early:
            return True
        verdicts = (reader.is_whole(line) for reader in (self.objects, self._tables, self._text))
        return next(verdict for verdict in verdicts if verdict is not None)

    def _read_beyond_early(self, block: Block) -> Batch:
        count = len(self._early)
        # A comma may yet follow an element of an array, and changes nothing.
        now, before = block.texts[:count], self._early
        if [each.rstrip(b" ,]|") for each in now] != [each.rstrip(b" ,]|") for each in before]:
            records, remarks = self._early_records, self._early_remarks
            return replace(self._read(block), withdrawn_records=records, withdrawn_remarks=remarks)
        if count:
            block = replace(block, texts=block.texts[count:], numbers=block.numbers[count:])
        return self._read(block)

    def _read(self, block: Block) -> Batch:
        out, lines = self._out, block.lines()
        out.begin(block.numbers)
        for line in block.overlong:
            out.skip(line, f"longer than {LONGEST_LINE_BYTES >> 20} MiB")
        for reader in self._readers:
            if lines:
                lines = reader.take(lines, out)
            if reader is self._last_for_records:
                out.takes_records = False
        return out.finish()
