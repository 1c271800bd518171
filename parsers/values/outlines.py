"""The outlines of a block's lines. Most logs have few, so a search of them saves one of it all."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sized
from functools import cached_property
from io import BytesIO
from itertools import count

import numpy as np

from runwatch.core.arrays import Flags, raised
from runwatch.core.series import Positions
from runwatch.parsers.values.numbers import DIGITS_AS_ZERO

# From so many bytes on, arithmetic is faster than `translate`.
_FEWEST_FOR_NUMPY = 2**13
# So much stays in the processor's cache from one pass to the next.
_CACHED_BYTES = 2**16
_FEWEST_OUTLINED = 16
# Some patterns refuse a leading zero, so 1 is the digit that passes wherever any does.
_DIGITS_AS_ONE = str.maketrans("023456789", "1" * 9)
_ZERO, _TEN = np.uint8(ord("0")), np.uint8(10)


class Labels(defaultdict[bytes, int]):
    """Numbers texts from 0, in the order in which they first come."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def of(self, texts: Iterable[bytes]) -> Positions:
        return np.fromiter(map(self.__getitem__, texts), np.intp)


class Outlines:
    """A line's outline has 0 for each digit, and ends with a newline.

    A pattern that is used on them must take all digits alike, and stay within its line.
    """

    def __init__(self, distinct: list[bytes], labels: Positions) -> None:
        self.distinct = distinct
        self.labels = labels  # of each line, the index of its outline

    @classmethod
    def of(cls, joined: bytes) -> Outlines:
        distinct = Labels()
        labels = distinct.of(_zeroed(joined))
        return cls(list(distinct), labels)

    @cached_property
    def widths(self) -> Positions:
        return lengths_of(self.distinct)

    @cached_property
    def starts(self) -> Positions:
        """Where each line starts in the block, and then where one more would."""
        return offsets_of(self.widths[self.labels])

    @cached_property
    def _joined(self) -> bytes:
        return b"".join([b"\n", *self.distinct])

    def of_each_line(self) -> list[bytes]:
        outlines: list[bytes] = np.fromiter(self.distinct, object)[self.labels].tolist()
        return outlines

    def only(self, lines: Flags | slice) -> Outlines:
        labels = self.labels[lines]
        (kept,) = np.bincount(labels).nonzero()
        relabelled = np.empty(len(self.distinct), np.intp)
        relabelled[kept] = np.arange(len(kept))
        return Outlines(list(map(self.distinct.__getitem__, kept.tolist())), relabelled[labels])

    def holding(self, pattern: re.Pattern[bytes]) -> list[int]:
        """The indices of the lines with a match. It may start with the break before its line."""
        if not (found := list(map(re.Match.end, pattern.finditer(self._joined)))):
            return []
        has_match = np.zeros(len(self.distinct), np.bool_)
        has_match[self.widths.cumsum().searchsorted(found)] = True
        indices: list[int] = raised(has_match[self.labels]).tolist()
        return indices

    def replaced(self, pattern: re.Pattern[bytes], text: bytes) -> Outlines:
        """Itself, if nothing matches."""
        joined, matches = pattern.subn(text, b"".join(self.distinct))
        if not matches:
            return self
        distinct = Labels()
        relabelled = distinct.of(BytesIO(joined))
        return Outlines(list(distinct), relabelled[self.labels])


def _zeroed(joined: bytes) -> BytesIO:
    """A file, as that gives its lines twice as fast as `split`."""
    if len(joined) < _FEWEST_FOR_NUMPY:
        return BytesIO(joined.translate(DIGITS_AS_ZERO) + b"\n")
    file = BytesIO(joined + b"\n")
    characters = np.frombuffer(file.getbuffer(), np.uint8)
    for start in range(0, len(characters), _CACHED_BYTES):
        piece = characters[start : start + _CACHED_BYTES]
        digits = piece - _ZERO
        digits *= (digits < _TEN).view(np.uint8)
        piece -= digits
    return file


def outlines_among(texts: Collection[str]) -> list[str] | None:
    """The distinct ones, with 1 for each digit. None if it is no saving to judge by them."""
    if len(texts) < _FEWEST_OUTLINED or not (joined := "\n".join(texts)).isascii():
        return None
    outlines = joined.translate(_DIGITS_AS_ONE).split("\n")
    distinct = list(set(outlines))
    return distinct if len(outlines) == len(texts) > 2 * len(distinct) else None


def lengths_of(texts: Collection[Sized]) -> Positions:
    return np.fromiter(map(len, texts), np.intp, len(texts))


def offsets_of(lengths: Positions) -> Positions:
    """Where each starts when they are put end to end, and where the last one stops."""
    offsets = np.zeros(len(lengths) + 1, np.intp)
    lengths.cumsum(out=offsets[1:])
    return offsets
