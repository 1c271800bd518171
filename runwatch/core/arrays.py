"""Growing arrays whose views stay valid, so that a snapshot copies nothing."""

from __future__ import annotations

from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Flags = NDArray[np.bool_]
Number = TypeVar("Number", np.float64, np.int32)

# A larger array has pages of its own, which cost nothing until written, so doubling it is free.
_OWN_PAGES = 2**15

_counting: Indices = np.arange(0, dtype=np.int32)


def counting(start: int, stop: int) -> Indices:
    """`start, start + 1, ...` as a view of one array that the whole process shares."""
    global _counting
    numbers = _counting
    if stop > len(numbers):
        numbers = _counting = np.arange(stop + stop // 4, dtype=np.int32)
        numbers.flags.writeable = False
    return numbers[start:stop]


class _Growing(Generic[Number]):
    """Borrows its values from elsewhere for as long as they are the same, then owns them."""

    def __init__(self, kind: type[Number]) -> None:
        self._kind: type[Number] = kind
        self._own: NDArray[Number] | None = None
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def view(self) -> NDArray[Number]:
        values = (self._borrowed() if self._own is None else self._own)[: self._length]
        values.flags.writeable = False
        return values

    def extend(self, values: NDArray[Number]) -> None:
        end = self._length + len(values)
        if end == self._length:
            return
        if self._own is not None or not self._can_borrow(values):
            if self._own is None or end > len(self._own):
                grown = np.empty(2 * end if end > _OWN_PAGES else end + end // 8 + 8, self._kind)
                grown[: self._length] = self.view()
                self._own = grown
            self._own[self._length : end] = values
        self._length = end

    def truncate(self, length: int) -> None:
        """Drop the end. Earlier views keep their values, unless only the last one is dropped."""
        if self._own is not None and length < self._length - 1:
            self._own = self._own[:length]
        self._length = min(length, self._length)

    def _borrowed(self) -> NDArray[Number]:
        raise NotImplementedError

    def _can_borrow(self, values: NDArray[Number]) -> bool:
        raise NotImplementedError


class Column(_Growing[np.float64]):
    """Doubles. One made `like` another takes no memory while it repeats that one's values."""

    def __init__(self, like: Column | None = None) -> None:
        super().__init__(np.float64)
        self._like = like

    def _borrowed(self) -> Floats:
        return np.empty(0) if self._like is None else self._like.view()

    def _can_borrow(self, values: Floats) -> bool:
        theirs = self._borrowed()[self._length : self._length + len(values)]
        return theirs.tobytes() == values.tobytes()


class IndexColumn(_Growing[np.int32]):
    """Row or line numbers, which take no memory while they are consecutive or `like` others."""

    def __init__(self, like: IndexColumn | None = None) -> None:
        super().__init__(np.int32)
        self._like = like
        self._first = 0

    def _borrowed(self) -> Indices:
        if self._like is not None:
            return self._like.view()
        return counting(self._first, self._first + self._length)

    def _can_borrow(self, values: Indices) -> bool:
        if self._like is not None:
            theirs = self._like.view()[self._length : self._length + len(values)]
            return theirs.tobytes() == values.tobytes()
        if not self._length:
            self._first = int(values[0])
        start = self._first + self._length
        if int(values[-1]) != start + len(values) - 1:
            return False
        return counting(start, start + len(values)).tobytes() == values.tobytes()
