"""Sorts lines by their shape, so that each shape is understood once and read in bulk."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runwatch.core.series import Positions
from runwatch.parsers.values.numbers import NUMBER, AlignedNumbers, ListedNumbers, Numbers

_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
# A hash or a file's name would make a new shape of every line, and its digits are no numbers.
_ID = re.compile(
    rb"(?<=[=: ])(?:(?=\d*+[a-df]|\d*+e\d*+[a-f])(?=[a-f]*+\d)[\da-f]{8}[\da-f-]*+(?!\w)"
    rb"|(?<==)[\w.-]{0,99}+/[\w./-]{0,200}\.[a-z]{2,5}\b)"
)
# Fewer lines than this are read faster one by one than as a matrix.
_SMALLEST_MATRIX = 24


@dataclass(frozen=True, eq=False)
class Alike:
    """Lines that differ only in their numbers."""

    indices: Positions
    shape: bytes  # the text around the numbers, with a NUL for each
    numbers: Numbers


def shape_of(line: bytes) -> bytes:
    return b"\0".join(_split(line)[::2])


def _split(line: bytes) -> list[bytes]:
    return NUMBER.split(_ID.sub(b"_", line))


def by_shape(lines: Sequence[bytes], joined: bytes | None = None) -> list[Alike]:
    """Puts each line in one group. The lines hold no newline and no NUL."""
    groups = list(_aligned(lines, joined or b"\n".join(lines)))
    is_left = np.ones(len(lines), np.bool_)
    for group in groups:
        is_left[group.indices] = False
    listed: dict[bytes, tuple[list[int], list[list[bytes]]]] = {}
    for index in np.flatnonzero(is_left).tolist():
        parts = _split(lines[index])
        indices, rows = listed.setdefault(b"\0".join(parts[::2]), ([], []))
        indices.append(index)
        rows.append(parts[1::2])
    return groups + [
        Alike(np.array(indices), shape, ListedNumbers(rows))
        for shape, (indices, rows) in listed.items()
    ]


def _aligned(lines: Sequence[bytes], joined: bytes) -> Iterator[Alike]:
    """Large groups of lines whose digits stand in the same columns."""
    if len(lines) < _SMALLEST_MATRIX:
        return
    outlines = joined.translate(_DIGITS_AS_ZERO).split(b"\n")
    first_seen: dict[bytes, int] = {}
    labels = np.fromiter(map(first_seen.setdefault, outlines, range(len(lines))), np.intp)
    sizes = np.bincount(labels)
    characters = np.frombuffer(joined, np.uint8)
    starts = np.concatenate(([0], np.flatnonzero(characters == ord("\n")) + 1))
    order, ends = np.argsort(labels, kind="stable"), np.cumsum(sizes)
    for label in np.flatnonzero(sizes >= _SMALLEST_MATRIX).tolist():
        if (width := len(lines[label])) and not _ID.search(lines[label]):
            indices = order[ends[label] - sizes[label] : ends[label]]
            windows = np.lib.stride_tricks.sliding_window_view(characters, width)
            yield from _split_by_names(lines, indices, windows[starts[indices]])


def _split_by_names(
    lines: Sequence[bytes], indices: Positions, matrix: NDArray[np.uint8]
) -> Iterator[Alike]:
    """Digits in names (`top1`, `top5`) are no numbers, and tell lines apart."""
    spans = [found.span() for found in NUMBER.finditer(lines[indices[0]])]
    in_names = (matrix[0] >= ord("0")) & (matrix[0] <= ord("9"))
    for start, stop in spans:
        in_names[start:stop] = False
    while len(indices) >= _SMALLEST_MATRIX:
        same = (matrix[:, in_names] == matrix[0, in_names]).all(axis=1)
        shape = shape_of(lines[indices[0]])
        if same.all():
            yield Alike(indices, shape, AlignedNumbers(matrix, spans))
        if same.all() or same.sum() < _SMALLEST_MATRIX:
            return
        yield Alike(indices[same], shape, AlignedNumbers(matrix[same], spans))
        indices, matrix = indices[~same], matrix[~same]
