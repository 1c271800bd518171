"""How a log says that its job ended, and the errors that it went on from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from runwatch.core.history import History
from runwatch.core.notes import ENDS, ERRORS, FATAL, OUT_OF_MEMORY, STOPS, TEARDOWN, Note, NoteKind
from runwatch.core.snapshot import DEATHS, Event, EventKind, Severity, State
from runwatch.core.text import shortened
from runwatch.insight.state.troubles import Trouble, bare_text, explains, wording_of

_OF_A_SHUTDOWN = STOPS | TEARDOWN | {NoteKind.COLLECTIVE_TIMEOUT}
_MOST_SURVIVED = 8
# More lines than this between an error and the next record are taken for another launch.
_LINES_OF_A_LAUNCH = 20
_LONGEST_MESSAGE = 240
# An error in a file beside the log was harmless if the log went on for this long after it.
_OUTLIVED_SECONDS = 60


@dataclass(frozen=True)
class Ending:
    """`state` is None while the log has no last word."""

    state: State | None = None
    note: Note | None = None  # that word, or the first fault
    events: tuple[Event, ...] = ()  # a death's is the last
    may_be_caught: bool = False  # nothing but an exception tells of the death

    @property
    def reason(self) -> str:
        return _message(self.note) if self.note else ""


class EndingWatch:
    def __init__(self) -> None:
        self._begin(None)

    def _begin(self, revision: int | None) -> None:
        self._revision = revision
        self._notes_read = 0
        self._trouble: Trouble | None = None  # the latest
        self._earlier: list[Trouble] = []  # that ended an attempt
        self._caught: list[Note] = []  # errors that the job went on from
        self._routine: set[str] = set()  # and their wordings
        self._ooms: list[Note] = []
        self._finish: Note | None = None

    def follow(
        self, history: History, newest_source: str | None, outlived_by_seconds: float
    ) -> Ending:
        """`newest_source` is None for a stage that another has followed, in whichever file."""
        if history.revision != self._revision:
            self._begin(history.revision)
        for note in history.notes[self._notes_read :]:
            self._read(note, history)
        self._notes_read = len(history.notes)

        def is_newest(note: Note) -> bool:
            return newest_source is None or (
                note.place.is_current and note.place.source == newest_source
            )

        last, finish = self._trouble, self._finish
        if finish and not (is_newest(finish) and finish.row > history.last_progress_row):
            finish = None
        alive = Ending(State.FINISHED if finish else None, finish)
        if not last or not last.cause or outlived_by_seconds > _OUTLIVED_SECONDS:
            return replace(alive, events=self._survived(last, history))
        if last.is_over or not (
            is_newest(last.last) and last.stands_at(history.row_count, history)
        ):
            return replace(alive, events=self._survived(last, history))
        events, cause = self._survived(None, history), last.cause
        if finish and last.is_after_finish and cause.kind in _OF_A_SHUTDOWN:
            return replace(alive, events=events)
        events += (_death(last, cause, Severity.CRITICAL),)
        is_alone = cause.kind in (NoteKind.ERROR, NoteKind.STORAGE) and last.last.kind in ERRORS
        return Ending(_state_after(cause), cause, events, is_alone)

    def _read(self, note: Note, history: History) -> None:
        last = self._trouble
        ongoing = last if last and last.takes_in(note, history) else None
        if note.kind in FATAL:
            if ongoing is None:
                self._close(note, history)
                ongoing = self._trouble = Trouble(note, note, self._finish is not None)
            ongoing.add(note, note.kind in ERRORS and wording_of(note) in self._routine)
        elif note.kind is NoteKind.CAUGHT_OOM:
            self._ooms.append(note)
        elif note.kind is NoteKind.CAUGHT_ERROR and note.step is not None:
            self._caught.append(note)
        elif note.kind in ENDS and not (ongoing and ongoing.cause):
            self._finish = note  # after an error, it is only a trainer's `finally`
        elif note.kind is NoteKind.OUTPUT_FOLLOWS and last:
            last.is_over = last.is_report or ongoing is None
            last.is_report = True
        elif note.kind in (NoteKind.LAUNCH, NoteKind.RESUME) and last and not last.is_report:
            last.is_over |= ongoing is not None or not _was_survived(last, history)

    def _close(self, following: Note, history: History) -> None:
        if (last := self._trouble) is None:
            return
        is_same_file = replace(last.last.place, line=0) == replace(following.place, line=0)
        if is_same_file and _was_survived(last, history):
            self._caught += last.errors
            self._routine.update(map(wording_of, last.errors))
        else:
            self._earlier = [*self._earlier[-_MOST_SURVIVED:], last]
        self._ooms += _ooms_in(last)

    def _survived(self, last: Trouble | None, history: History) -> tuple[Event, ...]:
        """`last` is the latest trouble, unless it was the job's end."""
        # Before the first step, running out of memory is a search for the largest batch that fits.
        ooms = [note for note in (*self._ooms, *_ooms_in(last)) if note.step is not None]
        is_caught = last is not None and (last.cause is None or _was_survived(last, history))
        errors = last.errors if last and is_caught else []
        events = (
            [_went_on(EventKind.OOM, min(ooms, key=_row), len({*map(_row, ooms)}))] if ooms else []
        )
        if count := len(self._caught) + len(errors):
            events.append(_went_on(EventKind.ERROR, (self._caught or errors)[0], count))
        for trouble in (*self._earlier, *filter(None, [last])):
            if (cause := trouble.cause) and cause not in ooms and _cost_a_restart(trouble, history):
                events.append(_death(trouble, cause, Severity.INFO))
        return tuple(events)


