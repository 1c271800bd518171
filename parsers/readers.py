"""Passes the lines of a text file down a chain of readers, each of which takes what it knows."""

from copy import copy
from dataclasses import replace
from typing import Protocol

from runwatch.core.options import Options
from runwatch.parsers.batch import Batch
from runwatch.parsers.collector import Collector
from runwatch.parsers.formats import format_named
from runwatch.parsers.json.finder import ObjectReader
from runwatch.parsers.lines import LONGEST_LINE_BYTES, Block, Lines, Splitter
from runwatch.parsers.pattern import PatternReader
from runwatch.parsers.settings.dumps import DumpReader
from runwatch.parsers.tables.boxes import BoxReader
from runwatch.parsers.tables.delimited import DelimitedReader
from runwatch.parsers.text.planner import Planner
from runwatch.parsers.text.reader import FORMAT_NAME, TextReader
from runwatch.parsers.trackers.transcript import TranscriptReader


class Reader(Protocol):
    """A shallow copy of one keeps its state."""

    def take(self, lines: Lines, out: Collector) -> Lines:
        """Reads the lines that it knows, and gives back the others."""

    def is_whole(self, text: bytes) -> bool | None:
        """Whether a line that has no newline yet is complete; None if it is not its kind."""


class LineParser:
    def __init__(self, options: Options, is_transcript: bool = False) -> None:
        named_keys = tuple(options.role_keys.values())
        self.objects = ObjectReader(named_keys)
        readers: list[Reader] = [self.objects, DelimitedReader(), BoxReader()]
        self._recorders = len(readers) + 2  # how many of the first readers may give records
        if is_transcript:  # what the job has printed beside its metrics is only read as words
            readers, self._recorders = [TranscriptReader()], 1
        elif options.pattern:
            readers, self._recorders = [PatternReader(options.pattern)], 1
        elif options.format == FORMAT_NAME:
            readers = []
        elif options.format in ("json", "jsonl", "csv", "tsv"):
            readers, self._recorders = [readers[options.format.endswith("sv")]], 1
        planner = Planner(bool(named_keys), format_named(options.format))
        self._readers = [*readers, DumpReader(), TextReader(planner)]
        self._splitter = Splitter()
        self._out = Collector()
        # What was read of a line before its end had come, and how much came of it.
        self._early: list[bytes] = []
        self._early_records = self._early_notes = 0
        self._before_early = self._readers

    def feed(self, data: bytes) -> Batch:
        block = self._splitter.split(data)
        if not block.texts and not block.overlong:
            return Batch()
        batch = self._read_beyond_early(block)
        self._early, self._early_records, self._early_notes = [], 0, 0
        return batch

    def settle(self) -> Batch:
        """Reads a last line that has no newline, if it looks whole."""
        block = self._splitter.unfinished()
        if block.texts and not self._is_whole(block.texts[-1]):
            block = Block(block.texts[:-1], block.numbers[:-1])
        if not block.texts and not self._early:
            return Batch()
        if not self._early:
            self._before_early = self._copies(self._readers)
        batch = self._read_beyond_early(block)
        self._early = block.texts
        self._early_records += len(batch) - batch.withdrawn_records
        self._early_notes += len(batch.notes) - batch.withdrawn_notes
        return batch

    def _is_whole(self, line: bytes) -> bool:
        if line in self._early:
            return True
        verdicts = (reader.is_whole(line) for reader in self._readers)
        return next(verdict for verdict in verdicts if verdict is not None)

    def _read_beyond_early(self, block: Block) -> Batch:
        if not (count := len(self._early)):
            return self._read(block)
        # A comma may yet follow an element of an array, and changes nothing.
        now, before = block.texts[:count], self._early
        if [each.rstrip(b" ,]|") for each in now] != [each.rstrip(b" ,]|") for each in before]:
            self._readers = self._copies(self._before_early)
            records, notes = self._early_records, self._early_notes
            return replace(self._read(block), withdrawn_records=records, withdrawn_notes=notes)
        return self._read(replace(block, texts=block.texts[count:], numbers=block.numbers[count:]))

    def _copies(self, readers: list[Reader]) -> list[Reader]:
        # JSON shows by itself whether it is whole, so its reader has nothing to take back.
        return [each if each is self.objects else copy(each) for each in readers]

    def _read(self, block: Block) -> Batch:
        out, lines = self._out, block.lines()
        out.begin(block.numbers)
        for line in block.overlong:
            out.skip(line, f"longer than {LONGEST_LINE_BYTES >> 20} MiB")
        for position, reader in enumerate(self._readers):
            out.takes_records = position < self._recorders
            lines = reader.take(lines, out) if lines else lines
        return out.finish()
