"""Sorts lines by their shape, so that each shape is understood once and read in bulk."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from struct import Struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runwatch.core.series import Positions
from runwatch.parsers.values.numbers import DIGITS_AS_ZERO, NUMBER, AlignedNumbers

# An address, a hash or a file's name would make each line a new shape, and holds no numbers.
_ID = re.compile(
    rb"([=: (])(?:\dx[\da-f]{6,}+"
    rb"|(?=[\da-f]{8})(?=\d*+[a-df]|\d*+e\d*+[a-f])(?=[a-f]*+\d)[\da-f-]++(?!\w)"
    rb"|(?<==)[\w.-]{0,99}+/[\w./-]{0,200}\.[a-z]{2,5}\b)"
)
_HEX_AS_ZERO = bytes.maketrans(b"123456789abcdefx", b"0" * 16)
_EQUALS, _SLASH, _ZERO = b"=/0"  # as numbers, which `in` finds faster
# Fewer lines than this are read faster one by one than as a matrix.
_SMALLEST_MATRIX = 64

# Indices of lines, in rising order.
Members = list[int] | Positions
# Gives the texts and the numbers of a line in turn.
_Cutter = Callable[[bytes], Sequence[bytes]]


class Matrix(NamedTuple):
    """Lines whose digits stand in the same columns."""

    indices: Positions
    numbers: AlignedNumbers


class Shaped:
    """Lines in groups that differ only in their numbers. They hold no newline and no NUL.

    The first groups are the `matrices`. Each line of the others has its numbers in `rows`.
    """

    def __init__(self, lines: Sequence[bytes], joined: bytes | None = None) -> None:
        self.shapes: list[bytes] = []  # the text around the numbers, with a NUL for each
        self.matrices: list[Matrix] = []
        self.rows: dict[int, Sequence[bytes]] = {}
        self.group_of: Positions = np.full(len(lines), -1)
        self._lines = lines
        self._listed_groups: list[int] = []
        joined = joined or b"\n".join(lines)
        self.outlines = outlines = joined.translate(DIGITS_AS_ZERO).split(b"\n")
        if len(lines) >= _SMALLEST_MATRIX:
            for matrix in _matrices(lines, joined, outlines):
                self.group_of[matrix.indices] = len(self.shapes)
                self.shapes.append(shape_of(lines[matrix.indices[0]]))
                self.matrices.append(matrix)
        self._list(np.flatnonzero(self.group_of < 0).tolist(), outlines)

    def row(self, index: int) -> Sequence[bytes]:
        """The numbers of one line."""
        if index in self.rows:
            return self.rows[index]
        return self.matrices[int(self.group_of[index])].numbers.row(self._lines[index])

    def members(self, is_wanted: Sequence[bool]) -> list[tuple[int, Members]]:
        """The lines of each group that is wanted."""
        listed: defaultdict[int, list[int]] = defaultdict(list)
        for index, group in zip(self.rows, self._listed_groups, strict=True):
            if is_wanted[group]:
                listed[group].append(index)
        aligned = ((at, each.indices) for at, each in enumerate(self.matrices) if is_wanted[at])
        return [*aligned, *listed.items()]

    def _list(self, indices: list[int], outlines: list[bytes]) -> None:
        first_parts: dict[bytes, list[bytes]] = {}
        cutters: dict[bytes, _Cutter] = {}
        settled: dict[bytes, tuple[_Cutter, int]] = {}  # outlines whose lines all have one shape
        groups: dict[bytes, int] = {}
        lines, rows, group_of = self._lines, self.rows, self._listed_groups
        before = len(self.shapes)
        for index in indices:
            line, outline = lines[index], outlines[index]
            if known := settled.get(outline):
                cut, group = known
                rows[index] = cut(line)[1::2]
            else:
                if outline in cutters:
                    parts = cutters[outline](line)
                elif outline in first_parts:
                    cut = cutters[outline] = _cutter(first_parts[outline], len(line))
                    parts = cut(line)
                else:
                    parts = first_parts[outline] = _split(line)
                shape = b"\0".join(parts[::2])
                group = groups.setdefault(shape, before + len(groups))
                rows[index] = parts[1::2]
                if outline in cutters and _ZERO not in shape.translate(DIGITS_AS_ZERO):
                    settled[outline] = cutters[outline], group
            group_of.append(group)
        self.group_of[indices] = group_of
        self.shapes += groups


def shape_of(line: bytes) -> bytes:
    return b"\0".join(_split(line)[::2])


def _split(line: bytes) -> list[bytes]:
    return NUMBER.split(_ID.sub(_without_id, line) if _may_hold_an_id(line) else line)


def _may_hold_an_id(line: bytes) -> bool:
    """Far cheaper than to look for one."""
    return (_EQUALS in line and _SLASH in line) or line.translate(_HEX_AS_ZERO).find(b"0" * 8) >= 0


def _without_id(found: re.Match[bytes]) -> bytes:
    return found[1] + b"_"


def _cutter(parts: list[bytes], width: int) -> _Cutter:
    """For lines of the outline that gave these parts, unless an id was dropped from it."""
    lengths = tuple(map(len, parts))
    return Struct("%ds" * len(parts) % lengths).unpack if sum(lengths) == width else _split


def _matrices(lines: Sequence[bytes], joined: bytes, outlines: list[bytes]) -> Iterator[Matrix]:
    first_seen: dict[bytes, int] = {}
    labels = np.fromiter(map(first_seen.setdefault, outlines, range(len(lines))), np.intp)
    sizes = np.bincount(labels)
    if not (large := np.flatnonzero(sizes >= _SMALLEST_MATRIX).tolist()):
        return
    starts = np.concatenate(([0], np.flatnonzero(np.frombuffer(joined, np.uint8) == ord("\n")) + 1))
    order, ends = np.argsort(labels, kind="stable"), np.cumsum(sizes)
    for label in large:
        if (width := len(lines[label])) and not _ID.search(lines[label]):
            indices = order[ends[label] - sizes[label] : ends[label]]
            windows = np.ndarray((len(joined) - width + 1, width), np.uint8, joined, strides=(1, 1))
            yield from _split_by_names(lines[label], indices, windows[starts[indices]])


def _split_by_names(line: bytes, indices: Positions, matrix: NDArray[np.uint8]) -> Iterator[Matrix]:
    """Digits in names (`top1`, `top5`) are no numbers, and tell lines apart."""
    spans = [found.span() for found in NUMBER.finditer(line)]
    in_names = (matrix[0] >= ord("0")) & (matrix[0] <= ord("9"))
    for start, stop in spans:
        in_names[start:stop] = False
    if not in_names.any():
        yield Matrix(indices, AlignedNumbers(matrix, spans))
        return
    while len(indices) >= _SMALLEST_MATRIX:
        same = (matrix[:, in_names] == matrix[0, in_names]).all(axis=1)
        if same.all():
            yield Matrix(indices, AlignedNumbers(matrix, spans))
        if same.all() or same.sum() < _SMALLEST_MATRIX:
            return
        yield Matrix(indices[same], AlignedNumbers(matrix[same], spans))
        indices, matrix = indices[~same], matrix[~same]
