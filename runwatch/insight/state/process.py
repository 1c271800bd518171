"""What the job's process adds to the state that its log shows."""

from collections.abc import Iterable
from dataclasses import replace

from runwatch.core.cause import Cause, CauseKind
from runwatch.core.exits import START_LINE, Exit, cause_of_exit, exit_in
from runwatch.core.history import History
from runwatch.core.notes import Note, NoteKind
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.process import BUSY_SHARE, LAST_WORDS_SECONDS, Process, ProcessState
from runwatch.core.snapshot import DEATHS, State
from runwatch.insight.state.job import SHORTEST_HOLD_SECONDS
from runwatch.insight.state.state import (
    LEAST_STALL_SECONDS,
    Judgement,
    Signs,
    judge_finish,
    judge_state,
)

_BUSY = (
    "its process is busy: it is working and its output may be buffered, or it is stuck in a loop"
)
_UNKNOWN_STATUS = "its exit status is unknown"
# A launcher's last words about its workers may follow the line of `--run`.
_NOTES_SEARCHED = 64


def own_last_word(histories: Iterable[History]) -> Note | None:
    """The line of `--run` that still holds: no step and no other launch has followed it."""
    for history in histories:
        for note in reversed(history.notes[-_NOTES_SEARCHED:]):
            if note.row <= history.last_progress_row or not note.place.is_current:
                break
            if note.kind is NoteKind.EXIT or note.text.startswith(START_LINE):
                return note
            if note.kind in (NoteKind.LAUNCH, NoteKind.RESUME):
                break
    return None


def process_by_log(process: Process | None, said: Note | None) -> Process | None:
    """The line of `--run` tells any later reader how the process ended."""
    ending = said and exit_in(said.text)
    if not ending:
        return process
    return replace(
        process or Process(None),
        pid=ending.pid,
        state=ProcessState.GONE,
        cpu_share=None,
        gpu_share=None,
        exit_status=ending.status,
        is_oom_kill=ending.is_oom_kill,
    )


def by_process(
    judgement: Judgement, signs: Signs, outside: Outside, said: Note | None = None
) -> Judgement:
    """`said` is the `own_last_word`."""
    process = outside.process
    if outside.known_state or outside.loading is not None:
        return judgement
    if said and (ending := exit_in(said.text)):
        return _by_exit(judgement, signs, ending, said)
    if said and judgement.state is State.FINISHED:  # that was the job before this one
        judgement = Judgement(State.RUNNING, "started again, with no step yet")
    if process is None:
        return judgement
    if process.gone_at is not None:
        return _when_gone(judgement, signs, outside, process, is_new=said is not None)
    if judgement.state not in (State.RUNNING, State.STALLED):
        return judgement
    if process.state is ProcessState.SUSPENDED:
        return Judgement(State.STALLED, f"process {process.pid} is suspended")
    return _when_silent(judgement, signs, outside, process.cpu_share)


def _by_exit(judgement: Judgement, signs: Signs, ending: Exit, said: Note | None) -> Judgement:
    """The log may know better why it died."""
    if judgement.state is State.OOM or (judgement.state in DEATHS and not ending.is_oom_kill):
        return judgement
    if not (ending.status or ending.is_oom_kill):
        finish = judge_finish(signs)
        is_stated = finish and not finish.is_inferred
        return finish if finish and is_stated else Judgement(State.FINISHED, ending.words)
    kind = CauseKind.HOST_MEMORY if ending.is_oom_kill else cause_of_exit(ending.status)
    states = {CauseKind.HOST_MEMORY: State.OOM, CauseKind.INTERRUPTED: State.CANCELLED}
    cause = Cause(kind, ending.words, said.place if said else None)
    return Judgement(states.get(kind, State.FAILED), ending.words, cause=cause)


def _when_gone(
    judgement: Judgement, signs: Signs, outside: Outside, process: Process, is_new: bool
) -> Judgement:
    assert process.gone_at is not None and process.pid is not None
    is_stage_over = judge_finish(signs) is not None and not is_new
    if is_stage_over and not signs.stages_left:
        return judgement
    # The next stage may be another process, which has yet to open the log.
    wait = max(signs.hold_seconds, SHORTEST_HOLD_SECONDS) if is_stage_over else LAST_WORDS_SECONDS
    if outside.now < (sure_at := process.gone_at + wait):
        return replace(judgement, stalls_at=min(judgement.stalls_at or sure_at, sure_at))
    if process.is_oom_kill:
        return _by_exit(judgement, signs, Exit(process.pid, -9, is_oom_kill=True), None)
    if process.exit_status is not None and not (is_stage_over and process.exit_status == 0):
        return _by_exit(judgement, signs, Exit(process.pid, process.exit_status), None)
    if judgement.state in DEATHS:
        return judgement
    ended = judge_state(signs, Options(), replace(outside, has_ended=True))
    if ended.state is State.FINISHED and not is_new:
        known = ended.reason + (f"; {_UNKNOWN_STATUS}" if ended.is_inferred else "")
        return replace(ended, reason=known)
    words = f"process {process.pid} vanished before its end, as if killed; {_UNKNOWN_STATUS}"
    return Judgement(State.FAILED, words, cause=Cause(CauseKind.KILLED, words))


def _when_silent(
    judgement: Judgement, signs: Signs, outside: Outside, cpu_share: float | None
) -> Judgement:
    """Busy is no proof of health, so it changes the words and never the state."""
    if cpu_share is None or outside.last_write_at is None:
        return judgement
    doing = _BUSY if cpu_share >= BUSY_SHARE else "its process is idle"
    if judgement.state is State.STALLED:
        return replace(judgement, reason=f"{judgement.reason}; {doing}")
    usual = signs.snapshot.throughput.longest_usual_gap_seconds or 0
    if outside.now - outside.last_write_at < max(LEAST_STALL_SECONDS, 2 * usual):
        return judgement
    return replace(judgement, hints=(f"the log is silent, and {doing}", *judgement.hints))
