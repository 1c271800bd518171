"""Sorts lines by their shape, so that each shape is understood once and read in bulk."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runwatch.core.arrays import raised, windows_of
from runwatch.core.series import Positions
from runwatch.parsers.values.ids import without_ids
from runwatch.parsers.values.listing import Listing
from runwatch.parsers.values.number_table import TabledNumbers
from runwatch.parsers.values.numbers import NUMBER, AlignedNumbers, ListedNumbers
from runwatch.parsers.values.outlines import Outlines, offsets_of

# Fewer lines than this are read faster with the other rare ones than as a matrix.
_SMALLEST_MATRIX = 64
_DIGIT = re.compile(rb"\d")

# Indices of lines, in rising order.
Members = list[int] | Positions


class Matrix(NamedTuple):
    """Lines whose digits stand in the same columns."""

    indices: Positions
    numbers: AlignedNumbers


class Shaped:
    """Lines in groups that differ only in their numbers. They hold no newline and no NUL.

    The first groups are the `matrices`. The lines of the others are *listed*.
    """

    def __init__(
        self, lines: Sequence[bytes], joined: bytes | None = None, outlines: Outlines | None = None
    ) -> None:
        self.shapes: list[bytes] = []  # the text around the numbers, with a NUL for each
        self.matrices: list[Matrix] = []
        self.group_of: Positions = np.empty(len(lines), np.intp)
        self._lines = lines
        joined = joined or b"\n".join(lines)
        outlines = outlines or Outlines.of(joined)
        self.outlines, labels = outlines.of_each_line(), outlines.labels
        # Narrow integers are sorted by radix.
        order = labels.astype(np.min_scalar_type(len(outlines.distinct))).argsort(kind="stable")
        sizes = np.bincount(labels)
        if len(lines) >= _SMALLEST_MATRIX:
            self.group_of.fill(-1)
            begins = offsets_of(sizes)
            for label in raised(sizes >= _SMALLEST_MATRIX).tolist():
                indices = order[begins[label] : begins[label + 1]]
                for shape, matrix in _matrices(lines[indices[0]], indices, joined, outlines.starts):
                    self.group_of[matrix.indices] = len(self.shapes)
                    self.shapes.append(shape)
                    self.matrices.append(matrix)
                    sizes[label] -= len(matrix.indices)
            order, sizes = order[self.group_of[order] < 0], sizes[sizes.nonzero()]
        if len(order):
            self._list(order, sizes)

    def row(self, index: int) -> Sequence[bytes]:
        """The numbers of one line."""
        if (group := self.group_of.item(index)) < len(self.matrices):
            return self.matrices[group].numbers.row(self._lines[index])
        return self._listing.row(self._positions.item(index))

    def listed_numbers(self, indices: Positions) -> ListedNumbers | TabledNumbers:
        return self._listing.numbers(self._positions[indices])

    def members(self, is_wanted: Sequence[bool]) -> list[tuple[int, Members]]:
        """The lines of each group that is wanted."""
        aligned = [(at, each.indices) for at, each in enumerate(self.matrices) if is_wanted[at]]
        is_listed = np.array(is_wanted)
        is_listed[: len(self.matrices)] = False
        (indices,) = is_listed[self.group_of].nonzero()
        listed: defaultdict[int, list[int]] = defaultdict(list)
        for index, group in zip(indices.tolist(), self.group_of[indices].tolist(), strict=True):
            listed[group].append(index)
        return [*aligned, *listed.items()]

    def _list(self, indices: Positions, sizes: Positions) -> None:
        self._listing = Listing(list(map(self._lines.__getitem__, indices.tolist())), sizes)
        self._positions = np.empty(len(self._lines), np.intp)  # of each line, in the listing
        self._positions[indices] = np.arange(len(indices))
        groups, shapes = self._listing.groups()
        self.group_of[indices] = groups + len(self.shapes)
        self.shapes += shapes


def shape_of(line: bytes) -> bytes:
    return b"\0".join(NUMBER.split(without_ids(line))[::2])


def _matrices(
    line: bytes, indices: Positions, joined: bytes, starts: Positions
) -> Iterator[tuple[bytes, Matrix]]:
    """Of the lines that have the outline of this one, with their shapes."""
    if not (width := len(line)) or without_ids(line) != line:
        return
    matrix = windows_of(joined, width)[starts[indices]].view(np.uint8).reshape(-1, width)
    parts = NUMBER.split(line)
    edges = list(accumulate(map(len, parts)))
    spans = list(zip(edges[:-1:2], edges[1::2], strict=True))
    if not _DIGIT.search(shape := b"\0".join(parts[::2])):
        yield shape, Matrix(indices, AlignedNumbers(matrix, spans))
        return
    for same in _with_same_names(matrix, spans):
        characters = matrix[same]
        numbers = AlignedNumbers(characters, spans)
        yield shape_of(characters[0].tobytes()), Matrix(indices[same], numbers)


def _with_same_names(
    matrix: NDArray[np.uint8], spans: list[tuple[int, int]]
) -> Iterator[Positions | slice]:
    """Digits in names (`top1`, `top5`) are no numbers, and tell lines apart."""
    in_names = (matrix[0] >= ord("0")) & (matrix[0] <= ord("9"))
    for start, stop in spans:
        in_names[start:stop] = False
    names, left = matrix.T[in_names], np.arange(len(matrix))
    while len(left) >= _SMALLEST_MATRIX:
        is_same = (names == names[:, :1]).all(axis=0)
        if (count := np.count_nonzero(is_same)) < _SMALLEST_MATRIX:
            return
        yield slice(None) if count == len(matrix) else left[is_same]
        names, left = names[:, ~is_same], left[~is_same]
