"""The numbers in a line, apart from the text around them.

Lines that differ only in their numbers mean the same, so each *shape* is worked out once, on
a masked copy in which every number is one private-use character that holds its index.
"""

import re
import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
import orjson
from numpy.typing import NDArray

from runwatch.core.arrays import Floats
from runwatch.core.encoding import decoded
from runwatch.core.series import Positions
from runwatch.core.sieve import Answer, Rules, Sieve, Sifted

NUMBER = re.compile(
    rb"""( [-.0-9] (?: (?<=[^-.\w@]\d) [0-9]*+ (?:\.[0-9]++|) (?![,.eE])  # most are this plain
  | (?: (?<=\d) | (?=\d) )                                  # no row of dots or dashes
    (?: (?<=[ =:]\.) \d++                                   # .5
      | (?: (?<=-) (?<![\w.)\]-]-) \d                       # a minus sign, not a dash
          | (?<=\d[Tdhms]\d)                                # 1h40m, 2026-01-11T22
          | (?<=^\[rank\d) (?=\d*+\])                       # so that ranks share their shapes
          | (?<=\d) (?<![\w@]\d) (?<![A-Za-z][-.]\d)        # not top1, top-1 or layer.0
            (?<![A-Za-z_@]\d[-.]\d) (?<![A-Za-z_@]\d\d[-.]\d) )
        (?: (?<=\d\.\d) \d*+                                # the rest of 04.03.2026
          | \d*+ (?: (?>(?:,\d\d\d)+) (?!\d) (?:\.\d++)? | [,.]\d++ (?![,.]\d) | \.\d++(?=,) )? ) )
    (?: [eE][-+]?\d{1,3} (?!\d) )? ) )""",
    re.VERBOSE | re.MULTILINE,  # many lines are cut at once
)
_FIRST_MARK = 0xF0000  # beyond the first plane, where a range of characters compiles at once
MOST_NUMBERS = 6000
_MARK = "[\U000f0000-\U000ffffd]"
_MARKS = list(map(chr, range(_FIRST_MARK, _FIRST_MARK + MOST_NUMBERS)))
_STRAY_MARK = re.compile(_MARK)
_COMMA, _POINT = b",."  # as numbers, which `in` finds faster
_THOUSANDS = re.compile(rb"-?[1-9]\d{0,2}(?:,\d\d\d)+(?:\.\d+)?")
# A double holds the weighted sum of this many digits' codes, so arithmetic on them is exact.
_EXACT_DIGITS = 15
_FEWEST_READ_AS_JSON = 16
# The weights of this many numbers stay in the processor's cache.
_CONVERTED_TOGETHER = 4096
# Where the numbers stand in a line follows from its outline, in which each digit is 0.
DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)

# Of a plain decimal: the weight of each character, what zeros add up to, and the divisor.
_PlaceValues = tuple[Floats, float, float]


def masked_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """A regular expression for masked text, in which `#` stands for one number."""
    return re.compile(source.replace("[^#", "[^" + _MARK[1:-1]).replace("#", _MARK), flags)


_SIEVE = Sieve(masked_pattern, (_MARKS[0], "#"))
met_in = _SIEVE.met_in


def sifted_pattern(source: str) -> Sifted:
    """A masked pattern that is searched for in many lines, and found in few."""
    return Sifted(_SIEVE, source)


def masked_rules(rules: Iterable[tuple[str, Answer]]) -> Rules[Answer]:
    return Rules(_SIEVE, rules)


def masked(shape: bytes) -> str:
    """A line's shape, with a mark in place of each number."""
    text = decoded(shape)
    if not text.isascii():
        text = _STRAY_MARK.sub("?", text.replace("\xa0", " "))
    if "\0" not in text:
        return text
    texts = text.split("\0", MOST_NUMBERS)
    parts = texts + texts[1:]
    parts[::2], parts[1::2] = texts, _MARKS[: len(texts) - 1]
    return "".join(parts)


def index_of(mark: str) -> int:
    return ord(mark) - _FIRST_MARK


def to_float(token: bytes, comma_is_decimal: bool = False) -> float:
    if _COMMA not in token:
        return float(token)
    if token.count(_COMMA) > 1 or _POINT in token:
        return float(token.replace(b",", b""))
    is_grouped = not comma_is_decimal and _THOUSANDS.fullmatch(token)
    return float(token.replace(b",", b"" if is_grouped else b"."))


class Numbers(Protocol):
    """The numbers of several lines of one shape."""

    def __len__(self) -> int: ...

    def column(self, index: int, comma_is_decimal: bool = False) -> Floats: ...


class LineNumbers:
    """Those of a single line."""

    def __init__(self, row: Sequence[bytes]) -> None:
        self._row = row

    def __len__(self) -> int:
        return 1

    def column(self, index: int, comma_is_decimal: bool = False) -> Floats:
        return np.array([to_float(self._row[index], comma_is_decimal)])


