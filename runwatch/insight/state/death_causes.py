"""What a job's last word blames, where that happened, and what the death has cost."""

import re
from bisect import bisect_left
from dataclasses import replace

from runwatch.core.cause import Cause, CauseKind, Checkpoint
from runwatch.core.history import History
from runwatch.core.notes import Note, NoteKind, path_in
from runwatch.core.snapshot import Eta

_CAUSES = {
    NoteKind.GPU_MEMORY: CauseKind.GPU_MEMORY,
    NoteKind.HOST_MEMORY: CauseKind.HOST_MEMORY,
    NoteKind.WORKER_KILLED: CauseKind.HOST_MEMORY,
    NoteKind.HARDWARE: CauseKind.HARDWARE,
    NoteKind.STORAGE: CauseKind.STORAGE,
    NoteKind.NUMERICS: CauseKind.NUMERICS,
    NoteKind.COLLECTIVE_TIMEOUT: CauseKind.COMMUNICATION,
    NoteKind.PEER_LOST: CauseKind.COMMUNICATION,
    NoteKind.TIME_LIMIT: CauseKind.TIME_LIMIT,
    NoteKind.PREEMPTED: CauseKind.PREEMPTED,
    NoteKind.INTERRUPTED: CauseKind.INTERRUPTED,
    NoteKind.SCHEDULER_CANCEL: CauseKind.INTERRUPTED,
    NoteKind.LOOP_LEFT: CauseKind.INTERRUPTED,
    NoteKind.TERMINATED: CauseKind.KILLED,
    NoteKind.KILLED: CauseKind.KILLED,
}
_RANK = re.compile(r"\[rank ?(\d{1,6})\]|^ *(\d{1,6}): ", re.IGNORECASE)
_GPU = re.compile(r"\bGPU (\d{1,2})\b")
_NODE = re.compile(r" ON ([\w.-]+) CANCELLED|srun: error: ([\w.-]+): task|failure on ([\w.-]+)")
_BY_SIGKILL = re.compile(r"(?:exitcode:|return code =) -9\b|: Killed$|SIGKILL")
_NOTES_SEARCHED = 4096


def cause_in(note: Note, reason: str, history: History) -> Cause:
    by_signal = _BY_SIGKILL.search(note.text)
    kind = _CAUSES.get(note.kind, CauseKind.KILLED if by_signal else CauseKind.CODE)
    rank, gpu, node = (_found(each, note.text) for each in (_RANK, _GPU, _NODE))
    # Slurm names the node that runs the script, which need not be the one that failed.
    node = None if kind is CauseKind.HARDWARE and "CANCELLED" in note.text else node
    # torchrun's report gives the host of one rank.
    if rank is not None and history.settings.get("rank") == rank:
        node, gpu = history.settings.get("host", node), history.settings.get("local_rank", gpu)
    return Cause(kind, reason, note.place, node, _number(gpu), _number(rank))


def with_costs(cause: Cause, history: History, eta: Eta) -> Cause:
    return replace(cause, checkpoint=_last_checkpoint(cause, history), needed_seconds=eta.seconds)


def _last_checkpoint(cause: Cause, history: History) -> Checkpoint | None:
    saves = (n for n in reversed(history.notes[-_NOTES_SEARCHED:]) if n.kind is NoteKind.CHECKPOINT)
    if cause.kind is CauseKind.STORAGE:  # the one that was being written is not whole
        saves = (note for note in saves if note.row <= history.last_progress_row)
    if (note := next(saves, None)) is None or note.step is None:
        return None
    unsaved = None
    if history.clock:
        seconds = history.clock.seconds
        if index := bisect_left(seconds.rows, note.row):
            unsaved = float(seconds.values[-1] - seconds.values[index - 1])
    return Checkpoint(note.step, path_in(note.text), unsaved)


def _found(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.search(text)
    return next(filter(None, found.groups())) if found else None


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() else None
