"""Reads an SQLite file without writing to its folder, and without a lock that a writer waits for.

An ordinary reader's lock holds up each commit, and for good if Ctrl-Z stops the reader. So the
file is read with no lock, and what was read counts only if no commit fell into that time.
"""

import errno
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

from runwatch.sources.files.disk import Span, bad_content
from runwatch.sources.files.local import LocalFile
from runwatch.sources.trackers.polled import RewrittenError

PATIENCE_SECONDS = 3.0
_MOST_ROWS, _FEWEST_ROWS = 4096, 32
_RETRY_SECONDS = 0.002
# A write-ahead log mostly goes when its writer has committed, and then needs no reading.
_LOG_WAIT_SECONDS = 0.05
# A journal that is older than this was left by a writer that died.
_LONGEST_COMMIT_SECONDS = 2.0
_LONGEST_QUERY_SECONDS = 10.0
_STEPS_BETWEEN_CHECKS = 100_000
_CHANGE_COUNTER = Span(24, 4)

Row = tuple[Any, ...]
Connection = sqlite3.Connection
_Answer = TypeVar("_Answer")


class Version(NamedTuple):
    """Differs after each commit."""

    file: object
    log: tuple[int, int] | None  # the size and time of a write-ahead log
    is_mid_commit: bool


class Database:
    def __init__(self, path: str) -> None:
        self._path = path
        self.rows_at_a_time = _MOST_ROWS  # few enough to be read between two commits

    def modified_at(self) -> float:
        log = self._beside("-wal")
        return max(os.stat(self._path).st_mtime, log.st_mtime if log else 0)

    def version(self) -> Version:
        # The journal first: a commit changes the counter before its journal goes.
        is_mid_commit, log = self._is_mid_commit(), self._beside("-wal")
        with closing(LocalFile(self._path)) as file:
            state = file.status, file.read(_CHANGE_COUNTER)[0]
        return Version(state, (log.st_size, log.st_mtime_ns) if log else None, is_mid_commit)

    def read(self, ask: Callable[[Connection], _Answer]) -> _Answer:
        """`ask` may be called several times. Failures are `OSError`s."""
        start = time.monotonic()
        while (waited := time.monotonic() - start) < PATIENCE_SECONDS:
            before = self.version()
            has_log = before.log is not None and self._beside("-shm") is not None
            is_young = has_log and abs(time.time() - self.modified_at()) < _LOG_WAIT_SECONDS
            if not (before.is_mid_commit or (is_young and waited < _LOG_WAIT_SECONDS)):
                try:
                    answer = self._ask(ask, before, has_log)
                except (OSError, RewrittenError):
                    if self.version() == before:
                        raise
                except (sqlite3.Error, UnicodeError, MemoryError) as error:
                    if self.version() == before and not _is_busy(error):
                        raise bad_content(f"its database cannot be read: {error}") from None
                else:
                    if has_log or self.version() == before:
                        self.rows_at_a_time = min(_MOST_ROWS, 2 * self.rows_at_a_time)
                        return answer
                self.rows_at_a_time = max(_FEWEST_ROWS, self.rows_at_a_time // 2)
            time.sleep(_RETRY_SECONDS)
        raise OSError(errno.EBUSY, "its database is written without a pause")

    def _ask(
        self, ask: Callable[[Connection], _Answer], version: Version, has_log: bool
    ) -> _Answer:
        if not has_log:
            return _within_limit(ask, _unlocked(self._path, version, threading.get_ident()))
        # A reader of a write-ahead log sees one moment, and no writer waits for it.
        with closing(_connect(self._path, "readonly_shm=1")) as connection:
            connection.execute("BEGIN")
            return _within_limit(ask, connection)

    def _is_mid_commit(self) -> bool:
        """A journal starts with zeros until the file itself is about to be written."""
        try:
            with closing(LocalFile(os.path.realpath(self._path) + "-journal")) as journal:
                is_recent = abs(time.time() - journal.modified_at()) < _LONGEST_COMMIT_SECONDS
                return is_recent and any(journal.read(Span(0, 1))[0])
        except OSError:
            return False

    def _beside(self, suffix: str) -> os.stat_result | None:
        try:
            found = os.stat(os.path.realpath(self._path) + suffix)
        except OSError:
            return None
        return found if found.st_size else None


@lru_cache(maxsize=2)
def _unlocked(path: str, version: Version, thread: int) -> Connection:
    """Opening costs more than a small run does, so the runs of one version share it."""
    return _connect(path, "immutable=1")


def _connect(path: str, option: str) -> Connection:
    address = f"file://{quote(os.fsencode(os.path.abspath(path)))}?mode=ro&{option}"
    connection = sqlite3.connect(address, timeout=0, uri=True)
    connection.text_factory = lambda text: text.decode(errors="replace")
    return connection


def _within_limit(ask: Callable[[Connection], _Answer], connection: Connection) -> _Answer:
    gives_up_at = time.thread_time() + _LONGEST_QUERY_SECONDS
    connection.set_progress_handler(lambda: time.thread_time() > gives_up_at, _STEPS_BETWEEN_CHECKS)
    try:
        return ask(connection)
    except sqlite3.OperationalError:
        if time.thread_time() <= gives_up_at:
            raise
        reason = f"a query of its database took over {_LONGEST_QUERY_SECONDS:g} seconds"
        raise bad_content(reason) from None


def columns_of(connection: Connection, table: str) -> set[str]:
    return {
        name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", [table])
    }


def _is_busy(error: Exception) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    return name.startswith(("SQLITE_BUSY", "SQLITE_PROTOCOL", "SQLITE_READONLY"))
