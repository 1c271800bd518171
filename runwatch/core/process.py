"""What the job's process tells."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Process:
    pid: int