class NumberTable:
    """Numbers that stand anywhere in a text, converted all at once.

    Each has its start, and the label of its outline, which is an index into `outlines`.
    """

    def __init__(
        self, text: bytes, starts: Positions, labels: Positions, outlines: Sequence[bytes]
    ) -> None:
        self._text, self._starts, self._labels = text, starts, labels
        self._widths = np.fromiter(map(len, outlines), np.intp, len(outlines))
        self._values = self._plain_values([_place_values(each, True) for each in outlines])
        if len(others := np.isnan(self._values).nonzero()[0]):
            self._values[others] = floats_of(self._tokens(others), True)
        may_group = list(map(_may_group_thousands, outlines))
        self._may_group = np.array(may_group)[labels] if any(may_group) else None

    def at(self, indices: Positions, comma_is_decimal: bool) -> Floats:
        values = self._values[indices]
        if not comma_is_decimal and self._may_group is not None:
            (unsure,) = self._may_group[indices].nonzero()
            if len(unsure):
                values[unsure] = floats_of(self._tokens(indices[unsure]))
        return values

    def _plain_values(self, readings: list[_PlaceValues | None]) -> Floats:
        """NaN for a number that is no plain decimal."""
        width = max([len(each[0]) for each in readings if each], default=1)
        weights, scales = np.zeros((len(readings), width)), np.full((len(readings), 2), np.nan)
        for label, each in enumerate(readings):
            if each:
                weights[label, : len(each[0])], scales[label] = each[0], each[1:]
        windows = np.ndarray(len(self._text), f"V{width}", self._text + bytes(width), strides=(1,))
        values = np.empty(len(self._starts))
        for start in range(0, len(values), _CONVERTED_TOGETHER):
            part = slice(start, start + _CONVERTED_TOGETHER)
            cells, labels = windows[self._starts[part]].view(np.uint8), self._labels[part]
            sums = np.einsum("ij,ij->i", cells.reshape(-1, width), weights.take(labels, 0))
            of_zeros, divisors = scales.take(labels, 0).T
            values[part] = (sums - of_zeros) / divisors
        return values

    def _tokens(self, indices: Positions) -> list[bytes]:
        text, starts = self._text, self._starts[indices]
        stops = starts + self._widths[self._labels[indices]]
        return [text[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]


class ListedNumbers:
    """Lines whose numbers are in a table, each line's from one of `firsts` on."""

    def __init__(self, table: NumberTable, firsts: Positions) -> None:
        self._table = table
        self._firsts = firsts

    def __len__(self) -> int:
        return len(self._firsts)

    def column(self, index: int | Positions, comma_is_decimal: bool = False) -> Floats:
        """Each line may have an index of its own."""
        return self._table.at(self._firsts + index, comma_is_decimal)


class AlignedNumbers:
    """Lines whose numbers stand in the same columns, read as one matrix of characters."""

    def __init__(self, characters: NDArray[np.uint8], spans: Sequence[tuple[int, int]]) -> None:
        self._characters = characters
        self._spans = spans

    def __len__(self) -> int:
        return len(self._characters)

    def only(self, lines: Positions) -> "AlignedNumbers":
        return AlignedNumbers(self._characters[lines], self._spans)

    def row(self, line: bytes) -> list[bytes]:
        """The numbers of one of its lines."""
        return [line[start:stop] for start, stop in self._spans]

    def column(self, index: int, comma_is_decimal: bool = False) -> Floats:
        cells = self._characters[:, slice(*self._spans[index])]
        outline = cells[0].tobytes().translate(DIGITS_AS_ZERO)
        if read := _place_values(outline, comma_is_decimal):
            weights, of_zeros, divisor = read
            values: Floats = (cells.dot(weights) - of_zeros) / divisor
            return values
        tokens = np.ascontiguousarray(cells).view(f"S{len(outline)}").ravel().tolist()
        return floats_of(tokens, comma_is_decimal)


def _may_group_thousands(outline: bytes) -> bool:
    """Only a comma before three digits may, so any other means the same in all lines."""
    return outline[-4:-3] == b","


def _place_values(outline: bytes, comma_is_decimal: bool) -> _PlaceValues | None:
    is_short = len(outline) <= _EXACT_DIGITS + 2
    return _short_place_values(outline, comma_is_decimal) if is_short else None


@lru_cache(maxsize=1024)
def _short_place_values(outline: bytes, comma_is_decimal: bool) -> _PlaceValues | None:
    is_decimal = comma_is_decimal or not _may_group_thousands(outline)
    if is_decimal and outline.count(b",") == 1 and b"." not in outline:
        outline = outline.replace(b",", b".")
    whole, _, fraction = outline.lstrip(b"-").partition(b".")
    digits = whole + fraction
    if not digits.isdigit() or len(digits) > _EXACT_DIGITS:
        return None
    weights = np.zeros(len(outline))
    is_digit = np.frombuffer(outline, np.uint8) == ord("0")
    weights[is_digit] = [10**power for power in reversed(range(len(digits)))]
    sign = -1 if outline.startswith(b"-") else 1
    return weights, ord("0") * float(weights.sum()), float(sign * 10 ** len(fraction))


def floats_of(tokens: list[bytes], comma_is_decimal: bool = False) -> Floats:
    if len(tokens) >= _FEWEST_READ_AS_JSON:
        text = b",".join(tokens)
        # JSON's whole numbers have no negative zero.
        if b"-0," not in text + b"," and (floats := json_floats(text, len(tokens))) is not None:
            return floats
    try:
        return np.fromiter(map(float, tokens), np.float64, len(tokens))
    except ValueError:  # one has a comma
        values = {token: to_float(token, comma_is_decimal) for token in set(tokens)}
        return np.fromiter(map(values.__getitem__, tokens), np.float64, len(tokens))


def json_floats(text: bytes, count: int) -> Floats | None:
    """If it is so many JSON numbers between commas. orjson is several times as fast as `float`."""
    try:
        return np.frombuffer(struct.pack(f"{count}d", *orjson.loads(b"[%b]" % text)))
    except (struct.error, orjson.JSONDecodeError):
        return None
