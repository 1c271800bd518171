"""CSV and its relatives: rows under a header, which may come late, change, or come again."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import methodcaller

import numpy as np

from runwatch.core.arrays import Flags
from runwatch.core.encoding import decoded
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import COUNTERS, Quantity
from runwatch.parsers.collector import MOST_KEYS, Collector
from runwatch.parsers.lines import Lines, Places
from runwatch.parsers.tables.cells import add_cells
from runwatch.parsers.tables.rows import Rows, Standing, clean_key, needs_rows

FORMAT_NAMES = {b",": "csv", b";": "csv", b"\t": "tsv", b"|": "table"}

# A line with a delimiter, whose digits are all parts of names.
_NUMBERLESS = re.compile(
    rb"(?m)\n(?=[^0-9\n={]*+(?>(?:(?<=[A-Za-z_@(/])\d[\d.:-]*+[^0-9\n={]*+)*)$)[^,;\t|\n]*+[^\n]"
)
# A quick look for what _PROSE would find in one of the names.
_NEVER_IN_A_NAME = re.compile(rb"[={}:](?:(?<!:)| \w)")
_DELIMITER = re.compile(b"[%b]" % b"".join(FORMAT_NAMES))
_PROSE = re.compile(r"[={}]|: |(?<![.\d])\d+:\d|^[-+.\d\s]+$|^[^(]*\)|^\d{3} [a-z]|(?:\S+ ){8}")
_NUMBER = (
    rb'[ "]*+[-+]?(?:\.?\d(?>(?:[\d.%b]++|(?: |\xc2\xa0|\xe2\x80\xaf)\d{3})*)'
    rb'(?:[eE][-+]?\d++)?%%?|(?i:nan|inf))[ "]*+'
)
_DECIMAL_COMMA = re.compile(rb"\d,\d")
_THOUSANDS_POINT = re.compile(rb"(?<![^;])-?[1-9]\d{0,2}\.\d{3}(?![^;])")
_SUM = re.compile(rb'(?i)[ "]*+(?:total|sum|mean|average)[ :"]*+[,;\t]')
# At the top of a file, names such as `top 1` may hold numbers of their own.
_TOP_LINES = 8
_LONGEST_HEADER = 2**18
_LONGEST_ROW = 2**20
_LONGEST_REMEMBERED = 1024


@dataclass(frozen=True)
class _Header:
    delimiter: bytes
    keys: tuple[str, ...]

    @cached_property
    def number_cell(self) -> re.Pattern[bytes]:
        mark = re.escape(self.delimiter)
        number = _NUMBER % (b"" if mark == b"," else b",")
        return re.compile(rb"(?:^|%b)%b(?:%b|$)" % (mark, number, mark))

    def cells(self, text: bytes) -> Sequence[bytes]:
        if self.delimiter == b";" and _DECIMAL_COMMA.search(text):  # so `1.000` is a thousand
            text = _THOUSANDS_POINT.sub(lambda number: number[0].replace(b".", b""), text)
        if b'"' not in text:
            return text.split(self.delimiter)
        return [cell.encode() for cell in _quoted_cells(text, self.delimiter)]

    def is_row(self, text: bytes) -> bool:
        if len(text) > _LONGEST_ROW or len(self.cells(text)) != len(self.keys):
            return False
        return bool(self.number_cell.search(text)) and not _SUM.match(text)

    def is_subheading(self, text: bytes) -> bool:
        """A row of units, or of nothing."""
        cells = self.cells(text[:_LONGEST_ROW])
        is_as_wide = len(cells) == len(self.keys) and not self.number_cell.search(text)
        return is_as_wide or not any(cells)

    @property
    def has_known_name(self) -> bool:
        return any(
            meaning_of(key).quantity not in (Quantity.OTHER, Quantity.TIME) for key in self.keys
        )

    @property
    def is_sure(self) -> bool:
        """Even if its first row is broken. Tabs and bars may only line up a table in text."""
        is_counted = any(meaning_of(key).quantity in COUNTERS for key in self.keys)
        return is_counted and FORMAT_NAMES[self.delimiter] == "csv"

    def may_follow(self, old: "_Header", is_confirmed: bool) -> bool:
        """A row of units, or any sentence with commas in it, could pass for a header."""
        if set(filter(None, self.keys)) & {*old.keys}:
            return True
        if len(self.keys) != len(old.keys):
            return self.has_known_name or not is_confirmed
        return not (is_confirmed or old.has_known_name)

    def is_broken_row(self, text: bytes) -> bool:
        return bool(self.number_cell.search(text[:_LONGEST_ROW]))


class DelimitedReader:
    def __init__(self) -> None:
        self._header: _Header | None = None
        self._proposed: _Header | None = None  # becomes the header if a row follows it
        self._lines_seen = 0
        self._rows = Rows()

    def take(self, lines: Lines, out: Collector) -> Lines:
        taken = np.zeros(len(lines), np.bool_)
        start = 0
        for index in self._possible_headers(lines):
            self._read_rows(lines, range(start, index), taken, out)
            text = lines.texts[index]
            known = self._proposed or self._header
            header = None if known and known.is_row(text) else _header_of(text)
            # Further down, a table with bars is one evaluation's results, and is read as text.
            if header and header.delimiter == b"|" and not self._is_at_top(index):
                header = None
            if header and self._may_come(header):
                self._proposed = header
                start = index + 1
            else:
                start = index
        self._read_rows(lines, range(start, len(lines)), taken, out)
        self._lines_seen += len(lines)
        return lines.without(taken)

    def is_whole(self, text: bytes) -> bool | None:
        """Whether a line that has no newline yet is complete; None if it is no row."""
        header = self._proposed or self._header
        if header is None or not header.is_broken_row(text):
            return None
        return header.is_row(text) and not text.endswith((b"e", b"e-", b"."))

    def _may_come(self, header: _Header) -> bool:
        known = self._proposed or self._header
        if known is None or (self._proposed and header.has_known_name and not known.has_known_name):
            return True
        return header.may_follow(known, is_confirmed=known == self._header)

    def _possible_headers(self, lines: Lines) -> Iterator[int]:
        yield from (top := range(min(len(lines), _TOP_LINES - self._lines_seen)))
        # Text needs its outlines anyway, but a table does not.
        search = lines.starting if self._header else lines.outlines.holding
        yield from (index for index in search(_NUMBERLESS) if index >= len(top))

    def _read_rows(self, lines: Lines, span: range, taken: Flags, out: Collector) -> None:
        if proposed := self._proposed:
            filled = (lines.texts[i] for i in span if not proposed.is_subheading(lines.texts[i]))
            if first := next(filled, None):
                is_sure = self._is_at_top(span.start) and not self._header and proposed.is_sure
                if proposed.is_row(first) or (is_sure and proposed.is_broken_row(first)):
                    self._header = proposed
                self._proposed = None
        header = self._header
        if header is None or not span:
            return
        texts = lines.texts[span.start : span.stop]
        if (cells := _cells_of_plain_rows(header, texts)) is not None:
            indices = np.arange(span.start, span.stop)
        else:
            indices = np.array([i for i in span if header.is_row(lines.texts[i])], np.intp)
            cells = [cell for i in indices.tolist() for cell in header.cells(lines.texts[i])]
        taken[indices] = True
        self._add(header, lines.places[indices], cells, out)
        for index in span if len(indices) < len(span) else ():
            if not taken[index] and header.is_broken_row(text := lines.texts[index]):
                taken[index] = True
                reason = "a sum" if _SUM.match(text) else f"not {len(header.keys)} cells"
                out.skip(out.line_of(int(lines.places[index])), reason, text)

    def _is_at_top(self, index: int) -> bool:
        return self._lines_seen + index < _TOP_LINES

    def _add(self, header: _Header, places: Places, cells: list[bytes], out: Collector) -> None:
        width, name = len(header.keys), FORMAT_NAMES[header.delimiter]
        comma_is_decimal = header.delimiter == b";"
        if needs_rows(header.keys):
            for row, place in enumerate(places.tolist()):
                named = zip(header.keys, cells[row * width : (row + 1) * width], strict=True)
                filled = {key: decoded(cell) for key, cell in named if key and cell.strip()}
                self._rows.add(out, place, dict(filled), Standing.LISTED)
            self._rows.flush(out, name, comma_is_decimal)
        elif len(places):
            out.records(places, name)
            for column, key in enumerate(header.keys):
                if key:
                    add_cells(out, key, places, cells[column::width], comma_is_decimal)


def _cells_of_plain_rows(header: _Header, texts: list[bytes]) -> list[bytes] | None:
    """All cells at once, if each line is a row and none is quoted."""
    joined = header.delimiter.join(texts)
    counts = set(map(methodcaller("count", header.delimiter), texts))
    if b'"' in joined or counts != {len(header.keys) - 1} or max(map(len, texts)) > _LONGEST_ROW:
        return None
    if (header.delimiter == b";" and b"." in joined) or any(map(_SUM.match, texts)):
        return None
    cells, width = joined.split(header.delimiter), len(header.keys)
    # Most tables have a column that counts, and so need no search for a number in each row.
    counters = (cells[column::width] for column in range(width) if cells[column].isdigit())
    has_counter = any(all(map(bytes.isdigit, column)) for column in counters)
    return cells if has_counter or all(map(header.number_cell.search, texts)) else None


def _quoted_cells(text: bytes, delimiter: bytes) -> list[str]:
    try:
        return next(
            csv.reader([decoded(text)], delimiter=delimiter.decode(), skipinitialspace=True)
        )
    except csv.Error:
        return []


def _header_of(text: bytes) -> _Header | None:
    if (
        len(text) > _LONGEST_HEADER
        or not _DELIMITER.search(text)
        or _NEVER_IN_A_NAME.search(text[:200])
    ):
        return None
    return (_remembered if len(text) <= _LONGEST_REMEMBERED else _read_header)(text)


def _read_header(text: bytes) -> _Header | None:
    delimiter = max(FORMAT_NAMES, key=text.count)
    names = [clean_key(name) for name in _quoted_cells(text.lstrip(b"# "), delimiter)]
    fewest = 3 if delimiter == b"|" else 2 - (len(names) == 2)
    if sum(map(bool, names)) < fewest or any(map(_PROSE.search, names)):
        return None
    # A name that comes again would mix two columns into one series.
    seen: dict[str, int] = {}
    for index, name in enumerate(names):
        seen[name] = seen.get(name, 0) + 1
        names[index] = f"{name} ({seen[name]})" if name and seen[name] > 1 else name
    # One key too many is kept, so that the limit is reported.
    return _Header(delimiter, (*names[: MOST_KEYS + 1], *[""] * len(names[MOST_KEYS + 1 :])))


_remembered = lru_cache(maxsize=256)(_read_header)  # as each rank prints the same sentences
