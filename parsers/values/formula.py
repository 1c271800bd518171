"""How a value follows from the numbers of a line."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.parsers.values.numbers import ListedNumbers, Numbers, index_of, to_float

Terms = tuple[tuple[int, float], ...]


def terms_of(*weighted: tuple[str | None, float]) -> Terms:
    """Of marks with their factors. A mark that is None is left out."""
    return tuple([(index_of(mark), factor) for mark, factor in weighted if mark])


class Formula(NamedTuple):
    """A weighted sum: `1:02:03` is 3600, 60 and 1 times its three numbers."""

    terms: Terms = ()
    constant: float = 0.0
    divisor: int | None = None
    multiplier: int | None = None
    comma_is_decimal: bool = False
    clock_hour: int | None = None  # a number on a twelve-hour clock, where 12 means 0

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(mark: str, factor: float = 1.0) -> Formula:
        return Formula(terms_of((mark, factor)))

    @property
    def is_one_number(self) -> bool:
        """Whether it takes a number as it stands, as most do."""
        return len(self.terms) == 1 and self.terms[0][1] == 1 and self[1:] == _DEFAULTS

    def values(self, numbers: Numbers) -> Floats:
        if self.is_one_number:
            return numbers.column(self.terms[0][0]) + 0.0  # which makes 0 of -0
        total = np.empty(len(numbers))
        total.fill(self.constant)
        with np.errstate(all="ignore"):
            for index, factor in self.terms:
                column = numbers.column(index, self.comma_is_decimal)
                column = column % 12 if index == self.clock_hour else column
                total += column if factor == 1 else column * factor
            if self.multiplier is not None:
                total *= numbers.column(self.multiplier)
            if self.divisor is None:
                return total
            # `90/100` is a share, but `0.9/0.8` is two values.
            whole = numbers.column(self.divisor)
            return np.where((total % 1 == 0) & (whole % 1 == 0), total / whole, total)

    def value(self, row: Sequence[bytes]) -> float:
        """Of one line."""
        if self.is_one_number:
            return to_float(row[self.terms[0][0]]) + 0.0
        return float(self.values(ListedNumbers([row]))[0])


_DEFAULTS = Formula()[1:]


class Field(NamedTuple):
    """A named value of a line. With a `date` it is a timestamp, and `formula` its time of day."""

    key: str
    formula: Formula
    unit: str | None = None
    date: Formula | None = None
    negative_is_missing: bool = False

    @property
    def is_one_number(self) -> bool:
        return self.formula.is_one_number and not (self.date or self.negative_is_missing)
