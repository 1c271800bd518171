"""What the engine asks about a run's process, and what it is told."""

from typing import NamedTuple

from runwatch.core.process import Process


class Want(NamedTuple):
    paths: tuple[str, ...]  # that its job would have open
    pid: int | None  # where it is known
    written_at: float | None
    progressed_at: float  # when it last got a new record
    has_answer: bool


class Reading(NamedTuple):
    process: Process
    pids: frozenset[int]  # of its whole tree
