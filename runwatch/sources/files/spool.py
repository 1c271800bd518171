"""Private copies, of bounded size, of text that cannot be read twice."""

import itertools
import logging
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from runwatch.sources.messages import Spooled

MAX_SPOOL_BYTES = 64 * 2**20
# Many spools share this much, but none gets less than the minimum.
SHARED_BYTES = 512 * 2**20
MIN_SPOOL_BYTES = 2**20
_COPY_BYTES = 2**20


class SpoolFolder:
    """Made when first needed, readable only by the user, and removed on closing."""

    def __init__(self, max_spool_bytes: int = MAX_SPOOL_BYTES) -> None:
        self._max_spool_bytes = max_spool_bytes
        self._lock = threading.Lock()
        self._folder: Path | None = None
        self._numbers = itertools.count()
        self._files: set[Path] = set()
        self._is_closed = False

    @property
    def share_bytes(self) -> int:
        share = SHARED_BYTES // max(1, len(self._files))
        return min(self._max_spool_bytes, max(MIN_SPOOL_BYTES, share))

    def new_file(self) -> Path:
        import tempfile

        with self._lock:
            if self._is_closed:
                raise FileNotFoundError
            self._folder = self._folder or Path(tempfile.mkdtemp(prefix="runwatch-"))
            path = self._folder / str(next(self._numbers))
            path.touch(0o600)
            self._files.add(path)
            return path

    def remove(self, path: Path) -> None:
        with self._lock, suppress(OSError):
            self._files.discard(path)
            path.unlink()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for path in list(self._files):
            self.remove(path)
        if self._folder:
            with suppress(OSError):
                self._folder.rmdir()


class Spool:
    """The latest lines of one source. When it is full, the older half goes."""

    def __init__(self, folder: SpoolFolder) -> None:
        self._folder = folder
        self._path: Path | None = None
        self._size = 0
        self._first_line = 1
        self._has_failed = False

    def append(self, text: bytes) -> Iterator[Spooled]:
        """Yields the spool's place whenever that changes."""
        if self._has_failed:
            return
        before = self._path
        try:
            path = self._path = self._path or self._folder.new_file()
            with path.open("r+b") as file:
                file.seek(self._size)
                self._size += file.write(text)
            if self._size > self._folder.share_bytes:
                self._halve(path)
        except OSError:  # a full disk costs the raw log, not the run
            logging.getLogger(__name__).exception("spooling failed")
            self._has_failed = True
            self.close()
        if self._path != before:
            yield Spooled(str(self._path) if self._path else None, self._first_line)

    def close(self) -> None:
        if self._path:
            self._folder.remove(self._path)
            self._path = None

    def _halve(self, full: Path) -> None:
        surplus = self._size - self._folder.share_bytes // 2
        try:
            self._path = self._folder.new_file()
            with full.open("rb") as old, self._path.open("r+b") as new:
                while surplus > 0 and (dropped := old.read(min(surplus, _COPY_BYTES))):
                    surplus -= len(dropped)
                    self._first_line += dropped.count(b"\n")
                self._first_line += old.readline(_COPY_BYTES).count(b"\n")
                while kept := old.read(_COPY_BYTES):
                    new.write(kept)
                self._size = new.tell()
        finally:
            self._folder.remove(full)
