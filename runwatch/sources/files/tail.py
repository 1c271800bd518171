"""Follows the file at one path through truncation, rotation, replacement and deletion."""

import math
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress

from runwatch.sources.files.bookmark import Bookmark
from runwatch.sources.files.disk import Disk, File, Span, Status
from runwatch.sources.files.preview import MIN_PREVIEWED_BYTES, Previewer
from runwatch.sources.messages import BeginAgain, CaughtUp, Data, Message, Opened, PreviewEnded

# How long a shorter file with the same start may take to grow back to where we were.
REWRITE_SECONDS = 1.0
# A document that is rewritten often is read again at this rate: about a tenth of a core.
REREAD_BYTES_PER_SECOND = 2**20
MAX_REREAD_PAUSE_SECONDS = 60.0
# A deleted file may still be written to, but holding it for ever would pin its disk space.
HOLD_DELETED_SECONDS = 60.0
# NFS, and a crashed node, show NULs where data has yet to arrive. No format ends in this many.
_HOLE = bytes(16)
MAX_MISSED_ROTATIONS = 20
CLOCK_SLACK_SECONDS = 2.0

Reads = Generator[Message, None, bool]


class Tail:
    def __init__(
        self,
        disk: Disk,
        path: str,
        chunk_bytes: int,
        previewer: Previewer | None = None,
        follows: bool = True,
    ) -> None:
        self._disk = disk
        self._path = path
        self._chunk_bytes = chunk_bytes
        self._previewer = previewer
        self._bookmark = Bookmark(follows)
        self._file: File | None = None  # the one that the bookmark lies in
        self._checked: Status | None = None  # for which there is surely nothing more to read
        self._shrank_at: float | None = None
        self._began_at = -math.inf
        self.changed_at = -math.inf
        self.is_caught_up = False

    def news(self, now: float) -> Iterator[Message]:
        """What happened since the last look. After an `OSError` it can be asked again."""
        try:
            file = self._disk.open(self._path)
        except ConnectionError:
            raise
        except OSError:
            yield from self._rest_of_moved_file(now)
            if now - self.changed_at > HOLD_DELETED_SECONDS:
                self.close()
            raise
        try:
            if file.status != self._checked:
                self._checked = None
                yield from self._changes(file, now)
        finally:
            if file is not self._file:
                file.close()

    def plan(self, status: Status) -> list[Span]:
        """What the next look reads first."""
        is_previewed = self._previewer and not self._file and status.size >= MIN_PREVIEWED_BYTES
        if is_previewed or status == self._checked:
            return []
        unread = max(0, status.size - self._bookmark.offset)
        return self._bookmark.spans(min(self._chunk_bytes, unread))

    def close(self) -> None:
        self._checked = None
        if self._file:
            self._file.close()

    def _changes(self, file: File, now: float) -> Iterator[Message]:
        before = self._file.status if self._file else None
        if before is None:
            opened = Opened(file.modified_at())
            previews = list(self._previewer.start(file)) if self._previewer else []
            self._began_at = now
            self._adopt(file)
            yield opened
            yield from previews
        elif file.status.identity != before.identity:
            yield from self._rest_of_moved_file(now)
        is_read = yield from self._read_on(file, before, now)
        if not is_read:
            yield from self._rest_of_rotated_files(now)
            if self.is_caught_up and self._should_wait(file, now):
                return
            is_read = yield from self._read(file, now, file.status.size, Bookmark())
        self._adopt(file)
        if is_read and not self.is_caught_up:
            self.is_caught_up = True
            yield CaughtUp()
        if self.is_caught_up:
            yield from self._end_preview(file, now)
        # A write within the same tick of the file system's clock leaves no trace: look twice.
        if file.status == before and self._bookmark.offset >= file.status.size:
            self._checked = file.status

    def _end_preview(self, file: File, now: float) -> Iterator[Message]:
        """Lines that came while the backlog was read are news, though they have been shown."""
        if self._previewer and (offset := self._previewer.offset):
            yield from self._read(file, now, offset)
            yield PreviewEnded()
        self._previewer = None

    def _adopt(self, file: File) -> None:
        if self._file and self._file is not file:
            self._file.close()
        self._file, self._shrank_at = file, None

    def _read_on(self, file: File, before: Status | None, now: float) -> Reads:
        """False if the file does not hold what was read so far."""
        if file.status.size > self._bookmark.offset:
            return (yield from self._read(file, now, file.status.size))
        if self._bookmark.read_on(file, 0) is None:
            return False
        return file.status == before or not self._bookmark.differs_inside(file)

    def _should_wait(self, file: File, now: float) -> bool:
        if not file.status.size:  # the writer may still be at the rotated file
            self._shrank_at = None
            return True
        if self._shrank_at is None:
            self._shrank_at = now
        if now - self._shrank_at < REWRITE_SECONDS and self._bookmark.may_grow_back(file):
            return True
        size = min(file.status.size, self._bookmark.offset)
        pause = min(MAX_REREAD_PAUSE_SECONDS, size / REREAD_BYTES_PER_SECOND)
        return size > self._chunk_bytes and now - self._began_at < pause

    def _rest_of_moved_file(self, now: float) -> Iterator[Message]:
        with suppress(FileNotFoundError, PermissionError):
            if self._file and (moved := self._disk.find_moved(self._path, self._file)):
                yield from self._read(moved, now)

    def _rest_of_rotated_files(self, now: float) -> Iterator[Message]:
        """What went into `PATH.1`, `PATH.2` and so on before we had read it."""
        last_seen = self._file.modified_at() if self._file else None
        missed: list[File] = []
        with ExitStack() as stack:
            for copy in self._rotated_files():
                stack.callback(copy.close)
                lead = (copy.modified_at() or 0) - last_seen if last_seen else 0
                if lead > -CLOCK_SLACK_SECONDS and (yield from self._read(copy, now)):
                    break
                missed.append(copy)
            else:  # ours was compressed or deleted, so only their times tell which are new
                missed = [copy for copy in missed if _is_later(copy, last_seen)]
            for copy in reversed(missed):
                yield from self._read(copy, now, bookmark=Bookmark())

    def _rotated_files(self) -> Iterator[File]:
        """The newest first."""
        for number in range(1, MAX_MISSED_ROTATIONS + 1):
            try:
                copy = self._disk.open(f"{self._path}.{number}")
            except ConnectionError:
                raise
            except OSError:
                return
            yield copy

    def _read(
        self, file: File, now: float, size: int | None = None, bookmark: Bookmark | None = None
    ) -> Reads:
        """Read up to `size` or the end. False if the file turns out to be another.

        A new bookmark replaces ours only with its first bytes, so a failure loses no place.
        """
        bookmark = bookmark or self._bookmark
        while size is None or bookmark.offset < size:
            length = min(self._chunk_bytes, size - bookmark.offset) if size else self._chunk_bytes
            content = bookmark.read_on(file, length)
            if content is None:
                return False
            is_last = len(content) < self._chunk_bytes
            if content.endswith(_HOLE):
                content = _before_hole(content) or (b"" if _ends_in_hole(file) else content)
            if content:
                if bookmark is not self._bookmark:
                    self._bookmark, self._began_at = bookmark, now
                    self._previewer = None
                    yield BeginAgain()
                bookmark.advance(content)
                self.changed_at = now
                yield Data(content, bookmark.offset / size if size else 0.0)
                if self._previewer and not self.is_caught_up:
                    yield from self._previewer.news(file)
            if is_last or not content:
                break
        return True


def _is_later(file: File, moment: float | None) -> bool:
    return (file.modified_at() or -math.inf) > (moment or math.inf)


def _before_hole(content: bytes) -> bytes:
    text = content.rstrip(b"\0")
    # One NUL stays where it may be the second half of a UTF-16 newline.
    return text + b"\0" if text.endswith(b"\0\n") else text


def _ends_in_hole(file: File) -> bool:
    return file.read(Span(max(0, file.status.size - len(_HOLE)), len(_HOLE)))[0] == _HOLE
