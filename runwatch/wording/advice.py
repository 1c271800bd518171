"""Why a job died, in plain words, and one sentence on what to do about it."""

from runwatch.core import formatting
from runwatch.core.cause import Cause, CauseKind
from runwatch.core.snapshot import RunSnapshot
from runwatch.wording import figures, times

_BLAMES = {
    CauseKind.GPU_MEMORY: "the GPU was full",
    CauseKind.HOST_MEMORY: "the host's memory was full",
    CauseKind.TIME_LIMIT: "its time ran out",
    CauseKind.PREEMPTED: "it was preempted",
    CauseKind.HARDWARE: "the hardware failed",
    CauseKind.COMMUNICATION: "the ranks lost touch",
    CauseKind.STORAGE: "a write or read failed",
    CauseKind.NUMERICS: "its numbers overflowed",
    CauseKind.CODE: "an error in the code",
    CauseKind.INTERRUPTED: "it was interrupted",
    CauseKind.KILLED: "it was killed",
}
_REMEDIES = {
    CauseKind.GPU_MEMORY: "Use a smaller batch or activation checkpointing",
    CauseKind.HOST_MEMORY: "Ask for more memory, or use fewer loader workers",
    CauseKind.HARDWARE: "Start it on another node",
    CauseKind.STORAGE: "Free some space or mend the mount",
    CauseKind.NUMERICS: "Lower the learning rate, or train in bf16",
    CauseKind.CODE: "Mend the error first",
}
_AS_IT_IS = "Start it again as it is"


def blame(cause: Cause) -> str:
    return _BLAMES[cause.kind]


def advice(run: RunSnapshot) -> str | None:
    if (cause := run.cause) is None:
        return None
    parts = (
        _REMEDIES.get(cause.kind, _AS_IT_IS) + _where(cause),
        _saved(run, cause),
        _needs(cause),
    )
    return "; ".join(filter(None, parts)) + "."


def _where(cause: Cause) -> str:
    """Only where the fault was in one place. A scheduler names a node whatever happened."""
    if cause.kind not in (CauseKind.HARDWARE, CauseKind.GPU_MEMORY, CauseKind.HOST_MEMORY):
        return ""
    gpu = None if cause.gpu is None or cause.kind is CauseKind.HOST_MEMORY else f"GPU {cause.gpu}"
    rank = None if cause.rank is None else f"rank {cause.rank}"
    place = ", ".join(filter(None, (cause.node, gpu, rank)))
    return f" (it failed on {place})" if place else ""


def _saved(run: RunSnapshot, cause: Cause) -> str | None:
    checkpoint, position = cause.checkpoint, run.progress.position
    if position is None:
        return None
    if checkpoint is None:
        return "the log names no checkpoint"
    unit = run.progress.unit_name
    where = figures.at_step(checkpoint.step, unit)
    text = f"the last checkpoint is {f'{checkpoint.path}, of' if checkpoint.path else 'of'} {where}"
    if (lost := position - checkpoint.step) <= 0:
        return f"{text}, so nothing is lost"
    work = f"{formatting.count(lost)} {unit if lost == 1 else figures.plural_of(unit)}"
    time = (
        f" ({formatting.duration(checkpoint.unsaved_seconds)})"
        if checkpoint.unsaved_seconds
        else ""
    )
    return f"{text}, which loses {work}{time}"


def _needs(cause: Cause) -> str | None:
    if not cause.needed_seconds:
        return None
    redone = (cause.checkpoint and cause.checkpoint.unsaved_seconds) or 0
    since = "from there it needs" if cause.checkpoint else "it still needed"
    return f"{since} about {times.rough(cause.needed_seconds + redone)}"
