"""Records by the user's own regular expression."""

import numpy as np

from runwatch.core.encoding import decoded
from runwatch.core.errors import UsageError
from runwatch.parsers.collector import Collector
from runwatch.parsers.lines import Lines
from runwatch.parsers.tables.rows import Rows, Standing

FORMAT_NAME = "pattern"
_REACH = 4096
_PATIENCE_SECONDS = 1.0


class PatternReader:
    """Lines that match are the only records. The others still give settings and errors."""

    def __init__(self, pattern: str) -> None:
        # Unlike `re`, it can be stopped, so a pattern that backtracks cannot hang every run.
        import regex

        try:
            self._pattern = regex.compile(pattern)
        except (regex.error, RecursionError, OverflowError) as error:
            raise UsageError(f"--pattern: {error}") from None
        if not self._pattern.groupindex:
            raise UsageError(r"--pattern needs named groups, as in 'loss=(?P<loss>\S+)'")
        self._rows = Rows()

    def take(self, lines: Lines, out: Collector) -> Lines:
        taken = np.zeros(len(lines), np.bool_)
        for index, (place, text) in enumerate(zip(lines.places.tolist(), lines.texts, strict=True)):
            if (row := self._row(text)) is not None:
                taken[index] = self._rows.add(out, place, row, Standing.LISTED)
        self._rows.flush(out, FORMAT_NAME)
        return lines.without(taken)

    def is_whole(self, text: bytes) -> bool | None:
        return None if self._row(text) is None else True

    def _row(self, text: bytes) -> dict[str, object] | None:
        try:
            found = self._pattern.search(decoded(text[:_REACH]), timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise UsageError("--pattern takes too long on one line; is a repeat nested?") from None
        return {key: cell for key, cell in found.groupdict().items() if cell} if found else None
