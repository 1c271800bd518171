"""Lines that hold no metric but say what the job is doing."""

import re
from enum import StrEnum
from typing import NamedTuple

from runwatch.core.axes import Place


class NoteKind(StrEnum):
    CHECKPOINT = "checkpoint"
    EVALUATION = "evaluation"
    LAUNCH = "launch"  # a job starts, or loads a checkpoint
    RESUME = "resume"  # it says where it goes on from
    FINISHED = "finished"
    EARLY_STOP = "early_stop"  # a rule of patience ended the training
    LOOP_LEFT = "loop_left"  # said at the end, and after a Ctrl-C that the trainer swallows
    BEST_FOLLOWS = "best_follows"  # it is over, and the next record repeats its best one
    NAN = "nan"  # the trainer says in words that the loss is not finite
    SKIPPED_STEP = "skipped_step"  # fp16 overflow, which is routine
    CAUGHT_OOM = "caught_oom"  # logged as a warning, by a trainer that goes on
    CAUGHT_ERROR = "caught_error"  # the line before it says that the job goes on
    OUTPUT_FOLLOWS = "output_follows"  # a scheduler has put its report above the job's output
    GPU_MEMORY = "gpu_memory"
    HOST_MEMORY = "host_memory"
    HARDWARE = "hardware"
    STORAGE = "storage"
    NUMERICS = "numerics"
    COLLECTIVE_TIMEOUT = "collective_timeout"
    WORKER_KILLED = "worker_killed"  # one of a loader, while its parent lives
    ERROR = "error"  # any other exception or crash
    TIME_LIMIT = "time_limit"
    PREEMPTED = "preempted"
    INTERRUPTED = "interrupted"  # Ctrl-C, or the job's own choice
    SCHEDULER_CANCEL = "scheduler_cancel"  # with no reason given
    TERMINATED = "terminated"  # a signal that can be caught
    KILLED = "killed"
    PEER_LOST = "peer_lost"  # another rank has gone
    BAD_EXIT = "bad_exit"  # a launcher gives the status of a task
    AFTERMATH = "aftermath"  # an error that follows from another
    EXIT = "exit"  # `--run` says how the job's process ended
    STORE_END = "store_end"  # a tracker says how the run ended
    BEST = "best"  # it speaks of a best or an improved result
    PATIENCE = "patience"  # it counts the evaluations with no improvement
    MARKER = "marker"  # it numbers a fold, a seed, a trial or a phase
    TRACEBACK = "traceback"  # one begins
    CLOSING = "closing"  # its words would fit the end of a job


EARLY_ENDS = frozenset({NoteKind.EARLY_STOP, NoteKind.BEST_FOLLOWS})
ENDS = EARLY_ENDS | {NoteKind.FINISHED, NoteKind.LOOP_LEFT}
OUT_OF_MEMORY = frozenset({NoteKind.GPU_MEMORY, NoteKind.HOST_MEMORY})
# The job was told to stop, and may log a little more while it does.
STOPS = frozenset(
    {
        NoteKind.TIME_LIMIT,
        NoteKind.PREEMPTED,
        NoteKind.INTERRUPTED,
        NoteKind.SCHEDULER_CANCEL,
        NoteKind.TERMINATED,
    }
)
# These tell that a job has died, and leave open why.
TEARDOWN = frozenset({NoteKind.KILLED, NoteKind.PEER_LOST, NoteKind.BAD_EXIT, NoteKind.AFTERMATH})
ERRORS = frozenset(
    {
        NoteKind.HARDWARE,
        NoteKind.STORAGE,
        NoteKind.NUMERICS,
        NoteKind.COLLECTIVE_TIMEOUT,
        NoteKind.WORKER_KILLED,
        NoteKind.ERROR,
    }
)
FATAL = OUT_OF_MEMORY | STOPS | TEARDOWN | ERRORS
# These may stand beside another note, and mean something only in the light of the whole log.
SIGNS = frozenset(
    {NoteKind.BEST, NoteKind.PATIENCE, NoteKind.MARKER, NoteKind.TRACEBACK, NoteKind.CLOSING}
)
TROUBLES = FATAL | {NoteKind.CAUGHT_OOM, NoteKind.NAN}


class Note(NamedTuple):
    """`row` is the number of records read before it, and `step` is where the run then stood."""

    kind: NoteKind
    text: str
    place: Place
    row: int
    step: float | None


_PATH = re.compile(
    r"[^\s'\"`(\[<]{1,300}\.(?:pth?|ckpt|bin|safetensors|h5|hdf5|keras|pkl|pdparams|tar|model|zip)\b"
    r"|[^\s'\"`(\[<]{0,300}checkpoint-\d+"
    r"|(?:(?<=to )|(?<=at )|(?<=in ))[\w.~:-]{0,99}[/\\][^\s'\",)\]]{1,300}"
)


def path_in(text: str) -> str | None:
    """That of a checkpoint, in a line about one."""
    found = _PATH.search(text)
    return found[0].rstrip(".") if found and "…" not in found[0] else None
