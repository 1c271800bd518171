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
    EARLY_STOP = "early_stop"  # a rule of patience ended the training
    BEST_FOLLOWS = "best_follows"  # it is over, and the next record repeats its best one
    NAN = "nan"  # the trainer says in words that the loss is not finite
    SKIPPED_STEP = "skipped_step"  # fp16 overflow, which is routine
    OOM = "oom"
    CAUGHT_OOM = "caught_oom"  # logged as a warning, by a trainer that goes on
    ERROR = "error"
    AFTERMATH = "aftermath"  # an error that usually follows from another
    CANCELLED = "cancelled"
    SCHEDULER_CANCEL = "scheduler_cancel"
    EXIT = "exit"  # `--run` says how the job's process ended
    BEST = "best"  # it speaks of a best or an improved result
    PATIENCE = "patience"  # it counts the evaluations with no improvement
    MARKER = "marker"  # it numbers a fold, a seed, a trial or a phase
    CLOSING = "closing"  # its words would fit the end of a job


ENDS = frozenset({NoteKind.FINISHED, NoteKind.EARLY_STOP, NoteKind.BEST_FOLLOWS})
FATAL = frozenset(
    {
        NoteKind.OOM,
        NoteKind.ERROR,
        NoteKind.AFTERMATH,
        NoteKind.CANCELLED,
        NoteKind.SCHEDULER_CANCEL,
    }
)
# These may stand beside another note, and mean something only in the light of the whole log.
SIGNS = frozenset({NoteKind.BEST, NoteKind.PATIENCE, NoteKind.MARKER, NoteKind.CLOSING})
TROUBLES = FATAL | {NoteKind.CAUGHT_OOM, NoteKind.NAN}


@dataclass(frozen=True)
class Note:
    """`row` is the number of records read before it, and `step` is where the run then stood."""

    kind: NoteKind
    text: str
    place: Place
    row: int
    step: float | None
