"""How a log says that its job ended, and which of its error lines holds the cause."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from runwatch.core.history import History
from runwatch.core.notes import Note, NoteKind
from runwatch.core.snapshot import Event, EventKind, Severity, State
from runwatch.core.text import shortened

_STATES = {
    NoteKind.OOM: State.OOM,
    NoteKind.CANCELLED: State.CANCELLED,
    NoteKind.ERROR: State.FAILED,
    NoteKind.AFTERMATH: State.FAILED,
}
_EVENTS = {
    State.OOM: EventKind.OOM,
    State.CANCELLED: EventKind.CANCELLED,
    State.FAILED: EventKind.ERROR,
}
_MOST_SURVIVED = 8
_LONGEST_MESSAGE = 240
# An error in a file beside the log was harmless if the log went on for this long after it.
_OUTLIVED_SECONDS = 60
_PREFIX = re.compile(r"^(?:\[[^\]]{0,60}\]:?\s*|\d+: +)+")


@dataclass(frozen=True)
class Ending:
    """`state` is None while the log has no last word."""

    state: State | None = None
    cause: Note | None = None
    events: tuple[Event, ...] = ()

    @property
    def reason(self) -> str:
        return _message(self.cause) if self.cause else ""


@dataclass
class _Trouble:
    """The grave lines between two steps, or between two launches."""

    cause: Note
    first_row: int
    last_row: int
    is_after_finish: bool = False
    is_over: bool = False
    kinds: set[NoteKind] = field(default_factory=set)

    def add(self, note: Note) -> None:
        # Other errors follow from running out of memory, and an error may follow from another.
        is_deeper = note.kind is NoteKind.OOM or (self.cause.kind is NoteKind.AFTERMATH)
        is_signal = note.kind is NoteKind.CANCELLED and "***" in note.text
        if (
            note.kind not in self.kinds
            and NoteKind.OOM not in self.kinds
            and (is_deeper or is_signal)
        ):
            self.cause = note
        self.kinds.add(note.kind)
        self.last_row = note.row


class EndingWatch:
    def __init__(self) -> None:
        self._revision: int | None = None

    def follow(
        self, history: History, last_progress_row: int, outlived_by_seconds: float
    ) -> Ending:
        if history.revision != self._revision:
            self._revision, self._notes_read = history.revision, 0
            self._troubles: list[_Trouble] = []
            self._finish: Note | None = None
        for note in history.notes[self._notes_read :]:
            self._read(note)
        self._notes_read = len(history.notes)

        last = self._troubles[-1] if self._troubles else None
        if last and (
            last.is_over
            or last.last_row <= last_progress_row
            or outlived_by_seconds > _OUTLIVED_SECONDS
        ):
            last = None
        events = _survived([each for each in self._troubles if each is not last], history)
        finish = self._finish if self._finish and self._finish.row > last_progress_row else None
        if last and not (
            finish
            and last.is_after_finish
            and last.cause.kind in (NoteKind.AFTERMATH, NoteKind.CANCELLED)
        ):
            state = _STATES[last.cause.kind]
            return Ending(state, last.cause, (*events, _event(last, Severity.CRITICAL)))
        return Ending(State.FINISHED if finish else None, finish, events)

    def _read(self, note: Note) -> None:
        last = self._troubles[-1] if self._troubles else None
        is_ongoing = bool(last and not last.is_over and _is_same_moment(last, note))
        if note.kind in _STATES:
            if not (last and is_ongoing):
                last = _Trouble(note, note.row, note.row, is_after_finish=self._finish is not None)
                self._troubles.append(last)
            last.add(note)
        elif note.kind is NoteKind.FINISHED and not is_ongoing:
            self._finish = note  # after an error, it is only a trainer's `finally`
        elif note.kind in (NoteKind.LAUNCH, NoteKind.RESUME) and last and is_ongoing:
            last.is_over = True


def _is_same_moment(trouble: _Trouble, note: Note) -> bool:
    return (
        note.step == trouble.cause.step
        and note.place.source == trouble.cause.place.source
        and note.place.is_current == trouble.cause.place.is_current
    )


def run_ending(endings: Sequence[Ending]) -> Ending:
    """Of a run with several files, the leading one first. An error in any of them is the run's."""
    lead, dead = endings[0], [each for each in endings if each.state in _EVENTS]
    if lead.state is State.FINISHED and lead not in dead:
        dead = [each for each in dead if each.cause and each.cause.kind is NoteKind.OOM]
    if not dead:
        return replace(next((each for each in endings if each.state), lead), events=lead.events)

    def depth(ending: Ending) -> int:
        assert ending.cause
        return [NoteKind.OOM, NoteKind.ERROR, NoteKind.CANCELLED, NoteKind.AFTERMATH].index(
            ending.cause.kind
        )

    deepest = min(dead, key=depth)
    earlier = tuple(event for event in lead.events if event.severity is not Severity.CRITICAL)
    return replace(deepest, events=(*earlier, deepest.events[-1]))


def _survived(troubles: list[_Trouble], history: History) -> tuple[Event, ...]:
    """An error that training went on from is no incident, unless it cost a restart or a batch."""
    events = []
    # Before the first step, it is a search for the largest batch that fits.
    skipped = [t for t in troubles if t.cause.kind is NoteKind.OOM and t.cause.step is not None]
    if skipped:
        event = _event(skipped[0], Severity.WARNING)
        times = f" {len(skipped)} times" if skipped[1:] else ""
        message = f"ran out of memory{times} and went on: {event.message}"
        events.append(replace(event, id="oom-survived", message=message, count=len(skipped)))
    for restart in history.restarts[-_MOST_SURVIVED:]:
        fatal = (
            t for t in troubles if t.cause.step == restart.reached and t.last_row <= restart.row
        )
        if (trouble := next(fatal, None)) and trouble not in skipped:
            events.append(_event(trouble, Severity.INFO))
    return tuple(events)


def _event(trouble: _Trouble, severity: Severity) -> Event:
    note = trouble.cause
    kind = _EVENTS[_STATES[note.kind]]
    return Event(
        f"death-{trouble.first_row}", kind, severity, note.step, note.place, _message(note)
    )


def _message(note: Note) -> str:
    return shortened(_PREFIX.sub("", note.text), _LONGEST_MESSAGE)
