"""Why a job died, and what to do about it."""

from dataclasses import dataclass
from enum import StrEnum

from runwatch.core.axes import Place


class CauseKind(StrEnum):
    GPU_MEMORY = "gpu_memory"
    HOST_MEMORY = "host_memory"
    TIME_LIMIT = "time_limit"
    PREEMPTED = "preempted"
    HARDWARE = "hardware"
    COMMUNICATION = "communication"
    STORAGE = "storage"
    NUMERICS = "numerics"
    CODE = "code"
    INTERRUPTED = "interrupted"
    KILLED = "killed"


class Advice(StrEnum):
    RETRY = "retry"
    CHANGE = "change"
    MOVE = "move"


_TO_CHANGE = (
    CauseKind.GPU_MEMORY,
    CauseKind.HOST_MEMORY,
    CauseKind.STORAGE,
    CauseKind.NUMERICS,
    CauseKind.CODE,
)


@dataclass(frozen=True)
class Checkpoint:
    step: float
    path: str | None
    unsaved_seconds: float | None  # of the training after it


@dataclass(frozen=True)
class Cause:
    """The first fault. It has no place where only the scheduler or the process tells of it."""

    kind: CauseKind
    text: str
    place: Place | None = None
    node: str | None = None
    gpu: int | None = None
    rank: int | None = None
    checkpoint: Checkpoint | None = None  # the last that was saved
    needed_seconds: float | None = None  # to reach the end from where it died

    @property
    def advice(self) -> Advice:
        if self.kind is CauseKind.HARDWARE:
            return Advice.MOVE
        return Advice.CHANGE if self.kind in _TO_CHANGE else Advice.RETRY
