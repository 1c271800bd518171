"""Lines that hold no metric but say what the job is doing."""

from dataclasses import dataclass
from enum import StrEnum

from runwatch.core.axes import Place


class NoteKind(StrEnum):
    CHECKPOINT = "checkpoint"
    EVALUATION = "evaluation"
    LAUNCH = "launch"  # a job starts, or loads a checkpoint
    RESUME = "resume"  # it says where it goes on from
    FINISHED = "finished"
    NAN = "nan"  # the trainer says in words that the loss is not finite
    SKIPPED_STEP = "skipped_step"  # fp16 overflow, which is routine
    OOM = "oom"
    CAUGHT_OOM = "caught_oom"  # logged as a warning, by a trainer that goes on
    ERROR = "error"
    AFTERMATH = "aftermath"  # an error that usually follows from another
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Note:
    """`row` is the number of records read before it, and `step` is where the run then stood."""

    kind: NoteKind
    text: str
    place: Place
    row: int
    step: float | None
