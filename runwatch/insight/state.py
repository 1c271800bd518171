"""Whether a run is alive, and when its silence will start to mean that it is not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from runwatch.core.history import History
from runwatch.core.notes import NoteKind
from runwatch.core.phrases import count, duration
from runwatch.core.settings import Settings
from runwatch.core.snapshot import Kind, RunSnapshot, State
from runwatch.core.surroundings import Surroundings
from runwatch.insight.cadence import BUFFER_BYTES, Cadence
from runwatch.insight.endings import Ending
from runwatch.insight.progress import Counts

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

_DEAD = (State.FAILED, State.OOM, State.CANCELLED)
_BUSY = (NoteKind.EVALUATION, NoteKind.CHECKPOINT, NoteKind.LAUNCH, NoteKind.RESUME)
_UNBUFFER = "run the job with `python -u` to see each line as it is printed"


@dataclass(frozen=True)
class Signs:
    snapshot: RunSnapshot  # all but its state
    counts: Counts
    history: History
    ending: Ending
    cadences: Sequence[Cadence]


@dataclass(frozen=True)
class Verdict:
    state: State
    reason: str
    is_inferred: bool = False
    stalls_at: float | None = None
    hints: tuple[str, ...] = ()


def judge_state(signs: Signs, settings: Settings, surroundings: Surroundings) -> Verdict:
    if stated := _stated(signs.ending, surroundings):
        return stated
    progress = signs.snapshot.progress
    left = (
        math.inf
        if progress.end is None or progress.position is None
        else progress.end - progress.position
    )
    # A bar with nothing beside it may count anything, such as the files of a data set.
    if left <= signs.counts.counts_from_zero and signs.snapshot.metrics:
        reason = f"reached {progress.unit} {count(progress.position or 0)}"
        return Verdict(State.FINISHED, reason, progress.total_is_inferred)

    limit = settings.stall_after_seconds or _stall_limit(signs)
    silence = surroundings.now - (surroundings.last_write_at or surroundings.now)
    is_buffered = bool(signs.cadences) and all(each.is_buffered for each in signs.cadences)
    if silence < limit and not surroundings.has_ended:
        stalls_at = surroundings.last_write_at and surroundings.last_write_at + limit
        hints = (f"output comes in bursts; {_UNBUFFER}",) if is_buffered else ()
        return Verdict(
            State.RUNNING,
            "the log is growing" if signs.snapshot.records else "no metrics yet",
            stalls_at=stalls_at,
            hints=hints,
        )
    if signs.snapshot.kind is Kind.SWEEP:
        return Verdict(State.FINISHED, "no more rows are coming", is_inferred=True)
    if (
        left < signs.counts.stride
        or (left == signs.counts.stride > 1 and progress.total_is_inferred)
        or (left == signs.counts.stride and signs.counts.counts_from_zero)
    ):
        return Verdict(State.FINISHED, "fell silent just before its end", is_inferred=True)
    if surroundings.has_ended:
        if left < math.inf:
            return Verdict(State.STALLED, "its output ended before its last step")
        return Verdict(State.FINISHED, "its output has ended", is_inferred=True)
    return Verdict(State.STALLED, f"silent for over {duration(limit)}")


def _stated(ending: Ending, surroundings: Surroundings) -> Verdict | None:
    """The scheduler knows that a job ended, and the log often knows better why."""
    ruling = surroundings.ruling
    is_vague = ruling is not None and ruling.state in (State.FAILED, State.FINISHED, State.RUNNING)
    if ending.state in _DEAD and (
        ruling is None or is_vague or ending.state is ruling.state is State.OOM
    ):
        assert ending.state
        return Verdict(ending.state, ending.reason)
    if ruling:
        return Verdict(ruling.state, ruling.reason)
    return Verdict(State.FINISHED, "the log says that training is over") if ending.state else None


def _stall_limit(signs: Signs) -> float:
    throughput, history = signs.snapshot.throughput, signs.history
    seen = [each.longest_gap_seconds for each in signs.cadences if each.longest_gap_seconds]
    usual = throughput.longest_usual_gap_seconds
    if throughput.steps_per_second:
        usual = max(usual or 0, signs.counts.stride / throughput.steps_per_second)
    if usual is None:
        return max(UNKNOWN_STALL_SECONDS, GAPS_TO_A_STALL * max(seen, default=0))
    limits = [LEAST_STALL_SECONDS, GAPS_TO_A_STALL * usual]
    if any(s.encoding is None for s in signs.snapshot.sources):
        limits.append(EVENT_FILE_STALL_SECONDS)
    if (
        history.notes
        and history.notes[-1].kind in _BUSY
        and history.notes[-1].row >= signs.snapshot.records
    ):
        limits.append(BUSY_STALL_SECONDS)
    elapsed = signs.counts.elapsed_seconds
    if all(each.may_be_buffered for each in signs.cadences) and signs.cadences:
        record_bytes = min(each.size_bytes for each in signs.cadences) / max(
            signs.snapshot.records, 1
        )
        filling = (
            BUFFER_BYTES / record_bytes * (elapsed / signs.snapshot.records if elapsed else usual)
        )
        limits.append(BUFFERS_TO_A_STALL * max(filling, *seen, 0))
    return max(limits)
