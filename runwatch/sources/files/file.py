"""A file as a source: when to look at it, and what to say when that fails."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Protocol

from runwatch.sources.files.context import SourceContext, Unpacker
from runwatch.sources.files.disk import Disk, Span, Status
from runwatch.sources.files.preview import Previewer
from runwatch.sources.files.tail import Tail
from runwatch.sources.files.threads import Chore, Turns
from runwatch.sources.messages import Data, Fault, Message, Preview, Recovered, Send, Trouble

# Polling is all there is on a network file system. Each pause is a multiple of the one before,
# so that they end together.
URGENT_POLL_SECONDS = 0.25
POLL_SECONDS = 1.0
IDLE_POLL_SECONDS = 2.0
IDLE_AFTER_SECONDS = 120.0
# A smaller file is read in one turn, so that many runs come one by one and not all half read.
TURN_BYTES = 2**16


class Follower(Protocol):
    """A `Tail`, or what turns a tracker's store into text."""

    @property
    def changed_at(self) -> float: ...

    @property
    def is_caught_up(self) -> bool: ...

    def news(self, now: float) -> Iterator[Message]: ...

    def plan(self, status: Status) -> list[Span]: ...

    def close(self) -> None: ...


class FileSource:
    def __init__(
        self,
        disk: Disk,
        path: str,
        context: SourceContext,
        follows: bool,
        send: Send,
        store: Follower | None = None,
    ) -> None:
        self._disk = disk
        self._path = path
        self._follows = follows and context.follows
        self._send = send
        self._clock = context.clock
        self._previewed_at = self._clock()
        previewer = Previewer(self._is_preview_due) if context.has_screen else None
        self._tail = store or Tail(disk, path, context.chunk_bytes, previewer, self._follows)
        self._unpacker = Unpacker(context, can_reread=not store and bool(disk.local_path(path)))
        self._trouble: Trouble | None = None
        self._unwatch: Callable[[], None] | None = None
        self._chore = Chore(self._turns(), disk.first_place(path), self._on_silence)
        context.threads.add(self._chore)

    def hurry(self, is_urgent: bool) -> None:
        self._chore.is_urgent = is_urgent
        if is_urgent:
            self._chore.poke()

    def close(self) -> None:
        self._chore.cancel()

    def _turns(self) -> Turns:
        self._chore.place = self._disk.place(self._path)
        pause = 0.0
        with closing(self._unpacker):
            try:
                while self._follows or not self._tail.is_caught_up:
                    # Meanwhile, a look at any file of the host may fetch our news too.
                    forget = self._disk.expect(self._path, self._tail.plan)
                    try:
                        yield pause
                        yield from self._look()
                    finally:
                        forget()
                    pause = self._pause()
            finally:
                self._tail.close()
                if self._unwatch:
                    self._unwatch()
            while True:  # the spool is wanted until we are closed
                yield IDLE_AFTER_SECONDS

    def _look(self) -> Turns:
        sent = 0
        try:
            for raw_piece in self._tail.news(self._clock()):
                for message in self._unpacker.unpack(raw_piece):
                    self._report(None)
                    self._send(message)
                    sent += len(message.content) if isinstance(message, Data) else 0
                    if sent >= TURN_BYTES or isinstance(message, Preview):
                        sent = 0
                        yield 0
            self._unpacker.check()
        except OSError as error:
            self._report(Trouble.of(self._disk.name(self._path), error))
        else:
            self._report(None)
            if self._follows and not self._unwatch:
                self._unwatch = self._disk.watch(self._path, self._chore.poke)

    def _pause(self) -> float:
        is_active = self._clock() - self._tail.changed_at < IDLE_AFTER_SECONDS
        if self._chore.is_urgent and self._disk.local_path(self._path):
            return URGENT_POLL_SECONDS if is_active else POLL_SECONDS
        return POLL_SECONDS if is_active or self._chore.is_urgent else IDLE_POLL_SECONDS

    def _is_preview_due(self) -> bool:
        """For the run on screen, as often as its file will be polled once it is read."""
        now = self._clock()
        is_due = self._chore.is_urgent and now - self._previewed_at >= self._pause()
        if is_due:
            self._previewed_at = now
        return is_due

    def _on_silence(self, reason: str) -> None:
        if self._follows or not self._tail.is_caught_up:
            self._report(Trouble(Fault.DISCONNECTED, reason))

    def _report(self, trouble: Trouble | None) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            self._send(trouble or Recovered())
