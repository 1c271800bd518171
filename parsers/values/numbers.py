"""The numbers in a line, apart from the text around them.

Lines that differ only in their numbers mean the same, so each *shape* is worked out once, on
a masked copy in which every number is one private-use character that holds its index.
"""

import re
import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import itemgetter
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
_COMMA, _POINT, _MINUS = b",.-"  # as numbers, which `in` finds faster
_THOUSANDS = re.compile(rb"-?[1-9]\d{0,2}(?:,\d\d\d)+(?:\.\d+)?")
# A double holds the weighted sum of this many digits' codes, so arithmetic on them is exact.
_EXACT_DIGITS = 15
_FEWEST_READ_AS_JSON = 16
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


class PlaceValues(NamedTuple):
    """How to read the plain decimals of one outline."""

    weights: Floats  # of each character
    of_zeros: float  # what the characters of a zero add up to
    divisor: float


class Numbers(Protocol):
    """The numbers of several lines of one shape."""

    def __len__(self) -> int: ...

    def column(self, index: int, comma_is_decimal: bool = False) -> Floats: ...


class ListedNumbers:
    def __init__(self, rows: Sequence[Sequence[bytes]]) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def column(self, index: int, comma_is_decimal: bool = False) -> Floats:
        return floats_of(list(map(itemgetter(index), self._rows)), comma_is_decimal)

    def picked(self, indices: Positions) -> Floats:
        """One number of each line."""
        return floats_of([row[at] for row, at in zip(self._rows, indices.tolist(), strict=True)])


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
        if read := place_values(outline, comma_is_decimal):
            weights, of_zeros, divisor = read
            # Down the columns, as numpy is slow over many short rows.
            values: Floats = weights.dot(cells.T.astype(np.float64, order="C")) - of_zeros
            return values if divisor == 1 else values / divisor
        tokens = np.ascontiguousarray(cells).view(f"S{len(outline)}").ravel().tolist()
        return floats_of(tokens, comma_is_decimal)


def is_comma_unsure(outline: bytes) -> bool:
    """Only a lone comma before three digits may mean one thing here and another there."""
    return outline[-4:-3] == b"," and not _groups_thousands(outline)


def place_values(outline: bytes, comma_is_decimal: bool) -> PlaceValues | None:
    is_short = len(outline) <= _EXACT_DIGITS + 2
    return _short_place_values(outline, comma_is_decimal) if is_short else None


@lru_cache(maxsize=1024)
def _short_place_values(outline: bytes, comma_is_decimal: bool) -> PlaceValues | None:
    if not comma_is_decimal and is_comma_unsure(outline):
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
    return PlaceValues(weights, ord("0") * float(weights.sum()), float(sign * 10 ** len(fraction)))


def floats_of(tokens: list[bytes], comma_is_decimal: bool = False) -> Floats:
    if len(tokens) >= _FEWEST_READ_AS_JSON:
        text = b",".join(tokens)
        # JSON's whole numbers have no negative zero.
        may_lose_a_sign = _MINUS in text and b"-0," in text + b","
        if not may_lose_a_sign and (floats := json_floats(text, len(tokens))) is not None:
            return floats
    try:
        return np.fromiter(map(float, tokens), np.float64, len(tokens))
    except ValueError:  # one has a comma
        if not comma_is_decimal and all(map(_THOUSANDS.fullmatch, tokens)):
            return floats_of(b" ".join(tokens).replace(b",", b"").split())
        values = {token: to_float(token, comma_is_decimal) for token in set(tokens)}
        return np.fromiter(map(values.__getitem__, tokens), np.float64, len(tokens))


def json_floats(text: bytes, count: int) -> Floats | None:
    """If it is so many JSON numbers between commas. orjson is several times as fast as `float`."""
    try:
        return np.frombuffer(struct.pack(f"{count}d", *orjson.loads(b"[%b]" % text)))
    except (struct.error, orjson.JSONDecodeError):
        return None
