"""The one line that says whether a run is alive, what is wrong, and when it will end."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runwatch.core import formatting
from runwatch.core.cause import CauseKind
from runwatch.core.snapshot import DEATHS, Event, EventKind, Kind, RunSnapshot, Severity, State
from runwatch.core.text import shortened
from runwatch.wording import advice, events, figures, job, result, times
from runwatch.wording.clauses import Clause, Tone
from runwatch.wording.memo import once_per_snapshot


class Standing(NamedTuple):
    mark: str
    name: str
    tone: Tone

    @property
    def word(self) -> str:
        return "OOM" if self is STATES[State.OOM] else self.name.lower()


_READING = Standing("○", "Reading", Tone.QUIET)
_SWEEP = Standing("▦", "Sweep", Tone.GOOD)
STATES = {
    State.PENDING: Standing("○", "Waiting", Tone.QUIET),
    State.RUNNING: Standing("●", "Running", Tone.GOOD),
    State.STALLED: Standing("◆", "Stalled", Tone.WARNING),
    State.DISCONNECTED: Standing("◇", "Disconnected", Tone.WARNING),
    State.FINISHED: Standing("✓", "Finished", Tone.GOOD),
    State.FAILED: Standing("✗", "Failed", Tone.BAD),
    State.OOM: Standing("✗", "Out of memory", Tone.BAD),
    State.CANCELLED: Standing("■", "Cancelled", Tone.WARNING),
}
# Evaluation and checkpoints always cost something; past this share they are worth a word.
NOTABLE_PAUSE_SHARE = 0.15
# What is left for the cause beside the state on an 80-column screen.
_BRIEF_REASON = 44
_MERE_SILENCE = re.compile(r"silent for over [^;]+")
# What gives way last on a narrow screen.
_CAUSE, _CRITICAL, _FINISH, _WARNING, _AGE = 5, 4, 3, 2, 1


def standing(run: RunSnapshot) -> Standing:
    """Its state, unless that is not known yet or means nothing for a table."""
    if run.loading is not None:
        return _READING
    return _SWEEP if run.sweep is not None and run.state not in DEATHS else STATES[run.state]


def state(run: RunSnapshot) -> Clause:
    mark, name, tone = found = standing(run)
    about = figures.about(run.state_is_inferred and found in STATES.values())
    return Clause(f"{mark} {about}{name}", tone)


def state_counts(runs: Sequence[RunSnapshot]) -> list[Clause]:
    counts, clauses = Counter(map(standing, runs)), []
    for found in dict.fromkeys([*STATES.values(), *counts]):
        if counts[found]:
            brief, is_bad = f"{found.mark} {counts[found]}", found.tone is Tone.BAD
            clauses.append(Clause(f"{brief} {found.word}", found.tone, brief, weight=is_bad))
    return clauses


@once_per_snapshot
def badge(run: RunSnapshot) -> Clause:
    """One character for a run: its state, unless it goes on in spite of a critical incident."""
    mark, _, tone = standing(run)
    worst = run.worst_event
    if tone is Tone.GOOD and worst and worst.severity is Severity.CRITICAL:
        return Clause("▲", Tone.BAD)
    if run.state is State.RUNNING and run.eta.cutoff_step is not None:
        return Clause("▲", Tone.WARNING)
    return Clause(mark, tone)


def verdict(run: RunSnapshot, now: float) -> list[Clause]:
    if run.sweep is not None:
        return list(_sweep(run))
    if run.loading is not None:
        return [state(run), *_last_line(run, now)]
    circumstances = [*_cause(run), *_last_line(run, now)]
    troubles = [*_troubles(run), *_earlier_troubles(run)]
    clauses = [state(run), *_stage(run)]
    # Of a job that has finished, the news is what went wrong on the way.
    clauses += troubles + circumstances if run.state is State.FINISHED else circumstances + troubles
    clauses += _finish(run, now)
    if run.kind is Kind.TEXT and run.state is not State.PENDING:
        clauses.append(Clause("no metrics found", Tone.QUIET, weight=_WARNING))
    return clauses


def _sweep(run: RunSnapshot) -> Iterator[Clause]:
    assert run.sweep is not None
    yield state(run)
    yield Clause(formatting.plural(len(run.sweep.rows), "configuration"))
    failures = [row.failure for row in run.sweep.rows]
    if out_of_memory := failures.count("OOM"):
        yield Clause(f"{out_of_memory:,} ran out of memory", Tone.WARNING)
    if others := run.sweep.failed_rows - out_of_memory:
        yield Clause(f"{others:,} failed", Tone.WARNING)


def _stage(run: RunSnapshot) -> Iterator[Clause]:
    place, early = job.place(run), result.early_stop(run)
    if place is None:
        yield from [Clause(early, weight=_CRITICAL)] if early else []
    elif run.is_between_stages:
        yield Clause(f"{place} {early or 'done'}", brief=f"{place} done", weight=_CRITICAL)
        if run.job and run.job.total_stages is None:
            yield Clause("another may follow", Tone.QUIET, weight=_FINISH)
    else:
        yield Clause(f"{place} {early}" if early else place, brief=place, weight=_CRITICAL)


def _cause(run: RunSnapshot) -> Iterator[Clause]:
    if run.state is State.RUNNING:
        return
    if run.state is State.FINISHED:  # which needs a reason only where it is a guess
        if run.state_is_inferred and run.reason:
            yield Clause(run.reason, Tone.QUIET, shortened(run.reason, _BRIEF_REASON), _AGE)
        return
    if run.state in DEATHS and run.progress.position is not None:
        where = figures.at_step(run.progress.position, run.progress.unit_name)
        yield Clause(f"at {where}", weight=_WARNING)
    # An exception's own words say more than that it was one.
    if run.cause and run.cause.kind is not CauseKind.CODE:
        yield Clause(advice.blame(run.cause), weight=_CAUSE)
        yield Clause(run.reason, Tone.QUIET, shortened(run.reason, _BRIEF_REASON), _AGE)
    elif not _is_plain(run):
        yield Clause(run.reason, brief=shortened(run.reason, _BRIEF_REASON), weight=_CAUSE)


def _is_plain(run: RunSnapshot) -> bool:
    """Whether its reason says no more than its state and its last line's age do."""
    is_state = run.reason.lower() in ("", STATES[run.state].name.lower())
    return is_state or bool(_MERE_SILENCE.fullmatch(run.reason))


