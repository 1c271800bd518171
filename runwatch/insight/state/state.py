"""Whether a run is alive, and when its silence will start to mean that it is not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from runwatch.core.cause import Cause, CauseKind
from runwatch.core.formatting import count, duration, plural
from runwatch.core.history import History
from runwatch.core.notes import EARLY_ENDS, NoteKind
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.roles import Role
from runwatch.core.snapshot import DEATHS, Kind, Progress, RunSnapshot, State
from runwatch.insight.eta.progress import BY_FLAG, Counts
from runwatch.insight.state.death_causes import cause_in
from runwatch.insight.state.endings import Ending
from runwatch.insight.state.hang import hang_by_stamps
from runwatch.insight.state.write_gaps import BUFFER_BYTES, WriteGaps

# A stall is a silence this many times the run's own longest usual gap...
GAPS_TO_A_STALL = 4
# ...and never shorter than this, since any file system can hang for a moment.
LEAST_STALL_SECONDS = 60
# For a run that has just said that it evaluates or saves, which it may never have done before.
BUSY_STALL_SECONDS = 600
# For a run that has not shown its pace: loading data and compiling can take this long.
UNKNOWN_STALL_SECONDS = 1800
BUFFERS_TO_A_STALL = 1.5
# TensorBoard's writers flush every two minutes.
EVENT_FILE_STALL_SECONDS = 300

_NEARLY_DONE = 0.9
_HARDLY_BEGUN = 0.02
_MANY_CLOSING_LINES = 4
_BUSY = (NoteKind.EVALUATION, NoteKind.CHECKPOINT, NoteKind.LAUNCH, NoteKind.RESUME)
_UNBUFFER = "output may be held in a buffer; run the job with `python -u` to see each line"
_IN_BLOCKS = "W&B writes in blocks of 32 KiB, so the latest steps are not in its file yet"
_BETWEEN_STAGES = "a stage has ended, and another may follow"
_MAY_BE_CAUGHT = "it has just printed an error, which it may have caught"
# After a traceback, the next record is awaited for this many usual gaps, within these bounds.
GAPS_TO_A_DEATH, LEAST_DOUBT_SECONDS, MOST_DOUBT_SECONDS = 1.5, 1.0, 8.0
_STILL_PRINTS = "it still prints, but has long logged no step"
_SAYS_SO = "the log says that training is over"


@dataclass(frozen=True)
class Signs:
    snapshot: RunSnapshot  # all but its state
    counts: Counts
    history: History
    ending: Ending
    all_write_gaps: Sequence[WriteGaps]
    closing_lines: int = 0  # new kinds of line after the last step that sound like an end
    stage_count: int = 1
    stages_left: int | None = None  # that the log has announced
    hold_seconds: float = 0.0  # in which another stage may yet begin


@dataclass(frozen=True)
class Judgement:
    state: State
    reason: str
    is_inferred: bool = False
    stalls_at: float | None = None
    hints: tuple[str, ...] = ()
    cause: Cause | None = None  # of a death
    hang_seconds: float | None = None  # for which lines have come, and no step
    is_death_in_doubt: bool = False  # an error has just been printed, and may have been caught


def judge_state(signs: Signs, options: Options, outside: Outside) -> Judgement:
    """Of the whole job."""
    if until := _doubted_until(signs, outside):
        return Judgement(State.RUNNING, _MAY_BE_CAUGHT, stalls_at=until, is_death_in_doubt=True)
    if stated := _stated(signs, outside):
        return stated
    finish, written = judge_finish(signs), outside.last_write_at
    if finish and not signs.stages_left:
        is_held = signs.stages_left is None and not outside.has_ended and written is not None
        if is_held and written and outside.now < written + signs.hold_seconds:
            return Judgement(State.RUNNING, _BETWEEN_STAGES, stalls_at=written + signs.hold_seconds)
        return finish
    return _by_silence(signs, options, outside, is_between_stages=finish is not None)


def judge_finish(signs: Signs) -> Judgement | None:
    """Whether the last stage is over, by what the log says or counts."""
    progress = signs.snapshot.progress
    if _says_it_is_over(signs):
        return Judgement(State.FINISHED, _SAYS_SO)
    may_go_on = signs.counts.may_be_one_epoch and progress.total_is_inferred
    may_go_on |= _may_be_the_first_of_its_epochs(signs)
    # A bar with no result beside it may count anything, and a first record may name a setting.
    curves = (signs.snapshot.series_for(role) for role in (Role.LOSS, Role.EVAL_LOSS, Role.SCORE))
    has_curve = (
        any(len(curve) > 1 for curve in curves if curve)
        or progress.end == 1 == progress.total_epochs
    )
    if _steps_left(progress) <= signs.counts.counts_from_zero and has_curve and not may_go_on:
        reason = f"reached {progress.unit_name} {count(progress.position or 0)}"
        return Judgement(State.FINISHED, reason, progress.total_is_inferred)
    return None


def _may_be_the_first_of_its_epochs(signs: Signs) -> bool:
    """Then the total that it has reached may be that epoch's alone."""
    counts, progress = signs.counts, signs.snapshot.progress
    is_first = counts.epoch in (None, counts.first_epoch) and not counts.epoch_is_fractional
    is_ours = progress.total_source != BY_FLAG and not counts.counts_within_epochs
    return is_first and is_ours and (progress.total_epochs or 0) > 1 and progress.unit.is_a_step


