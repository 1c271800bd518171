"""What was decided about a log's lines and counters, and why: the matter of `--explain`."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from runwatch.core.axes import Place


class Fall(StrEnum):
    """What it means that a counter fell, or that a marker changed."""

    NOISE = "noise"
    EPOCH = "a new epoch"
    RESUME = "a resume"
    STAGE = "a new stage"


@dataclass(frozen=True)
class FallDecision:
    """`count` falls were judged alike, and `place` is that of the first."""

    fall: Fall
    reason: str
    place: Place | None
    count: int = 1


@dataclass(frozen=True)
class KindDecision:
    """About one kind of line. `place` is that of its first line."""

    label: str
    names: tuple[str, ...]  # of its numbers, as `--map` takes them
    count: int
    is_record: bool
    reason: str
    place: Place


class KindDecisions(NamedTuple):
    recurring: tuple[KindDecision, ...]  # and those that are records
    rare_lines: int  # how many other lines hold a number