def _last_line(run: RunSnapshot, now: float) -> Iterator[Clause]:
    if run.last_write_at is None or run.state is State.PENDING:
        return
    ago = times.ago(now - run.last_write_at)
    if run.state is State.STALLED:
        yield Clause(f"last line {ago}", Tone.WARNING, weight=_CRITICAL)
    else:
        yield Clause(f"last line {ago}", Tone.QUIET, weight=_AGE)


def _troubles(run: RunSnapshot) -> Iterator[Clause]:
    """One clause for each kind of incident in the last stage, the worst first."""
    kinds: dict[EventKind, list[Event]] = {}
    is_dead = run.state in DEATHS  # and so past caring about small losses of time
    for event in events.worst_first(run.last_stage_events):
        if event.severity.rank or not is_dead:
            kinds.setdefault(event.kind, []).append(event)
    for kind, alike in kinds.items():
        is_said = kind is DEATHS.get(run.state) or kind is EventKind.HANG
        if not is_said and kind is not EventKind.PERIODIC_PAUSE:
            text, brief = _trouble(run, alike)
            weights = {Severity.CRITICAL: _CRITICAL, Severity.WARNING: _WARNING}
            severity = alike[0].severity
            yield Clause(text, events.TONES[severity], brief, weights.get(severity, 0))
    for name, memory in (("memory", run.memory), ("host memory", run.host_memory)):
        if memory.is_thin and memory.headroom_bytes is not None and run.state is State.RUNNING:
            left = formatting.gibibytes(memory.headroom_bytes)
            yield Clause(f"only {left} of {name} left", Tone.WARNING, f"{name} tight", _WARNING)
    if (share := run.throughput.pause_share or 0) > NOTABLE_PAUSE_SHARE and not is_dead:
        yield Clause(f"regular pauses take {share:.0%}", brief=f"pauses {share:.0%}")


