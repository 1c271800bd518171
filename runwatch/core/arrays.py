"""Growing arrays whose views never change, so that a snapshot copies nothing."""

from __future__ import annotations

import weakref
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Flags = NDArray[np.bool_]
Number = TypeVar("Number", np.float64, np.int32)

# A larger array has pages of its own, which cost nothing until written, so doubling it is free.
_OWN_PAGES = 2**15
# The engine holds its latest snapshot, and the screen an earlier one.
_MOST_SPARES = 2

_counting: Indices = np.arange(0, dtype=np.int32)


def counting(start: int, stop: int) -> Indices:
    """`start, start + 1, ...` as a view of one array that the whole process shares."""
    global _counting
    numbers = _counting
    if stop > len(numbers):
        numbers = _counting = np.arange(stop + stop // 4, dtype=np.int32)
        numbers.flags.writeable = False
    return numbers[start:stop]


def is_among(values: NDArray[Any], wanted: Collection[float]) -> Flags:
    """`np.isin` is slow on few values, and imports `numpy.ma` for many."""
    if not len(wanted):
        return np.zeros(len(values), np.bool_)
    ordered = np.array(list(wanted))
    ordered.sort()
    found: Flags = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return found


# On few values, numpy's own forms of the next four spend most of their time on their arguments.


def has_any(flags: Flags) -> bool:
    return len(flags) > 0 and bool(flags.item(flags.argmax()))


def has_all(flags: Flags) -> bool:
    return not len(flags) or bool(flags.item(flags.argmin()))


def raised(flags: Flags) -> NDArray[np.intp]:
    """`np.flatnonzero`."""
    return flags.nonzero()[0]


def differences(values: NDArray[Any], before: float | None = None) -> NDArray[Any]:
    """`np.diff`, with `before` as its `prepend`."""
    if before is not None:
        values = np.concatenate(([before], values))
    found: NDArray[Any] = values[1:] - values[:-1]
    return found


def windows_of(text: bytes | bytearray, width: int) -> NDArray[np.void]:
    """A view of so many bytes from each position on, which is gathered faster than a matrix."""
    return np.ndarray(len(text) - width + 1, f"V{width}", text, strides=(1,))


def picked(values: NDArray[Number], chosen: Flags | None) -> NDArray[Number]:
    """With no choice, the very same array, which a column can borrow without comparing."""
    return values if chosen is None else values[chosen]


@dataclass
class _Spare:
    """Memory that a column has left to its views, and may have back once they are all gone."""

    memory: memoryview
    viewed: weakref.ref[Any]  # the array that every view of it keeps alive
    valid: int  # so many of its values are still the column's


class _Growing(Generic[Number]):
    """Borrows its values from elsewhere for as long as they are the same, then owns them.

    No value that a view can see is ever written over.
    """

    # Defaults cost nothing, and a log makes thousands of columns that never change them.
    _kind: type[Number]
    _values: NDArray[Number]
    _own: NDArray[Number] | None = None
    _written = 0  # of its own array; more than its length after a cut
    _spares: tuple[_Spare, ...] = ()
    _cuts = _cuts_of_like = 0

    def __init__(self, like: _Growing[Number] | None = None, start: int = 0) -> None:
        self._like: _Growing[Number] | None = like
        self._start = start  # in the values of `like`

    def __len__(self) -> int:
        return len(self._values)

    def view(self) -> NDArray[Number]:
        return self._values

    def extend(self, values: NDArray[Number]) -> None:
        start = len(self._values)
        if (end := start + len(values)) == start:
            return
        if self._own is None and (borrowed := self._borrowed(values)) is not None:
            self._values = borrowed
            return
        if self._own is None and not start and end <= _OWN_PAGES:  # it may never need more room
            is_safe = values.base is None and not values.flags.writeable
            self._own = self._values = values if is_safe else _read_only(values.astype(self._kind))
            self._written = end
            return
        if self._own is None or end > len(self._own):
            self._own = self._allocated(2 * end if end > _OWN_PAGES else end + end // 8 + 8)
            self._spares = ()
        elif start < self._written:
            self._own = self._unviewed()
        self._own[start:end] = values
        self._values, self._written = _read_only(self._own[:end]), end

    def truncate(self, length: int) -> None:
        if length < len(self):
            self._values = self._values[:length]
            self._cuts += 1
            for spare in self._spares:
                spare.valid = min(spare.valid, length)

    def _borrowed(self, values: NDArray[Number]) -> NDArray[Number] | None:
        """Its values with these after them, if they already stand so elsewhere."""
        if self._like is None:
            return None
        if not (length := len(self._values)):
            self._cuts_of_like = self._like._cuts
            if values is self._like._values and not self._start:
                return values
        theirs = self._like._values[self._start : self._start + length + len(values)]
        is_intact = self._cuts_of_like == self._like._cuts
        return theirs if is_intact and theirs[length:].tobytes() == values.tobytes() else None

    def _allocated(self, size: int) -> NDArray[Number]:
        array = np.empty(size, self._kind)
        array[: len(self._values)] = self._values
        # By way of a memoryview, a large array's memory can outlive the array.
        return np.frombuffer(array.data, self._kind) if size > _OWN_PAGES else array

    def _unviewed(self) -> NDArray[Number]:
        """An array with its values that nobody else can see.

        A progress bar replaces its last point at every update. Taking turns with the memory of
        earlier snapshots makes that cost a few values, and no copy of them all.
        """
        assert self._own is not None
        size, memory = len(self._own), self._own.base
        if not isinstance(memory, memoryview):
            return self._allocated(size)
        spares = [_Spare(memory, weakref.ref(self._own), len(self)), *self._spares]
        self._own, self._values = None, np.frombuffer(memory, self._kind, len(self))
        free = next((spare for spare in spares if spare.viewed() is None), None)
        self._spares = tuple(spare for spare in spares if spare is not free)[:_MOST_SPARES]
        if free is None:
            return self._allocated(size)
        array = np.frombuffer(free.memory, self._kind)
        array[free.valid : len(self)] = self._values[free.valid :]
        return array


def _read_only(values: NDArray[Number]) -> NDArray[Number]:
    values.setflags(write=False)
    return values


class Column(_Growing[np.float64]):
    """Doubles. One made `like` another takes no memory while it repeats that one's values."""

    _kind = np.float64
    _values = _read_only(np.empty(0, np.float64))


class IndexColumn(_Growing[np.int32]):
    """Row or line numbers, which take no memory while they are consecutive or `like` others."""

    _kind = np.int32
    _values = _read_only(np.empty(0, np.int32))

    def _borrowed(self, values: Indices) -> Indices | None:
        if self._like is not None:
            return super()._borrowed(values)
        length = len(self._values)
        first = (self._values if length else values).item(0)
        stop = first + length + len(values)
        if values.item(-1) != stop - 1:
            return None
        numbers = counting(first, stop)
        is_same = len(values) == 1 or numbers[length:].tobytes() == values.tobytes()
        return numbers if is_same else None


_NO_ROWS, _NO_VALUES = IndexColumn().view(), Column().view()


class Points:
    """Values, each with its row. The arrays that it is given must not change afterwards.

    Most get all their values at once and just keep them, so columns are made only when needed.
    """

    def __init__(
        self, like: Points | None = None, start: int = 0, rows_like: Points | None = None
    ) -> None:
        self.rows, self.values = _NO_ROWS, _NO_VALUES
        self._likes = like, start, rows_like
        self._is_new = True
        self._row_store: IndexColumn | None = None
        self._value_store: Column | None = None

    def __len__(self) -> int:
        return len(self.values)

    def row_store(self) -> IndexColumn:
        if self._row_store is None:
            _, _, like = self._likes
            self._row_store = IndexColumn(None if like is None else like.row_store())
            self._row_store.extend(self.rows)
            self._is_new = False
        return self._row_store

    def value_store(self) -> Column:
        if self._value_store is None:
            like, start, _ = self._likes
            self._value_store = Column(None if like is None else like.value_store(), start)
            self._value_store.extend(self.values)
            self._is_new = False
        return self._value_store

    def extend(self, rows: Indices, values: Floats) -> None:
        if self._is_new:
            self._is_new = False
            self.rows = kept(rows, np.int32)
            self.values = kept(values, np.float64)
        else:
            row_store, value_store = self.row_store(), self.value_store()
            row_store.extend(rows)
            value_store.extend(values)
            self.rows, self.values = row_store.view(), value_store.view()

    def keep_first(self, length: int) -> None:
        row_store, value_store = self.row_store(), self.value_store()
        row_store.truncate(length)
        value_store.truncate(length)
        self.rows, self.values = row_store.view(), value_store.view()


def kept(values: NDArray[Number], kind: type[Number]) -> NDArray[Number]:
    """Read-only. A writable view is copied, or it would keep all of a larger array alive."""
    if values.flags.writeable:
        if values.base is not None or values.dtype.type is not kind:
            values = values.astype(kind)
        values.setflags(write=False)
    return values
