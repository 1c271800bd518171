"""How a value follows from the numbers of a line."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.parsers.values.numbers import Numbers, index_of


@dataclass(frozen=True)
class Formula:
    """A weighted sum: `1:02:03` is 3600, 60 and 1 times its three numbers."""

    terms: tuple[tuple[int, float], ...] = ()
    constant: float = 0.0
    divisor: int | None = None
    multiplier: int | None = None
    comma_is_decimal: bool = False
    clock_hour: int | None = None  # a number on a twelve-hour clock, where 12 means 0

    @classmethod
    def of(cls, mark: str, factor: float = 1.0) -> Formula:
        return cls(((index_of(mark), factor),))

    def __add__(self, other: Formula) -> Formula:
        return replace(
            self, terms=self.terms + other.terms, constant=self.constant + other.constant
        )

    def values(self, numbers: Numbers) -> Floats:
        total = np.full(len(numbers), self.constant, np.float64)
        with np.errstate(all="ignore"):
            for index, factor in self.terms:
                column = numbers.column(index, self.comma_is_decimal)
                total += (column % 12 if index == self.clock_hour else column) * factor
            if self.multiplier is not None:
                total *= numbers.column(self.multiplier)
            if self.divisor is None:
                return total
            # `90/100` is a share, but `0.9/0.8` is two values.
            whole = numbers.column(self.divisor)
            return np.where((total % 1 == 0) & (whole % 1 == 0), total / whole, total)


@dataclass(frozen=True)
class Field:
    """A named value of a line. With a `date` it is a timestamp, and `formula` its time of day."""

    key: str
    formula: Formula
    unit: str | None = None
    date: Formula | None = None
    negative_is_missing: bool = False
