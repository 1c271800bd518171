"""One run's new rows in a tracker's database, a few thousand at a time."""

import errno
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runwatch.core.transcript import Outcome, Tracker
from runwatch.sources.files.disk import bad_content
from runwatch.sources.trackers.database import Connection, Database, Row, Version
from runwatch.sources.trackers.polled import RewrittenError
from runwatch.sources.trackers.transcript import Transcript


class About(NamedTuple):
    """What a database says of a run, apart from its metrics."""

    name: object
    settings: dict[str, object]
    modified_at: float | None
    outcome: Outcome | None = None


class DatabaseRows(ABC):
    def __init__(self, tracker: Tracker, path: str, run_id: str) -> None:
        self.transcript = Transcript(tracker)
        self._database = Database(path)
        self._run_id = run_id
        self._version: Version | None = None  # that has been read to its end
        self._last: Row | None = None

    @abstractmethod
    def _about(self, connection: Connection) -> About | None: ...

    @abstractmethod
    def _select(self, connection: Connection) -> str:
        """The query for a run's metrics, with `rowid` first, and the run's id left open."""

    @abstractmethod
    def _write(self, rows: Sequence[Row], is_last: bool) -> None: ...

    def modified_at(self) -> float:
        """The file's own time is that of whichever run wrote last."""
        about, ours = self._database.read(self._about), self._database.modified_at()
        return min(ours, (about and about.modified_at) or ours)

    def read_on(self) -> Iterator[float]:
        version = self._database.version()
        while version != self._version:
            about, rows, is_last = self._database.read(self._next_rows)
            if about is None:
                raise FileNotFoundError(errno.ENOENT, "the run is gone")
            # Rows get new numbers when a database is compacted.
            if self._last and rows[:1] != [self._last]:
                raise RewrittenError
            rows = rows[bool(self._last) :]
            if rows and self._last and rows[-1][0] <= self._last[0]:
                raise bad_content("its database is damaged: its rows are out of order")
            self._last = rows[-1] if rows else self._last
            self.transcript.name(about.name)
            self.transcript.settings(about.settings)
            self._write(rows, is_last)
            if is_last:
                self.transcript.end(about.outcome)
                self._version = version
            yield float(is_last)

    def _next_rows(self, connection: Connection) -> tuple[About | None, list[Row], bool]:
        """From the last one that was read, which shows that the numbers still hold."""
        query = self._select(connection) + " AND rowid >= ? ORDER BY rowid LIMIT ?"
        start, most = self._last[0] if self._last else 0, self._database.rows_at_a_time
        rows = connection.execute(query, (self._run_id, start, most)).fetchall()
        return self._about(connection), rows, len(rows) < most
