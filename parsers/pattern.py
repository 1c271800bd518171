"""Records by the user's own regular expression."""

import re

import numpy as np

from runwatch.parsers.collector import Collector
from runwatch.parsers.lines import Lines
from runwatch.parsers.numbers import decoded
from runwatch.parsers.rows import Rows, Standing

FORMAT_NAME = "pattern"
# The expression may backtrack, so it is shown only this much of a line.
_REACH = 4096


class PatternReader:
    """Lines that match are the only records. The others still give settings and errors."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)
        self._rows = Rows()

    def take(self, lines: Lines, out: Collector) -> Lines:
        taken = np.zeros(len(lines), np.bool_)
        for index, (place, text) in enumerate(zip(lines.places.tolist(), lines.texts, strict=True)):
            if found := self._pattern.search(decoded(text[:_REACH])):
                row = {key: cell for key, cell in found.groupdict().items() if cell}
                taken[index] = self._rows.add(out, place, dict(row), Standing.LISTED)
        self._rows.flush(out, FORMAT_NAME)
        return lines.without(taken)

    def is_whole(self, text: bytes) -> bool | None:
        return True if self._pattern.search(decoded(text[:_REACH])) else None
