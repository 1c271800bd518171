"""Standard input, FIFOs and process substitution: bytes that can be read only once."""

import logging
import os
import selectors
import stat
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from runwatch.sources.files.context import SourceContext, Unpacker
from runwatch.sources.messages import CaughtUp, Data, Ended, Fault, Message, Opened, Send, Trouble

# `cat` never keeps us waiting and a live job soon does, so the backlog ends after this much.
BACKLOG_WAIT_SECONDS = 0.25
# A job that writes line by line is read in batches, far too small ones to fill its pipe.
BATCH_SECONDS = 0.02
SMALL_READ_BYTES = 1024
# Chunks that are kept between the end of the dashboard and the start of passing through.
MAX_HELD_CHUNKS = 64


class PipeSource:
    """Goes on reading after it is closed: a reader that stops would block the job that writes."""

    def __init__(self, name: str, open_pipe: Callable[[], int], context: SourceContext) -> None:
        self._name = name
        self._open_pipe = open_pipe
        self._context = context
        self._send: Send | None = None
        self._lock = threading.Lock()
        self._held: deque[bytes] = deque(maxlen=MAX_HELD_CHUNKS)
        self._write: Callable[[bytes], None] = self._held.append
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def has_ended(self) -> bool:
        return self._thread.ident is not None and not self._thread.is_alive() and not self._held

    def start(self, send: Send) -> "PipeSource":
        self._send = send
        self._ensure_reading()
        return self

    def hurry(self, is_urgent: bool) -> None:
        """A pipe is always read at once."""

    def close(self) -> None:
        self._send = None

    def pass_through(self, write: Callable[[bytes], None]) -> None:
        """Hand all that still comes to `write`, and return when the pipe has ended."""
        self.close()
        with self._lock:
            while self._held:
                write(self._held.popleft())
            self._write = write
        self._ensure_reading()
        self._thread.join()

    def _ensure_reading(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def _run(self) -> None:
        unpacker = Unpacker(self._context, can_reread=False)
        try:
            with open(self._open_pipe(), "rb", buffering=0) as pipe:
                for message in self._pieces(pipe.fileno()):
                    self._deliver(message, unpacker)
        except OSError as error:
            self._deliver(Trouble.of(self._name, error), unpacker)
        except Exception as error:  # or the run would wait for ever for the rest
            logging.getLogger(__name__).exception("reading %s failed", self._name)
            reason = f"runwatch failed to read {self._name}: {error!r}"
            self._deliver(Trouble(Fault.DISCONNECTED, reason), unpacker)

    def _deliver(self, message: Message, unpacker: Unpacker) -> None:
        if send := self._send:
            try:
                for unpacked in unpacker.unpack(message):
                    send(unpacked)
            except OSError as error:
                send(Trouble.of(self._name, error))
        elif isinstance(message, Data):
            with self._lock:
                self._write(message.content)

    def _pieces(self, descriptor: int) -> Iterator[Message]:
        facts = os.fstat(descriptor)
        is_file = stat.S_ISREG(facts.st_mode)  # as in `runwatch - < train.log`
        yield Opened(facts.st_mtime if is_file else None)
        patience = BACKLOG_WAIT_SECONDS if self._context.follows else None
        is_caught_up = False
        selector = selectors.PollSelector()  # `select` fails on a descriptor beyond 1,023
        selector.register(descriptor, selectors.EVENT_READ)
        while True:
            waiting_since = time.monotonic()
            if not selector.select(patience):
                is_caught_up, patience = True, None
                yield CaughtUp()
                continue
            if patience is not None:
                patience = max(0.0, patience - (time.monotonic() - waiting_since))
            content = os.read(descriptor, self._context.chunk_bytes)
            if not content:
                break
            yield Data(content)
            if is_caught_up and len(content) < SMALL_READ_BYTES:
                time.sleep(BATCH_SECONDS)
        if not is_file:
            yield Ended()
        if not is_caught_up:
            yield CaughtUp()
