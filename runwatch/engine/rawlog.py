"""A log's text by line number, read from disk as it is needed. Every method may block."""

import os
import stat
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from runwatch.core.arrays import Indices
from runwatch.core.axes import Place
from runwatch.core.encoding import NARROW, decoded_lines
from runwatch.core.secrets import masked
from runwatch.core.snapshot import RunSnapshot, SourceInfo
from runwatch.core.text import printable, without_escapes

# Only the ends of blocks of about this size are remembered: 10 GB takes a few megabytes.
BLOCK_BYTES = 128 * 1024
# A longer line is read by its head and tail alone.
LONGEST_LINE_BYTES = 4 * BLOCK_BYTES
LONGEST_SHOWN = 4000
_BYTES_PER_REFRESH = 256 * BLOCK_BYTES
_FINGERPRINT_BYTES = 256
_BLOCKS_REMEMBERED = _SEARCHES_REMEMBERED = 4

NumberedLine = tuple[int, str]


@dataclass(frozen=True, eq=False)
class LineFilter:
    """Lets through the lines that hold all of `needles`, in any case, and are not `hidden`."""

    needles: tuple[str, ...] = ()
    hidden: Indices | None = None  # sorted line numbers


class RawLog:
    def __init__(self, path: str, first_line: int = 1, encoding: str = NARROW) -> None:
        self.first_line = first_line
        self.encoding = encoding
        self.version = 0  # rises each time the file turns out to be another
        self._path = path
        self._newline = "\n".encode(encoding)
        self._file = -1
        self._size = 0
        self._known_fingerprint = b""
        self._block = lru_cache(_BLOCKS_REMEMBERED)(self._read_block)
        # The blocks that some needles are not in, so that a filter reads each block only once.
        self._misses = lru_cache(_SEARCHES_REMEMBERED)(lambda _: set[tuple[int, int]]())
        self._forget()

    @property
    def last_line(self) -> int:
        """Of those indexed so far. A half-written line counts."""
        return self.first_line - 1 + self._counts[-1] + (self._scanned > self._ends[-1])

    @property
    def share_indexed(self) -> float:
        return 1.0 if self._scanned >= self._size else self._scanned / self._size

    def close(self) -> None:
        if self._file != -1:
            os.close(self._file)
            self._file = -1

    def refresh(self) -> None:
        """Index a bounded amount of what is new; start again if the file is another."""
        self.close()
        self._file = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
        status = os.fstat(self._file)
        if not stat.S_ISREG(status.st_mode):
            raise OSError("it is not a regular file")
        if status.st_size < self._scanned or self._fingerprint() != self._known_fingerprint:
            self.version += 1
            self._forget()
        self._size = status.st_size - status.st_size % len(self._newline)
        stop = min(self._size, self._scanned + _BYTES_PER_REFRESH)
        while self._scanned < stop:
            chunk = os.pread(self._file, min(BLOCK_BYTES, stop - self._scanned), self._scanned)
            if len(chunk) < len(self._newline):
                self._size = self._scanned
                break
            self._index(chunk)
        self._known_fingerprint = self._fingerprint()

    def lines(
        self, start: int, direction: int, line_filter: LineFilter, should_stop: Callable[[], bool]
    ) -> Iterator[NumberedLine]:
        """The lines that pass the filter, from `start` on, forward (1) or backward (-1)."""
        needles = tuple(needle.lower() for needle in line_filter.needles)
        misses = self._misses(needles)
        number = max(start, self.first_line) if direction > 0 else min(start, self.last_line)
        while self.first_line <= number <= self.last_line and not should_stop():
            block = bisect_right(self._counts, number - self.first_line) - 1
            first = self.first_line + self._counts[block]
            is_open = block == len(self._ends) - 1
            last = first if is_open else self.first_line + self._counts[block + 1] - 1
            wanted = range(number, last + 1) if direction > 0 else range(number, first - 1, -1)
            number = wanted.stop
            span = self._ends[block], self._scanned if is_open else self._ends[block + 1]
            if span in misses:
                continue
            hidden = _within(line_filter.hidden, first, last)
            if len(hidden) > last - first:
                continue
            text = self._block(*span)
            if not _holds(text, needles):
                misses.add(span)
                continue
            texts, skipped = text.split("\n"), set(hidden.tolist())
            for candidate in wanted:
                if candidate not in skipped and candidate - first < len(texts):
                    raw = texts[candidate - first]
                    if _holds(raw, needles):
                        yield candidate, raw

    def _forget(self) -> None:
        self._ends = [0]  # the byte after each block's last newline
        self._counts = [0]  # the lines up to there
        self._scanned = 0
        self._known_fingerprint = b""
        self._block.cache_clear()
        self._misses.cache_clear()

    def _fingerprint(self) -> bytes:
        size = min(_FINGERPRINT_BYTES, self._scanned)
        return os.pread(self._file, size, 0) + os.pread(self._file, size, self._scanned - size)

    def _index(self, chunk: bytes) -> None:
        size = len(self._newline)
        units = np.frombuffer(chunk, f"<u{size}", len(chunk) // size)
        newlines = np.flatnonzero(units == int.from_bytes(self._newline, "little"))
        if len(newlines) and self._scanned - self._ends[-1] > BLOCK_BYTES:
            # A very long line gets a block to itself, which can then be read in part.
            self._ends.append(self._scanned + (int(newlines[0]) + 1) * size)
            self._counts.append(self._counts[-1] + 1)
            newlines = newlines[1:]
        if len(newlines):
            end = self._scanned + (int(newlines[-1]) + 1) * size
            count = self._counts[-1] + len(newlines)
            if len(self._ends) > 1 and end - self._ends[-2] <= BLOCK_BYTES:
                del self._ends[-1], self._counts[-1]
            self._ends.append(end)
            self._counts.append(count)
        self._scanned += len(units) * size

    def _read_block(self, start: int, stop: int) -> str:
        if stop - start > LONGEST_LINE_BYTES:
            head = self._read_block(start, start + BLOCK_BYTES)
            return f"{head} … {self._read_block(stop - BLOCK_BYTES, stop)}"
        return decoded_lines(os.pread(self._file, stop - start, start), self.encoding)


def readable_source(run: RunSnapshot, place: Place | None) -> SourceInfo | None:
    """The file in which that line can still be read."""
    if place is None or place.line is None or not place.is_current:
        return None
    readable = (source for source in run.sources if source.path and not source.is_binary)
    return next((source for source in readable if source.name == place.source), None)


def shown(raw: str, needle: str = "") -> str:
    """What a terminal would leave of a line, unless `needle` is in a part that was overwritten."""
    parts = [part for part in without_escapes(raw).split("\r") if part.strip("\b\0 ")]
    needle = needle.lower()
    text = next((part for part in reversed(parts) if needle in part.lower()), None)
    if text is None:
        text = parts[-1] if parts else ""
    if len(text) > LONGEST_SHOWN:
        found = text.lower().find(needle)
        start = 0 if found + len(needle) <= LONGEST_SHOWN else found - 20
        is_cut = start + LONGEST_SHOWN < len(text)
        text = "…" * (start > 0) + text[start : start + LONGEST_SHOWN] + "…" * is_cut
    return masked(printable(text.expandtabs())).rstrip()


def _holds(text: str, needles: tuple[str, ...]) -> bool:
    return all(needle in without_escapes(text).lower() for needle in needles)


def _within(numbers: Indices | None, first: int, last: int) -> Indices:
    if numbers is None:
        return np.empty(0, np.int32)
    start, stop = np.searchsorted(numbers, np.array([first, last + 1], numbers.dtype))
    return np.unique(numbers[start:stop])
