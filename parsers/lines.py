"""Bytes cut into lines, where each redraw of a progress bar is a line of its own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from runwatch.core.arrays import Flags, Indices
from runwatch.core.series import Positions
from runwatch.core.text import ESCAPE_SEQUENCE
from runwatch.parsers.values.outlines import Outlines

# A whole JSON document may stand on one line.
LONGEST_LINE_BYTES = 64 * 2**20

# A place orders what is found in a block: the line's index, then a count within that line.
Places = NDArray[np.int64]
PLACE_SHIFT = 32

_CURSOR_MOVE = re.compile(rb"\x1b\[\d{0,4}[AFG]")
_ESCAPE = re.compile(ESCAPE_SEQUENCE.pattern.encode())
_RUBOUT = re.compile(rb"\x08\x08*+")  # not `+`, as a certain first character is found faster
# A bar ends with no newline, so whatever is printed next is glued to it.
_BAR_END = re.compile(
    rb"<(?<=:\d\d<)(?![^\]]{0,80}+\][\r\n])"  # most are followed by a break
    rb"(?:(?<=\[\d\d:\d\d<)|(?<=\[\d:\d\d:\d\d<)|(?<=\[\d\d:\d\d:\d\d<)|(?<=\[\d:\d\d<))"
    rb"(?>(?:[^\][\r\n]{1,600}+|\[[^\][\r\n]{0,80}+\]){1,9})\](?=[^\r\n])"
)
_SCHEDULER = re.compile(rb"slurmstepd(?<=\Sslurmstepd)(?=[^\r\n]{0,80}\*)")


class Lines:
    """Lines of one block that no reader has taken yet. None is blank."""

    def __init__(
        self, texts: list[bytes], places: Places, outlines: Outlines | None = None
    ) -> None:
        self.texts = texts
        self.places = places
        self._outlines = outlines

    @classmethod
    def of(cls, placed: Iterable[tuple[int, bytes]]) -> Lines:
        places, texts = list(zip(*placed, strict=True)) or ((), ())
        return cls(list(texts), np.array(places, np.int64))

    @classmethod
    def chained(cls, pieces: Sequence[Lines]) -> Lines:
        texts = list(chain.from_iterable(each.texts for each in pieces))
        return cls(texts, np.concatenate([each.places for each in pieces]))

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def joined(self) -> bytes:
        return b"\n".join(self.texts)

    @property
    def outlines(self) -> Outlines:
        """Once they are known, the lines that are made from these need not work them out."""
        self._outlines = self._outlines or Outlines.of(self.joined)
        return self._outlines

    @cached_property
    def characters(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.joined, np.uint8)

    @cached_property
    def ends(self) -> Positions:
        """Where in `joined` each line stops."""
        if self._outlines:
            return self._outlines.starts[1:] - 1
        (newlines,) = (self.characters == ord("\n")).nonzero()
        return np.concatenate((newlines, [len(self.joined)]))

    @cached_property
    def starts(self) -> Positions:
        if self._outlines:
            return self._outlines.starts[:-1]
        return np.concatenate(([0], self.ends[:-1] + 1))

    def holding(self, pattern: re.Pattern[bytes]) -> list[int]:
        """The indices of the lines in which a match ends. One may start with the break before."""
        found = list(map(re.Match.end, pattern.finditer(self.joined)))
        return list(dict.fromkeys(self.ends.searchsorted(found).tolist())) if found else []

    def starting(self, pattern: re.Pattern[bytes]) -> list[int]:
        """The same for a pattern that starts with a break, which the first line lacks."""
        return [0] * bool(pattern.match(b"\n" + self.texts[0])) + self.holding(pattern)

    def between(self, start: int, stop: int) -> Lines:
        if stop - start == len(self):
            return self
        return self._only(self.texts[start:stop], slice(start, stop))

    def without(self, taken: Flags) -> Lines:
        if not np.count_nonzero(taken):
            return self
        kept = ~taken
        return self._only(list(compress(self.texts, kept.tobytes())), kept)

    def replaced(self, pattern: re.Pattern[bytes], text: bytes) -> Lines:
        """Of a pattern that suits outlines, and a text with no digit."""
        if (outlines := self.outlines.replaced(pattern, text)) is self.outlines:
            return self
        joined = pattern.sub(text, self.joined)
        lines = Lines(joined.split(b"\n"), self.places, outlines)
        lines.joined = joined
        return lines

    def _only(self, texts: list[bytes], kept: Flags | slice) -> Lines:
        return Lines(texts, self.places[kept], self._outlines and self._outlines.only(kept))


@dataclass(frozen=True)
class Block:
    texts: list[bytes]
    numbers: Indices  # the line of the file that each text is on, from 1
    overlong: tuple[int, ...] = ()  # lines that were too long to keep

    def lines(self) -> Lines:
        return Lines(self.texts, np.arange(len(self.texts), dtype=np.int64) << PLACE_SHIFT)


class Splitter:
    """Keeps what follows the last line break until its line is complete."""

    def __init__(self) -> None:
        self._pending = bytearray()
        self._is_discarding = False
        self._number = 1

    def split(self, data: bytes) -> Block:
        newline = data.rfind(b"\n")
        end = newline + 1
        if end < len(data):
            end = max(newline, *(data.rfind(mark, end) for mark in (b"\r", b"\b", b"\0"))) + 1
        complete = b""
        if end:
            pending = self._pending
            complete = b"".join((pending, memoryview(data)[:end])) if pending else data[:end]
            pending.clear()
            if self._is_discarding:
                self._is_discarding = False
                complete = complete[len(re.split(rb"[\n\r\x08\0]", complete, maxsplit=1)[0]) :]
        texts, numbers, newlines = _cut(complete, self._number)
        self._number += newlines
        if not self._is_discarding:
            self._pending += memoryview(data)[end:]
        if len(self._pending) <= LONGEST_LINE_BYTES:
            return Block(texts, numbers)
        self._pending.clear()
        self._is_discarding = True
        return Block(texts, numbers, (self._number,))

    def unfinished(self) -> Block:
        """What would follow if the pending line ended now."""
        ended = bytes(self._pending) + b"\n" if self._pending else b""
        texts, numbers, _ = _cut(ended, self._number)
        return Block(texts, numbers)


def _cut(block: bytes, first_number: int) -> tuple[list[bytes], Indices, int]:
    block = _with_plain_breaks(block)
    evened = block.replace(b"\r", b"\n")
    texts = evened.split(b"\n")
    texts.pop()
    if b"\r" not in block and all(texts) and not any(map(bytes.isspace, texts)):
        return texts, np.arange(first_number, first_number + len(texts), dtype=np.int32), len(texts)
    characters = np.frombuffer(evened, np.uint8)
    (ends,) = (characters == ord("\n")).nonzero()
    is_newline = np.frombuffer(block, np.uint8)[ends] == ord("\n")
    numbers = (first_number + is_newline.cumsum() - is_newline).astype(np.int32)
    first, last = characters[np.concatenate(([0], ends[:-1] + 1))], characters[ends - 1]
    is_filled = first != ord("\n")
    (padded,) = (is_filled & (np.maximum(first, last) <= ord(" "))).nonzero()
    is_filled[padded] = [not texts[index].isspace() for index in padded.tolist()]
    filled = list(compress(texts, is_filled.tobytes()))
    return filled, numbers[is_filled], int(np.count_nonzero(is_newline))


def _with_plain_breaks(block: bytes) -> bytes:
    """No escape sequences, and a carriage return wherever the screen would start afresh."""
    if b"\x1b" in block:
        block = _ESCAPE.sub(b"", _CURSOR_MOVE.sub(b"\r", block))
    if b"\b" in block or b"\0" in block:
        block = _RUBOUT.sub(b"\r", block.replace(b"\0", b"\b"))
    if b"<" in block:
        block = _BAR_END.sub(lambda bar: bar[0] + b"\r", block)
    if b"*" in block and b"slurmstepd" in block:  # one character is found far faster
        block = _SCHEDULER.sub(b"\rslurmstepd", block)
    return block