def _by_silence(
    signs: Signs, options: Options, outside: Outside, is_between_stages: bool
) -> Judgement:
    plain_limit = options.stall_after_seconds or max(
        _stall_limit(signs), BUSY_STALL_SECONDS * is_between_stages
    )
    limit = options.stall_after_seconds or max(plain_limit, _buffer_limit(signs))
    written = outside.last_write_at
    if outside.has_ended or (written and outside.now - written >= limit):
        return _after_silence(signs, limit, outside.has_ended)
    stalls_at = written and written + limit
    if seconds := hang_by_stamps(signs.history, signs.closing_lines):
        return Judgement(State.STALLED, _STILL_PRINTS, hang_seconds=seconds)
    if stuck_at := _stuck_at(signs, limit):
        if stuck_at <= outside.now:
            return Judgement(State.STALLED, _STILL_PRINTS, hang_seconds=_hang_limit(limit))
        stalls_at = min(stalls_at or stuck_at, stuck_at)
    is_late = written is not None and outside.now - written >= plain_limit
    is_buffered = bool(signs.all_write_gaps) and all(
        each.is_buffered for each in signs.all_write_gaps
    )
    hint = _IN_BLOCKS if _block_seconds(signs) else _UNBUFFER if is_buffered or is_late else None
    return Judgement(
        State.RUNNING,
        _BETWEEN_STAGES
        if is_between_stages
        else "the log is growing"
        if signs.snapshot.records
        else "no metrics yet",
        stalls_at=stalls_at,
        hints=(hint,) if hint else (),
    )


def _doubted_until(signs: Signs, outside: Outside) -> float | None:
    arrivals = (each.last_record_at for each in signs.all_write_gaps if each.last_arrival)
    said_at = max(filter(None, arrivals), default=None)
    if not (signs.ending.may_be_caught and said_at) or outside.has_ended or outside.known_state:
        return None
    wait = GAPS_TO_A_DEATH * (_usual_gap(signs) or 0)
    until = said_at + min(max(wait, LEAST_DOUBT_SECONDS), MOST_DOUBT_SECONDS)
    return until if outside.now < until else None


def _stated(signs: Signs, outside: Outside) -> Judgement | None:
    """The scheduler knows that a job ended, and the log often knows better why."""
    ending, known, said = signs.ending, outside.known_state, None
    share, note = signs.snapshot.progress.fraction, ending.note
    if note and ending.state and ending.state in DEATHS:
        cause = cause_in(note, ending.reason, signs.history)
        said = Judgement(ending.state, ending.reason, cause=cause)
    elif note and note.kind is NoteKind.LOOP_LEFT and share and share < _NEARLY_DONE:
        reason = "it printed its closing line far from its end, as after Ctrl-C"
        said = Judgement(State.CANCELLED, reason, True, cause=cause_in(note, reason, signs.history))
    if known is None:
        return said
    is_vague = known.state in (State.FAILED, State.FINISHED, State.RUNNING)
    if said and is_vague and known.cause is not CauseKind.HARDWARE:
        return said
    if said and said.cause and said.cause.kind is known.cause:
        return Judgement(known.state, known.reason, cause=said.cause)
    usual = {State.OOM: CauseKind.HOST_MEMORY, State.CANCELLED: CauseKind.INTERRUPTED}
    kind = known.cause or usual.get(known.state, CauseKind.CODE)
    return Judgement(
        known.state,
        known.reason,
        cause=Cause(kind, known.reason) if known.state in DEATHS else None,
    )


def _says_it_is_over(signs: Signs) -> bool:
    """Before the first step such words may be a setting, and in mid-run the end of one stage."""
    cause, share = signs.ending.note, signs.snapshot.progress.fraction
    if cause is None or cause.step is None or signs.ending.state is not State.FINISHED:
        return False
    is_followed = any(each.last_arrival for each in signs.all_write_gaps)
    is_early = cause.kind in EARLY_ENDS
    return not is_followed or share is None or share >= _NEARLY_DONE or is_early


