"""Boxes of `| name | value |` lines, of which each box is one record."""

import re

import numpy as np

from runwatch.core.encoding import decoded
from runwatch.parsers.collector import Collector
from runwatch.parsers.lines import Lines
from runwatch.parsers.tables.rows import Row, Rows, Standing, clean_key

FORMAT_NAME = "boxed table"

_PAIR = re.compile(rb"\|( ++)(?![^|]* \d++ *+\|)([A-Za-z_][^|]{0,120}+)\| *+([^|]{0,60}+)\| *+")
_BARS = (b"|", "│".encode())
# A row of a wider table is no pair.
_OPENING_BAR = re.compile(rb"\n(?:\||%b) (?!(?:[^|\n]*+\|){3})" % _BARS[1])
_VALUE = re.compile(rb"[-+]?(?:\.?\d|nan|inf)")
_MOST_PAIRS = 500


class BoxReader:
    def __init__(self) -> None:
        self._rows = Rows()
        self._row: Row = {}
        self._first_line = 0
        self._section = ""

    def take(self, lines: Lines, out: Collector) -> Lines:
        boxed = lines.outlines.holding(_OPENING_BAR)
        if not (self._row or boxed):
            return lines
        taken = np.zeros(len(lines), np.bool_)
        # The line after a box closes it.
        for index in sorted({0, *boxed, *[each + 1 for each in boxed]} - {len(lines)}):
            place = lines.places.item(index)
            pair = _PAIR.fullmatch(lines.texts[index].replace(_BARS[1], b"|"))
            if pair and len(self._row) < _MOST_PAIRS:
                taken[index] = self._read(pair, out.line_of(place))
            elif self._row:
                if self._rows.add(out, place, self._row, Standing.QUOTED):
                    out.move(place, self._first_line)
                self._row, self._section = {}, ""
        self._rows.flush(out, FORMAT_NAME)
        return lines.without(taken)

    def is_whole(self, text: bytes) -> bool | None:
        return (
            False
            if text.startswith(b"|")
            and (self._row or text.count(b"|") < 3 or _PAIR.fullmatch(text))
            else None
        )

    def _read(self, pair: re.Match[bytes], line: int) -> bool:
        name, value = clean_key(decoded(pair[2])), pair[3].strip()
        if name.endswith("/") and not value:
            self._section = name
            return True
        if not _VALUE.match(value):
            return False
        if not self._row:
            self._first_line = line
        self._row = self._row | {self._section + name if len(pair[1]) > 1 else name: decoded(value)}
        return True
