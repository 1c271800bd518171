"""What the job's process adds to the state that its log shows."""

import signal
from collections.abc import Iterable
from dataclasses import replace

from runwatch.core.axes import Place
from runwatch.core.cause import Cause, CauseKind
from runwatch.core.exits import START_LINE, Exit, cause_of_exit, exit_in, is_cancellation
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
    judgement: Judgement, signs: Signs, outside: Outside, said: Note | None
) -> Judgement:
    """`said` is the `own_last_word`."""
    process = outside.process
    if outside.known_state or outside.loading is not None:
        return judgement
    if said and (ending := exit_in(said.text)):
        return _by_exit(with_no_more(signs, outside), ending, said.place)
    is_new = said is not None
    if is_new and judgement.state is State.FINISHED:  # that was the job before this one
        judgement = Judgement(State.RUNNING, "started again, with no step yet")
    if process is None:
        return judgement
    if not process.is_alive:
        return _when_gone(judgement, signs, outside, process, is_new)
    if judgement.state not in (State.RUNNING, State.STALLED):
        return judgement
    if process.state is ProcessState.SUSPENDED:
        return Judgement(State.STALLED, f"process {process.pid} is suspended")
    return _when_silent(judgement, signs, outside, process.cpu_share)


def with_no_more(signs: Signs, outside: Outside) -> Judgement:
    """What the log says, now that nothing can follow."""
    return judge_state(signs, Options(), replace(outside, has_ended=True))


def _by_exit(by_log: Judgement, ending: Exit, place: Place | None = None) -> Judgement:
    """The log may know better why it died."""
    if by_log.state is State.OOM or (by_log.state in DEATHS and not ending.is_oom_kill):
        return by_log
    if ending.is_oom_kill:
        state, kind = State.OOM, CauseKind.HOST_MEMORY
    elif ending.status:
        state = State.CANCELLED if is_cancellation(ending.status) else State.FAILED
        kind = cause_of_exit(ending.status)
    else:
        is_stated = by_log.state is State.FINISHED and not by_log.is_inferred
        return by_log if is_stated else Judgement(State.FINISHED, ending.words)
    return Judgement(state, ending.words, cause=Cause(kind, ending.words, place))


def _when_gone(
    judgement: Judgement, signs: Signs, outside: Outside, process: Process, is_new: bool
) -> Judgement:
    assert process.gone_at is not None and process.pid is not None
    said_at = max((each.last_record_at or 0 for each in signs.all_write_gaps), default=0)
    if said_at > process.gone_at + LAST_WORDS_SECONDS:  # another job has yet to be found
        return judgement
    is_stage_over = judge_finish(signs) is not None and not is_new
    if is_stage_over and not (signs.stages_left or judgement.state in DEATHS):
        return judgement
    # The next stage may be another process, which has yet to open the log.
    wait = max(signs.hold_seconds, SHORTEST_HOLD_SECONDS) if is_stage_over else LAST_WORDS_SECONDS
    if outside.now < (sure_at := process.gone_at + wait):
        return replace(judgement, stalls_at=min(judgement.stalls_at or sure_at, sure_at))
    by_log, status = with_no_more(signs, outside), process.exit_status
    if process.is_oom_kill:
        return _by_exit(by_log, Exit(process.pid, -signal.SIGKILL, is_oom_kill=True))
    if status or (status == 0 and not is_stage_over):
        return _by_exit(by_log, Exit(process.pid, status))
    if by_log.state in DEATHS:
        return by_log
    if by_log.state is State.FINISHED and not is_new:
        return replace(by_log, reason=f"{by_log.reason}; {_UNKNOWN_STATUS}")
    if is_stage_over:
        words = f"process {process.pid} ended, and no other began the next stage"
    else:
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
