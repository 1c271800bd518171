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
        self._table_end: int | None = None  # once the run has been read to there

    @abstractmethod
    def _about(self, connection: Connection) -> About | None: ...

    @abstractmethod
    def _columns(self, connection: Connection) -> tuple[str, str]:
        """Of the table `metrics`: those that are read after `rowid`, and the one with the run."""

    @abstractmethod
    def _write(self, rows: Sequence[Row], is_last: bool) -> None: ...

    def modified_at(self) -> float:
        """The file's own time is that of whichever run wrote last."""
        about, ours = self._database.read(self._about), self._database.modified_at()
        return min(ours, (about and about.modified_at) or ours)

    def read_on(self) -> Iterator[float]:
        version = self._database.version()
        while version != self._version:
            about, rows, table_end = self._database.read(self._news)
            if rows and self._last and rows[-1][0] <= self._last[0]:
                raise bad_content("its database is damaged: its rows are out of order")
            self._last, self._table_end = rows[-1] if rows else self._last, table_end
            is_last = table_end is not None
            self.transcript.name(about.name)
            self.transcript.settings(about.settings)
            self._write(rows, is_last)
            if is_last:
                self.transcript.end(about.outcome)
                self._version = version
            yield float(is_last)

    def _news(self, connection: Connection) -> tuple[About, list[Row], int | None]:
        """With the number of the table's last row, if there is no more to read."""
        if (about := self._about(connection)) is None:
            raise FileNotFoundError(errno.ENOENT, "the run is gone")
        columns, key = self._columns(connection)
        select, last = f"SELECT rowid, {columns} FROM metrics WHERE", self._last
        (end,) = connection.execute("SELECT coalesce(max(rowid), 0) FROM metrics").fetchone()
        # Rows get new numbers when a database is compacted.
        if end < (self._table_end or 0) or (
            last and connection.execute(f"{select} rowid = ?", last[:1]).fetchone() != last
        ):
            raise RewrittenError
        ours = f"{key} = ? AND rowid > ? ORDER BY rowid LIMIT ?"
        if self._table_end is None:  # the run's index finds them among all others
            query = f"{select} rowid IN (SELECT rowid FROM metrics WHERE {ours}) ORDER BY rowid"
        else:  # the plus keeps SQLite from that index, in which it would pass every old row
            query = f"{select} +{ours}"
        after, most = self._table_end or (last[0] if last else 0), self._database.rows_at_a_time
        rows = connection.execute(query, (self._run_id, after, most)).fetchall()
        return about, rows, end if len(rows) < most else None
