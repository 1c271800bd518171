"""Reading a long history so that each update costs the same, and gives what a cold read gives.

History is cut into segments at fixed indices. A detector folds them, in order, into a summary
of bounded size. The summary of the sealed segments is kept, so only the open one is read again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from runwatch.core.series import Positions

SEGMENT_POINTS = 4096
# How far past its end the reader of a segment may look. It is sealed only beyond that.
LOOKAHEAD_POINTS = 64
LONGEST_BIN_POINTS = 1024

Summary = TypeVar("Summary")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Segment:
    start: int
    stop: int

    def bin_points(self, shortest: int) -> int:
        """How many points make one point of a long trend.

        Bins double as the run does, so a million points make a few thousand bins, and a bin
        never changes once it is complete.
        """
        return min(shortest << (self.start // SEGMENT_POINTS).bit_length(), LONGEST_BIN_POINTS)


class Accumulator(Generic[Summary]):
    """The summary of a series that only grows."""

    def __init__(self, empty: Summary) -> None:
        self._sealed = empty
        self._sealed_points = 0

    def over(self, points: int, read: Callable[[Summary, Segment], Summary]) -> Summary:
        summary = self._sealed
        for start in range(self._sealed_points, points, SEGMENT_POINTS):
            stop = min(start + SEGMENT_POINTS, points)
            summary = read(summary, Segment(start, stop))
            if stop + LOOKAHEAD_POINTS < points:
                self._sealed, self._sealed_points = summary, stop
        return summary


class Memo(Generic[Answer]):
    """Keeps one answer for as long as its key stays equal."""

    def __init__(self) -> None:
        self._kept: tuple[object, Answer] | None = None

    def get(self, key: object, compute: Callable[[], Answer]) -> Answer:
        if self._kept is None or self._kept[0] != key:
            self._kept = key, compute()
        return self._kept[1]


def steady_sample(points: int, most: int) -> Positions:
    """Evenly spaced indices, half of `most` or more, that change less often as a series grows."""
    return np.arange(0, points, 1 << (max(points - 1, 0) // most).bit_length())