def _earlier_troubles(run: RunSnapshot) -> Iterator[Clause]:
    """The job has gone on, so these are only counted."""
    word = job.stage_word(run)
    dead = [stage for stage in run.stages[:-1] if stage.state in (State.FAILED, State.OOM)]
    if dead:
        which = dead[0].name if len(dead) == 1 else f"{len(dead):,} {figures.plural_of(word)}"
        yield Clause(f"{which} failed", Tone.WARNING, weight=_WARNING)
    earlier = (event for event in run.events if not run.is_of_last_stage(event))
    if count := sum(event.count for event in earlier if event.severity is not Severity.INFO):
        incidents = formatting.plural(count, "incident")
        text = f"{incidents} in earlier {figures.plural_of(word)}"
        yield Clause(text, Tone.QUIET, f"{incidents} earlier")


def _trouble(run: RunSnapshot, alike: list[Event]) -> tuple[str, str]:
    """Incidents of one kind, in full and briefly."""
    worst, unit = alike[0], run.progress.unit_name
    count = sum(event.count for event in alike)
    if worst.kind is EventKind.DIP:
        dips = formatting.plural(count, "dip")
        lost = sum(event.lost_seconds or 0 for event in alike)
        return (f"{dips} cost {formatting.duration(lost)}" if lost else dips), dips
    if worst.kind in (EventKind.MEMORY_GROWTH, EventKind.HOST_MEMORY_GROWTH):
        is_host = worst.kind is EventKind.HOST_MEMORY_GROWTH
        memory, name = (run.host_memory, "host memory") if is_host else (run.memory, "memory")
        step = memory.runs_out_at_step
        if run.state is not State.RUNNING:
            return f"{name} kept rising", f"{name} rose"
        if step is None or memory.runs_out_before_end is False:
            return f"{name} is rising", f"{name} rising"
        near = formatting.count(round(step))
        return f"{name} runs out near {unit} {near}", f"OOM near {near}"
    if worst.kind is EventKind.ERROR and worst.severity is Severity.WARNING:
        errors = formatting.plural(count, "error")
        return f"went on after {errors}", errors
    if worst.kind in (EventKind.NOT_LEARNING, EventKind.INPUT_BOUND):  # these have no one place
        return events.label(worst), events.label(worst)
    if count > 1 and worst.kind in (EventKind.RESTART, EventKind.LOSS_SPIKE, EventKind.ERROR):
        several = formatting.plural(count, events.NOUNS[worst.kind])
        return several, several
    return events.located(worst, unit), events.label(worst)


def _finish(run: RunSnapshot, now: float) -> Iterator[Clause]:
    wait = job.wait(run, now)
    if wait is None:
        return
    if run.eta.deadline is not None and run.eta.deadline < now:
        yield Clause("the deadline has passed", Tone.BAD, "past deadline", _CRITICAL)
    elif run.eta.cutoff_step is not None:
        near = formatting.count(round(run.eta.cutoff_step))
        total = "" if run.progress.end is None else f" of {formatting.count(run.progress.end)}"
        text = f"will be cut off near {run.progress.unit_name} {near}{total}"
        yield Clause(text, Tone.BAD, f"cut off near {near}", _CRITICAL)
    left, part = wait.seconds, f"this {job.stage_word(run)} " if wait.is_partial else ""
    if not left:
        yield job.lateness(run, now, part, _FINISH)
        return
    runs_out = run.memory.runs_out_before_end or run.host_memory.runs_out_before_end
    if run.eta.cutoff_step is not None or runs_out:
        yield Clause(f"{part}needs {wait.text} more", weight=_AGE)
        return
    done = f"{part or ('all ' if run.job else '')}done in {wait.text}"
    text = f"{done}, {times.time_of_day(now + left, now)}"
    yield Clause(text, brief=done if run.job else None, weight=_FINISH)
    if run.eta.deadline is not None and not wait.is_partial:
        yield _in_time(run.eta.deadline - now, left, figures.seconds_left(run, now, run.eta.high))


def _in_time(allowed: float, left: float, at_worst: float | None) -> Clause:
    if max(left, at_worst or 0) > allowed:
        return Clause("may miss the deadline", Tone.WARNING, "deadline close", _WARNING)
    return Clause(f"{times.rough(allowed - left)} before the deadline", Tone.GOOD, "in time", _AGE)
