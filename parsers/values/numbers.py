"""The numbers in a line, apart from the text around them.

Lines that differ only in their numbers mean the same, so each *shape* is worked out once, on
a masked copy in which every number is one private-use character that holds its index.
"""

import re
import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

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
_ZERO = np.uint8(ord("0"))
_THOUSANDS = re.compile(rb"-?[1-9]\d{0,2}(?:,\d\d\d)+(?:\.\d+)?")
# A double holds the weighted sum of this many digits' codes, so arithmetic on them is exact.
_EXACT_DIGITS = 15
_FEWEST_READ_AS_JSON = 16
# The weights of this many numbers stay in the processor's cache.
_CONVERTED_TOGETHER = 4096
# Where the numbers stand in a line follows from its outline, in which each digit is 0.
DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)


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
    is_grouped = _groups_thousands(token) or (not comma_is_decimal and _THOUSANDS.fullmatch(token))
    return float(token.replace(b",", b"" if is_grouped else b"."))


def _groups_thousands(token: bytes) -> bool:
    """Whether no comma in it can be a decimal one."""
    return token.count(_COMMA) > 1 or _POINT in token


class _PlaceValues(NamedTuple):
    """How to read the plain decimals of one outline."""

    weights: Floats  # of each character
    of_zeros: float  # what the characters of a zero add up to
    divisor: float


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

    Each has its start, and a label that is the index of its outline.
    """

    def __init__(
        self, text: bytes, starts: Positions, labels: Positions, outlines: Sequence[bytes]
    ) -> None:
        self._text, self._starts, self._labels = text, starts, labels
        self._widths = np.array(list(map(len, outlines)), np.intp)
        self._values = self._plain_values([_place_values(each, True) for each in outlines])
        if len(others := np.isnan(self._values).nonzero()[0]):
            self._values[others] = floats_of(self._tokens(others), True)
        is_unsure = list(map(_is_comma_unsure, outlines))
        self._is_unsure = np.array(is_unsure)[labels] if any(is_unsure) else None

    def at(self, indices: Positions, comma_is_decimal: bool) -> Floats:
        values = self._values[indices]
        if not comma_is_decimal and self._is_unsure is not None:
            (unsure,) = self._is_unsure[indices].nonzero()
            if len(unsure):
                values[unsure] = floats_of(self._tokens(indices[unsure]))
        return values

    def _plain_values(self, readings: list[_PlaceValues | None]) -> Floats:
        """NaN for a number that is no plain decimal."""
        width = max([len(each.weights) for each in readings if each], default=1)
        weights = np.zeros((len(readings), width))
        for label, each in enumerate(readings):
            if each:
                weights[label, : len(each.weights)] = each.weights
        divisors = np.array([each.divisor if each else np.nan for each in readings])
        windows = np.ndarray(len(self._text), f"V{width}", self._text + bytes(width), strides=(1,))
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


def _is_comma_unsure(outline: bytes) -> bool:
    """Only a lone comma before three digits may mean one thing here and another there."""
    return outline[-4:-3] == b"," and not _groups_thousands(outline)


def _place_values(outline: bytes, comma_is_decimal: bool) -> _PlaceValues | None:
    is_short = len(outline) <= _EXACT_DIGITS + 2
    return _short_place_values(outline, comma_is_decimal) if is_short else None


@lru_cache(maxsize=1024)
def _short_place_values(outline: bytes, comma_is_decimal: bool) -> _PlaceValues | None:
    if not comma_is_decimal and _is_comma_unsure(outline):
        return None
    plain = outline.replace(b",", b"" if _groups_thousands(outline) else b".")
    whole, _, fraction = plain.lstrip(b"-").partition(b".")
    digits = whole + fraction
    if not digits.isdigit() or len(digits) > _EXACT_DIGITS:
        return None
    weights = np.zeros(len(outline))
    is_digit = np.frombuffer(outline, np.uint8) == ord("0")
    weights[is_digit] = [10**power for power in reversed(range(len(digits)))]
    sign = -1 if outline.startswith(b"-") else 1
    return _PlaceValues(weights, ord("0") * float(weights.sum()), float(sign * 10 ** len(fraction)))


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
