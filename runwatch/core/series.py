"""One metric over a run, and the builder that grows it."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runwatch.core.arrays import Column, Floats, Indices, Points, counting
from runwatch.core.axes import Axes, Axis, Place, Stretch

BLOCK = 256
# A span of more points than this is summarised from its blocks, so no frame reads them all.
MOST_POINTS_READ = 128 * BLOCK
# Summarising has a fixed cost like that of reading this many blocks, so it waits for as many.
_BLOCKS_SEALED_TOGETHER = 16

Positions = NDArray[np.intp]


class Buckets(NamedTuple):
    """The finite values of consecutive spans. `low` and `high` are NaN where a span has none."""

    low: Floats
    high: Floats
    total: Floats
    points: Floats

    @property
    def mean(self) -> Floats:
        return self.total / np.where(self.points > 0, self.points, np.nan)


_NO_BUCKETS = Buckets(*[Column().view()] * len(Buckets._fields))


class _Extent(NamedTuple):
    """Of the finite values."""

    points: int
    low: float | None
    high: float | None


def extremes(values: Floats) -> tuple[float, float]:
    """The lowest and the highest, or NaN if any is. On few values `min` takes far longer."""
    return values.item(values.argmin()), values.item(values.argmax())


def _singles(values: Floats) -> Buckets:
    finite = np.isfinite(values)
    if finite.all():
        return Buckets(values, values, values, np.ones(len(values)))
    known = np.where(finite, values, np.nan)
    return Buckets(known, known, np.where(finite, values, 0.0), finite.astype(np.float64))


def _merged(parts: Buckets, edges: Positions) -> Buckets:
    filled = edges[1:] > edges[:-1]
    starts, stop = edges[:-1][filled], edges[-1]
    size = len(filled)
    merged = Buckets(np.full(size, np.nan), np.full(size, np.nan), np.zeros(size), np.zeros(size))
    if len(starts):
        with np.errstate(over="ignore", invalid="ignore"):
            for whole, part, join in zip(
                merged, parts, (np.fmin, np.fmax, np.add, np.add), strict=True
            ):
                whole[filled] = join.reduceat(part[:stop], starts)
    return merged


def _in_blocks(values: Floats) -> Buckets:
    return _merged(_singles(values), np.append(np.arange(0, len(values), BLOCK), len(values)))


@dataclass(frozen=True, eq=False)
class Series:
    """A metric's points in order, one per step. `values` holds NaN and infinity as logged."""

    name: str
    values: Floats = field(repr=False)
    rows: Indices = field(repr=False)
    axes: Axes = field(repr=False)
    _sealed: Buckets = field(repr=False)
    unit: str | None = None  # as the log spells it after the values

    @classmethod
    def of(
        cls,
        name: str,
        steps: Sequence[float] | Floats,
        values: Sequence[float] | Floats,
        source: str = "",
    ) -> Series:
        """A series that stands alone, as if each point were a line of `source`."""
        builder = SeriesBuilder()
        builder.extend(counting(0, len(values)), np.array(values, np.float64))
        columns = {Axis.STEP: np.array(steps, np.float64)}
        lines = counting(1, len(values) + 1)
        return builder.series(name, Axes(columns, lines, (Stretch(0, source),)))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def steps(self) -> Floats:
        return self.x()

    def x(self, axis: Axis = Axis.STEP, at: slice | Positions = slice(None)) -> Floats:
        """Where the points, or those picked by `at`, lie on an axis."""
        return self.axes.columns[axis][self.rows[at]]

    def x_at(self, index: int, axis: Axis = Axis.STEP) -> float:
        return float(self.axes.columns[axis][self.rows[index]])

    def index_of(self, x: float, axis: Axis = Axis.STEP) -> int:
        """The first point at or beyond `x`; the length where there is none."""
        return bisect_left(self.rows, x, key=self.axes.columns[axis].__getitem__)

    def indices_of(self, xs: Floats, axis: Axis = Axis.STEP) -> Positions:
        """`index_of` for many places at once."""
        column, rows = self.axes.columns[axis], self.rows
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
            return np.searchsorted(column[rows[0] : rows[-1] + 1], xs)
        if len(rows) <= MOST_POINTS_READ:
            return np.searchsorted(column[rows], xs)
        found = np.zeros(len(xs), np.intp)
        for power in reversed(range(len(rows).bit_length())):
            tried = np.minimum(found + (1 << power), len(rows))
            found = np.where(column[rows[tried - 1]] < xs, tried, found)
        return found

    def index_of_value(self, extreme: float) -> int:
        """The first point with its lowest or its highest value, found without reading them all."""
        sealed = self._sealed
        found = ((sealed.low == extreme) | (sealed.high == extreme)).nonzero()[0]
        start = (found.item(0) if len(found) else len(sealed.low)) * BLOCK
        stop = start + BLOCK if len(found) else None
        return start + int((self.values[start:stop] == extreme).argmax())

    def place(self, index: int) -> Place:
        return self.axes.place(int(self.rows[index]))

    def buckets(self, edges: Positions) -> Buckets:
        """A summary of the points between each two rising indices.

        Over a very long span the edges move to whole blocks; no point is left out.
        """
        start, stop = int(edges[0]), int(edges[-1])
        if stop - start <= MOST_POINTS_READ:
            return _merged(_singles(self.values[start:stop]), edges - start)
        return _merged(self._blocks, np.where(edges == stop, edges + BLOCK - 1, edges) // BLOCK)

    @property
    def _unsealed(self) -> Floats:
        return self.values[len(self._sealed.low) * BLOCK :]

    @cached_property
    def _blocks(self) -> Buckets:
        rest = _in_blocks(self._unsealed)
        return Buckets(*map(np.concatenate, zip(self._sealed, rest, strict=True)))

    @cached_property
    def _extent(self) -> _Extent:
        sealed = self._sealed
        if not len(sealed.low) and (points := len(self.values)):
            low, high = extremes(self.values)
            if math.isfinite(high - low):
                return _Extent(points, low, high)
        values = self._unsealed
        points = int(sealed.points.sum()) + int(np.count_nonzero(np.isfinite(values)))
        values = np.concatenate((sealed.low, sealed.high, values))
        return _Extent(points, *extremes(values[np.isfinite(values)]) if points else (None, None))

    @property
    def points(self) -> int:
        """How many values are finite. `first`, `last`, `min` and `max` are of those."""
        return self._extent.points

    @property
    def first(self) -> float | None:
        return self._outermost_finite(0)

    @property
    def last(self) -> float | None:
        return self._outermost_finite(-1)

    @property
    def min(self) -> float | None:
        return self._extent.low

    @property
    def max(self) -> float | None:
        return self._extent.high

    def _outermost_finite(self, end: int) -> float | None:
        if len(self.values) and math.isfinite(value := self.values.item(end)):
            return value
        if not self.points:
            return None
        start = int(np.flatnonzero(self._blocks.points)[end]) * BLOCK
        block = self.values[start : start + BLOCK]
        return float(block[np.isfinite(block)][end])


class SeriesBuilder(Points):
    """Grows a series, and summarises each block of it once."""

    _summaries: tuple[Column, ...] = ()
    _sealed = _NO_BUCKETS

    def extend(self, rows: Indices, values: Floats) -> None:
        Points.extend(self, rows, values)
        # The last point may yet be replaced by another for the same step, so it stays open.
        start, stop = len(self._sealed.low) * BLOCK, len(self.values) - 1
        if stop - start >= _BLOCKS_SEALED_TOGETHER * BLOCK:
            blocks = _in_blocks(self.values[start : stop - stop % BLOCK])
            self._summaries = self._summaries or tuple(Column() for _ in blocks)
            for column, summary in zip(self._summaries, blocks, strict=True):
                column.extend(summary)
            self._sealed = Buckets(*(column.view() for column in self._summaries))

    def truncate(self, length: int) -> None:
        self.keep_first(length)
        if length < len(self._sealed.low) * BLOCK:
            for column in self._summaries:
                column.truncate(length // BLOCK)
            self._sealed = Buckets(*(column.view() for column in self._summaries))

    def series(self, name: str, axes: Axes, unit: str | None = None) -> Series:
        return Series(name, self.values, self.rows, axes, self._sealed, unit)
