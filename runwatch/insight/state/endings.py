"""How a log says that its job ended, and which of its error lines holds the cause."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from runwatch.core.history import History
from runwatch.core.notes import ENDS, Note, NoteKind
from runwatch.core.snapshot import DEATHS, Event, EventKind, Severity, State
from runwatch.core.text import shortened

_STATES = {
    NoteKind.OOM: State.OOM,
    NoteKind.CANCELLED: State.CANCELLED,
    NoteKind.SCHEDULER_CANCEL: State.CANCELLED,
    NoteKind.ERROR: State.FAILED,
    NoteKind.AFTERMATH: State.FAILED,
}
_BY_DEPTH = (
    NoteKind.OOM,
    NoteKind.ERROR,
    NoteKind.SCHEDULER_CANCEL,
    NoteKind.CANCELLED,
    NoteKind.AFTERMATH,
)
# Before the first step, errors further apart than this belong to different launches.
_LINES_OF_ONE_CRASH = 300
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

    first: Note
    cause: Note
    last: Note
    is_after_finish: bool
    is_over: bool = False

    def takes_in(self, note: Note) -> bool:
        here, there = note.place, self.last.place
        is_same_file = (here.source, here.is_current) == (there.source, there.is_current)
        is_near = (
            note.step is not None or (here.line or 0) - (there.line or 0) < _LINES_OF_ONE_CRASH
        )
        return not self.is_over and note.step == self.last.step and is_same_file and is_near

    def add(self, note: Note) -> None:
        """Other errors follow from running out of memory, or from the scheduler's signal."""
        known = self.cause.kind
        is_signal = note.kind is NoteKind.SCHEDULER_CANCEL
        is_deeper = note.kind is NoteKind.OOM or known is NoteKind.AFTERMATH or is_signal
        if is_deeper and known not in (note.kind, NoteKind.OOM):
            self.cause = note
        self.last = note

    @property
    def is_only_teardown(self) -> bool:
        return self.is_after_finish and self.cause.kind not in (NoteKind.OOM, NoteKind.ERROR)

    def event(self, severity: Severity) -> Event:
        note, kind = self.cause, DEATHS[_STATES[self.cause.kind]]
        name = f"death-{self.first.row}-{self.first.place.line}"
        return Event(name, kind, severity, note.step, note.place, _message(note))


class EndingWatch:
    def __init__(self) -> None:
        self._begin(None)

    def _begin(self, revision: int | None) -> None:
        self._revision = revision
        self._notes_read = 0
        self._troubles: list[_Trouble] = []
        self._caught: list[Note] = []
        self._finish: Note | None = None

    def follow(
        self,
        history: History,
        newest_source: str | None,
        outlived_by_seconds: float,
    ) -> Ending:
        """`newest_source` is None for a stage that another has followed, in whichever file."""
        if history.revision != self._revision:
            self._begin(history.revision)
        for note in history.notes[self._notes_read :]:
            self._read(note)
        self._notes_read = len(history.notes)

        def is_last_word(note: Note) -> bool:
            is_newest = note.place.is_current and note.place.source == newest_source
            return (is_newest or newest_source is None) and note.row > history.last_progress_row

        finish = self._finish if self._finish and is_last_word(self._finish) else None
        last = self._troubles[-1] if self._troubles else None
        is_fatal = last and not last.is_over and is_last_word(last.last)
        if not last or not is_fatal or outlived_by_seconds > _OUTLIVED_SECONDS:
            return Ending(
                State.FINISHED if finish else None, finish, self._survived(self._troubles, history)
            )
        events = self._survived(self._troubles[:-1], history)
        if finish and last.is_only_teardown:
            return Ending(State.FINISHED, finish, events)
        return Ending(
            _STATES[last.cause.kind], last.cause, (*events, last.event(Severity.CRITICAL))
        )

    def _read(self, note: Note) -> None:
        last = self._troubles[-1] if self._troubles else None
        ongoing = last if last and last.takes_in(note) else None
        if note.kind in _STATES and ongoing:
            ongoing.add(note)
        elif note.kind in _STATES:
            self._troubles.append(_Trouble(note, note, note, self._finish is not None))
        elif note.kind is NoteKind.CAUGHT_OOM and all(n.row != note.row for n in self._caught[-1:]):
            self._caught.append(note)
        elif note.kind in ENDS and not ongoing:
            self._finish = note  # after an error, it is only a trainer's `finally`
        elif note.kind in (NoteKind.LAUNCH, NoteKind.RESUME) and last:
            last.is_over = True

    def _survived(self, troubles: list[_Trouble], history: History) -> tuple[Event, ...]:
        """An error that training went on from is an incident if it cost a restart or a batch."""
        events = []
        ooms = [each.cause for each in troubles if each.cause.kind is NoteKind.OOM]
        # Before the first step, it is a search for the largest batch that fits.
        if ooms := [note for note in ooms + self._caught if note.step is not None]:
            first, count = min(ooms, key=lambda note: note.row), len({note.row for note in ooms})
            times = f" {count} times" if count > 1 else ""
            message = f"ran out of memory{times} and went on: {_message(first)}"
            kind, severity = EventKind.OOM, Severity.WARNING
            events.append(
                Event("oom-survived", kind, severity, first.step, first.place, message, count)
            )
        for restart in history.restarts[-_MOST_SURVIVED:]:
            before = (each for each in reversed(troubles) if each.last.row <= restart.row)
            trouble = next(before, None)
            if trouble and trouble.cause.step == restart.reached and trouble.cause not in ooms:
                events.append(trouble.event(Severity.INFO))
        return tuple({event.id: event for event in events}.values())


def run_ending(endings: Sequence[Ending]) -> Ending:
    """Of a run with several files, the leading one first. An error in any of them is the run's."""
    lead = endings[0]
    deaths = [(each.cause.kind, each) for each in endings if each.cause and each.state in DEATHS]
    if lead.state is State.FINISHED:
        deaths = [(kind, each) for kind, each in deaths if kind is NoteKind.OOM]
    if not deaths:
        finished = next((each for each in endings if each.state is State.FINISHED), lead)
        return replace(finished, events=lead.events)
    _, deepest = min(deaths, key=lambda death: _BY_DEPTH.index(death[0]))
    earlier = (event for event in lead.events if event.severity is not Severity.CRITICAL)
    return replace(deepest, events=(*earlier, deepest.events[-1]))


def _message(note: Note) -> str:
    return shortened(_PREFIX.sub("", note.text), _LONGEST_MESSAGE)