def _row(note: Note) -> int:
    return note.row


def _ooms_in(trouble: Trouble | None) -> list[Note]:
    cause = trouble.cause if trouble else None
    return [cause] if cause and cause.kind in OUT_OF_MEMORY else []


def _cost_a_restart(trouble: Trouble, history: History) -> bool:
    later = (each for each in history.restarts[-_MOST_SURVIVED:] if each.row >= trouble.last.row)
    return any(each.reached == trouble.last.step for each in later)


def _was_survived(trouble: Trouble, history: History) -> bool:
    """The same attempt logged another step."""
    has_gone_on = trouble.first.step is not None and not trouble.stands_at(
        history.row_count, history
    )
    curve, row = history.loss or history.score, trouble.last.row
    if curve and row < len(curve.axes.lines):
        has_gone_on &= curve.axes.lines[row] - (trouble.last.place.line or 0) <= _LINES_OF_A_LAUNCH
    return has_gone_on and not trouble.is_over and not _cost_a_restart(trouble, history)


def _state_after(cause: Note) -> State:
    if cause.kind in OUT_OF_MEMORY:
        return State.OOM
    return State.CANCELLED if cause.kind in STOPS else State.FAILED


def _death(trouble: Trouble, cause: Note, severity: Severity) -> Event:
    name = f"death-{trouble.first.row}-{trouble.first.place.line}"
    return Event(
        name, DEATHS[_state_after(cause)], severity, cause.step, cause.place, _message(cause)
    )


def _went_on(kind: EventKind, first: Note, count: int) -> Event:
    if kind is EventKind.OOM:
        what = f"ran out of memory{f' {count:,} times' if count > 1 else ''} and went on"
    else:
        what = (
            f"went on after {count:,} errors, the first" if count > 1 else "went on after an error"
        )
    message = f"{what}: {_message(first)}"
    return Event(
        f"{kind}-survived", kind, Severity.WARNING, first.step, first.place, message, count
    )


def run_ending(endings: Sequence[Ending]) -> Ending:
    """Of a run with several files, the leading one first. An error in any of them is the run's."""
    lead, deepest = endings[0], None
    for ending in endings:
        if not ending.note or ending.state not in DEATHS:
            continue
        if lead.state is State.FINISHED and ending.state is not State.OOM:
            continue
        if not (deepest and deepest.note) or _comes_first(ending.note.kind, deepest.note.kind):
            deepest = ending
    if deepest is None:
        finished = next((each for each in endings if each.state is State.FINISHED), lead)
        return replace(finished, events=lead.events)
    earlier = (event for event in lead.events if event.severity is not Severity.CRITICAL)
    return replace(deepest, events=(*earlier, deepest.events[-1]))


def _comes_first(new: NoteKind, known: NoteKind) -> bool:
    """Files do not tell their order. One rank's error makes the others wait, or be ended."""
    is_effect = known in (
        NoteKind.COLLECTIVE_TIMEOUT,
        NoteKind.TERMINATED,
        NoteKind.SCHEDULER_CANCEL,
    )
    is_fault = new in (ERRORS | {NoteKind.BAD_EXIT}) - {known}
    return explains(new, known) or (
        is_effect and is_fault and (new, known) != (NoteKind.BAD_EXIT, NoteKind.COLLECTIVE_TIMEOUT)
    )


def _message(note: Note) -> str:
    return shortened(bare_text(note), _LONGEST_MESSAGE)
