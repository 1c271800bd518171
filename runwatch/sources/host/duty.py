"""Keeps a recurring task within a share of one core, whatever it costs on this machine."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Duty:
    def __init__(self, share: float, least_seconds: float, most_seconds: float = math.inf) -> None:
        self._share = share
        self._least_seconds = least_seconds
        self._most_seconds = most_seconds
        self._began_at = -math.inf
        self._cost_seconds = 0.0

    @property
    def seconds_left(self) -> float:
        pause = min(max(self._cost_seconds / self._share, self._least_seconds), self._most_seconds)
        return max(self._began_at + pause - time.monotonic(), 0.0)

    @property
    def is_due(self) -> bool:
        return not self.seconds_left

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._began_at, self._cost_seconds = time.monotonic(), 0.0
        with self.charged():
            yield

    @contextmanager
    def charged(self) -> Iterator[None]:
        """More work that belongs to the last turn."""
        before = time.thread_time()
        try:
            yield
        finally:
            self._cost_seconds += time.thread_time() - before
