"""Converts numbers of many outlines together, where no column holds them."""

from collections.abc import Sequence

import numpy as np

from runwatch.core.arrays import Floats, raised, windows_of
from runwatch.core.series import Positions
from runwatch.parsers.values.numbers import PlaceValues, floats_of, is_comma_unsure, place_values
from runwatch.parsers.values.outlines import lengths_of

_ZERO = np.uint8(ord("0"))
# The weights of this many numbers stay in the processor's cache.
_CONVERTED_TOGETHER = 4096


class NumberTable:
    """Numbers that stand anywhere in a text, converted all at once.

    Each has its start, and a label that is the index of its outline.
    """

    def __init__(
        self, text: bytes, starts: Positions, labels: Positions, outlines: Sequence[bytes]
    ) -> None:
        self._text, self._starts, self._labels = text, starts, labels
        self._widths = lengths_of(outlines)
        self._values = self._plain_values([place_values(each, True) for each in outlines])
        if len(others := raised(np.isnan(self._values))):
            self._values[others] = floats_of(self._tokens(others), True)
        is_unsure = list(map(is_comma_unsure, outlines))
        self._is_unsure = np.array(is_unsure)[labels] if any(is_unsure) else None

    def at(self, indices: Positions, comma_is_decimal: bool) -> Floats:
        values = self._values[indices]
        if not comma_is_decimal and self._is_unsure is not None:
            (unsure,) = self._is_unsure[indices].nonzero()
            if len(unsure):
                values[unsure] = floats_of(self._tokens(indices[unsure]))
        return values

    def _plain_values(self, readings: list[PlaceValues | None]) -> Floats:
        """NaN for a number that is no plain decimal."""
        width = max([len(each.weights) for each in readings if each], default=1)
        weights = np.zeros((len(readings), width))
        for label, each in enumerate(readings):
            if each:
                weights[label, : len(each.weights)] = each.weights
        divisors = np.array([each.divisor if each else np.nan for each in readings])
        windows = windows_of(self._text + bytes(width), width)
        values, ones = np.empty(len(self._starts)), np.ones(width)
        for start in range(0, len(values), _CONVERTED_TOGETHER):
            part = slice(start, start + _CONVERTED_TOGETHER)
            terms = weights.take(self._labels[part], axis=0)
            terms *= windows[self._starts[part]].view(np.uint8).reshape(-1, width) - _ZERO
            terms.dot(ones, out=values[part])
        values /= divisors[self._labels]
        return values

    def _tokens(self, indices: Positions) -> list[bytes]:
        text, starts = self._text, self._starts[indices]
        stops = starts + self._widths[self._labels[indices]]
        return [text[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]


class TabledNumbers:
    """Lines whose numbers are in a table, each line's from one of `firsts` on."""

    def __init__(self, table: NumberTable, firsts: Positions) -> None:
        self._table = table
        self._firsts = firsts

    def __len__(self) -> int:
        return len(self._firsts)

    def column(self, index: int, comma_is_decimal: bool = False) -> Floats:
        return self._table.at(self._firsts + index, comma_is_decimal)

    def picked(self, indices: Positions) -> Floats:
        """One number of each line."""
        return self._table.at(self._firsts + indices, False)