def _steps_left(progress: Progress) -> float:
    if progress.end is None or progress.position is None:
        return math.inf
    return progress.end - progress.position


def _after_silence(signs: Signs, limit: float, has_ended: bool) -> Judgement:
    counts, progress = signs.counts, signs.snapshot.progress
    left = _steps_left(progress)
    # The record that is missing would have had the last step, were the total only exact.
    may_be_at_end = counts.counts_from_zero or (progress.total_is_inferred and counts.stride > 1)
    if signs.stages_left and signs.stage_count > 1:
        return Judgement(State.STALLED, f"silent with {plural(signs.stages_left, 'stage')} to go")
    if finish := judge_finish(signs):
        return finish
    if signs.ending.state is State.FINISHED:
        return Judgement(State.FINISHED, _SAYS_SO)
    if signs.snapshot.kind is Kind.SWEEP:
        return Judgement(State.FINISHED, "no more rows are coming", is_inferred=True)
    if left < counts.stride or (left == counts.stride and may_be_at_end):
        where = "just before" if left > 0 else "at"
        return Judgement(State.FINISHED, f"fell silent {where} its end", is_inferred=True)
    if signs.closing_lines >= _closing_lines_needed(signs):
        return Judgement(State.FINISHED, "judging by its last lines", is_inferred=True)
    if not has_ended:
        hang = hang_by_stamps(signs.history, signs.closing_lines)
        return Judgement(State.STALLED, f"silent for over {duration(limit)}", hang_seconds=hang)
    if left < math.inf:
        return Judgement(State.STALLED, "its output ended before its last step")
    return Judgement(State.FINISHED, "its output has ended", is_inferred=True)


def _closing_lines_needed(signs: Signs) -> float:
    """The first evaluation and the first checkpoint are new kinds of line too."""
    share, counts = signs.snapshot.progress.fraction, signs.counts
    has_repeated = counts.epoch is not None and counts.epoch >= counts.first_epoch + 1
    if has_repeated or (counts.epoch is None if share is None else share >= _NEARLY_DONE):
        return 1
    return math.inf if share is not None and share < _HARDLY_BEGUN else _MANY_CLOSING_LINES


def _stuck_at(signs: Signs, limit: float) -> float | None:
    """A job that waits for a lost rank, or retries an upload, may go on printing for ever."""
    last = max(filter(None, (each.last_record_at for each in signs.all_write_gaps)), default=None)
    if last is None or signs.snapshot.progress.position is None:
        return None
    return last + _hang_limit(limit)


def _hang_limit(stall_limit: float) -> float:
    return max(GAPS_TO_A_STALL * stall_limit, UNKNOWN_STALL_SECONDS)


def _usual_gap(signs: Signs) -> float | None:
    throughput = signs.snapshot.throughput
    usual, rate = throughput.longest_usual_gap_seconds, throughput.steps_per_second
    return max(usual or 0, signs.counts.stride / rate) if rate else usual


def _stall_limit(signs: Signs) -> float:
    snapshot, notes = signs.snapshot, signs.history.notes
    seen = max((each.longest_gap_seconds or 0 for each in signs.all_write_gaps), default=0)
    if (usual := _usual_gap(signs)) is None:
        return max(UNKNOWN_STALL_SECONDS, GAPS_TO_A_STALL * seen)
    limits = [LEAST_STALL_SECONDS, GAPS_TO_A_STALL * usual]
    if any(source.is_binary for source in snapshot.sources):
        limits.append(EVENT_FILE_STALL_SECONDS)
    if notes and notes[-1].kind in _BUSY and notes[-1].row >= signs.history.row_count:
        limits.append(BUSY_STALL_SECONDS)
    return max(limits)


def _block_seconds(signs: Signs) -> float:
    """Of the leading source: beside a log with the curves, a store's pauses do not matter."""
    return next((each.block_seconds for each in signs.all_write_gaps), 0.0)


def _buffer_limit(signs: Signs) -> float:
    """How long a healthy job may be silent, while its output could be waiting in a buffer."""
    all_write_gaps, elapsed = signs.all_write_gaps, signs.counts.elapsed_seconds
    if block_seconds := _block_seconds(signs):
        return BUFFERS_TO_A_STALL * block_seconds + _stall_limit(signs)
    if not all_write_gaps or not all(each.may_be_buffered for each in all_write_gaps):
        return 0.0
    filling = (elapsed or 0) * BUFFER_BYTES / min(each.size_bytes for each in all_write_gaps)
    return BUFFERS_TO_A_STALL * max(
        filling, *(each.longest_gap_seconds or 0 for each in all_write_gaps)
    )
