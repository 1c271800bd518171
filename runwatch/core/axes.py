"""Where each record of a run lies: in training, in time and in its file."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from runwatch.core.arrays import Floats, Indices
from runwatch.core.frozen import WithFrozenMappings

# The track of a run's own log, as opposed to its stderr, other ranks and the tables beside it.
MAIN_TRACK = "log"
STORE_TRACK = "store"  # begins the name of a tracker's, beside a log


class Axis(StrEnum):
    STEP = "step"
    TIME = "time"
    EPOCH = "epoch"
    TOKENS = "tokens"


@dataclass(frozen=True)
class Place:
    """A line of a source, counted from 1. `is_current` is false once the file was replaced."""

    source: str
    line: int | None
    is_current: bool = True


@dataclass(frozen=True)
class Stretch:
    """The rows from `first_row` on came from one version of one file."""

    first_row: int
    source: str
    is_current: bool = True


@dataclass(frozen=True, eq=False)
class Axes(WithFrozenMappings):
    """One finite value per row on each axis that the log has. `Axis.STEP` is always there.

    Time is in seconds and starts anywhere. No axis falls along the rows of any one series.
    """

    columns: Mapping[Axis, Floats]
    lines: Indices
    stretches: tuple[Stretch, ...]

    def place(self, row: int) -> Place:
        return place_of(row, int(self.lines[row]), self.stretches)


def place_of(row: int, line: int, stretches: tuple[Stretch, ...]) -> Place:
    stretch = stretches[bisect_right(stretches, row, key=lambda each: each.first_row) - 1]
    return Place(stretch.source, line or None, stretch.is_current)
