"""Follows one run in a store that is no stream of bytes, and has to be asked for its news."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Protocol

from runwatch.sources.files.disk import Span, Status, bad_content
from runwatch.sources.messages import BeginAgain, CaughtUp, Data, Message, Opened
from runwatch.sources.trackers.transcript import Transcript

# A store may hold hundreds of old runs, and change many times a second for the sake of one.
LEAST_PAUSE_SECONDS = 0.2
RESTING_PAUSE_SECONDS = 10.0
RESTS_AFTER_SECONDS = 600.0


class RewrittenError(Exception):
    """The store no longer holds what was read of it."""


class StoredRows(Protocol):
    transcript: Transcript

    def modified_at(self) -> float | None:
        """Of this run alone."""

    def read_on(self) -> Iterator[float]:
        """Writes what is new to the transcript, and pauses with the share that it has read."""


class PolledTail:
    def __init__(self, begin: Callable[[], StoredRows]) -> None:
        self._begin = begin
        self._rows = begin()
        self._is_opened = self._has_begun_again = False
        self._looks_at = self.changed_at = -math.inf
        self.is_caught_up = False

    def plan(self, status: Status) -> list[Span]:
        return []

    def close(self) -> None:
        """Nothing is held open between two looks."""

    def news(self, now: float) -> Iterator[Message]:
        if now < self._looks_at:
            return
        if not self._is_opened:
            modified_at = self._rows.modified_at()
            self._is_opened = True
            self.changed_at = now - max(0.0, time.time() - (modified_at or math.inf))
            yield Opened(modified_at)
        try:
            yield from self._read_on(now)
        except RewrittenError:
            if self._has_begun_again and not self.is_caught_up:
                raise bad_content("it is damaged: it contradicts itself") from None
            self._has_begun_again = True
            self._rows = self._begin()
            yield BeginAgain()
            return
        rests = self._rows.transcript.has_ended or now - self.changed_at > RESTS_AFTER_SECONDS
        self._looks_at = now + (RESTING_PAUSE_SECONDS if rests else LEAST_PAUSE_SECONDS)
        if not self.is_caught_up:
            self.is_caught_up = True
            yield CaughtUp()

    def _read_on(self, now: float) -> Iterator[Message]:
        for share_read in self._rows.read_on():
            if lines := self._rows.transcript.take():
                self.changed_at = now if self.is_caught_up else self.changed_at
                yield Data(lines, share_read)
