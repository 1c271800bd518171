"""The grave lines between two steps, and which of them is the first fault."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

from runwatch.core.history import History
from runwatch.core.notes import ERRORS, OUT_OF_MEMORY, STOPS, TEARDOWN, Note, NoteKind

# Before the first step, errors further apart than this belong to different launches.
_LINES_OF_ONE_CRASH = 300
# Slurm waits 30 s between its signal and the kill, and a trainer may finish its step and save.
GRACE_SECONDS = 120
GRACE_RECORDS = 5
_ANNOUNCED = STOPS | {NoteKind.NUMERICS}
_VAGUE = TEARDOWN | {NoteKind.TERMINATED, NoteKind.SCHEDULER_CANCEL}
_PREFIX = re.compile(r"^(?:\[(?!exiting)[^\]]{0,60}\]:?\s*|\d+: +|\(\w+ pid=[^()]{0,40}\) )+")
_BAR = re.compile(r"^.{0,200}\| \d+/\d+ \[[^\]]{0,200}\](?=\S)")
_VARIABLE = re.compile(r"""'[^']*'|"[^"]*"|\S*[\d/]\S*""")


def bare_text(note: Note) -> str:
    """Without the bar that it broke into, and without its rank."""
    return _PREFIX.sub("", _BAR.sub("", note.text))


def wording_of(note: Note) -> str:
    """What stays the same when one error comes again."""
    return "".join(_VARIABLE.sub("", bare_text(note)).split())


def explains(new: NoteKind, known: NoteKind) -> bool:
    """Whether a later line tells the cause better than an earlier one."""
    if new is NoteKind.HARDWARE or known is NoteKind.HARDWARE:
        return known is not new and new is NoteKind.HARDWARE
    if new in OUT_OF_MEMORY:  # which is reported late, and makes other things fail
        return known in ERRORS | _VAGUE
    if known in (NoteKind.TERMINATED, NoteKind.SCHEDULER_CANCEL):
        return new in STOPS - {known, NoteKind.TERMINATED}
    if known is NoteKind.AFTERMATH:
        return new is not known
    # The signal with which a launcher ends the other tasks is no news.
    is_signal_news = known is NoteKind.KILLED and new is NoteKind.SCHEDULER_CANCEL
    return known in TEARDOWN and (new not in _VAGUE or is_signal_news)


@dataclass
class Trouble:
    """`cause` is None while it holds only errors of a sort that the job has survived before."""

    first: Note
    last: Note
    is_after_finish: bool
    cause: Note | None = None
    errors: list[Note] = field(default_factory=list)
    is_over: bool = False  # another launch has begun
    is_report: bool = False  # of a scheduler, about the output that follows it

    def takes_in(self, note: Note, history: History) -> bool:
        here, there = note.place, self.last.place
        if self.is_over or (here.source, here.is_current) != (there.source, there.is_current):
            return False
        if any(self.last.row <= restart.row < note.row for restart in history.restarts):
            return False
        if note.step is None:
            return self.is_report or (here.line or 0) - (there.line or 0) < _LINES_OF_ONE_CRASH
        return note.step == self.last.step or self.stands_at(note.row - 1, history)

    def add(self, note: Note, is_routine: bool) -> None:
        # An error that nothing followed up may have been caught, or be the signal's own effect.
        is_verdict = note.kind in (NoteKind.TIME_LIMIT, NoteKind.PREEMPTED)
        known = self.cause.kind if self.cause else None
        is_news = known is None or explains(note.kind, known)
        if (is_news and not is_routine) or (
            is_verdict and known is self.last.kind is NoteKind.ERROR
        ):
            self.cause = note
        if note.kind in ERRORS:
            self.errors.append(note)
        self.last = note

    def stands_at(self, row: int, history: History) -> bool:
        """Whether it is still the last word, once the rows up to this one are read."""
        row = min(row, history.last_progress_row)
        # A bar is drawn once more as its process ends.
        if self.last.row + history.is_counted_by_bar > row or self.is_report:
            return True
        if self.cause is None or self.cause.kind not in _ANNOUNCED or self.cause.step is None:
            return False
        start = self.cause.row
        if any(start <= restart.row <= row for restart in history.restarts[-1:]):
            return False
        if series := history.clock and history.clock.seconds:
            before, last = (bisect_left(series.rows, each) - 1 for each in (start, row + 1))
            times = series.values
            if before > 0:
                usual = times[before] - times[before - 1]
                return bool(times[last] - times[before] <= GRACE_SECONDS + usual)
        rows = history.loss.rows if history.loss else range(history.row_count)
        return bisect_left(rows, row + 1) - bisect_left(rows, start) <= GRACE_RECORDS
