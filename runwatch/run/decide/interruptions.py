"""The places in a log between which its job may have been down."""

from itertools import pairwise

from runwatch.core.notes import STOPS, TEARDOWN, NoteKind
from runwatch.run.store.table import Table

_KINDS = STOPS | TEARDOWN | {NoteKind.LAUNCH, NoteKind.RESUME, NoteKind.COLLECTIVE_TIMEOUT}


class Interruptions:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._notes_seen = 0
        self._stretches_seen = 1

    def up_to(self, row: int) -> list[tuple[int, bool]]:
        """The new ones before a row: the row after each, and whether the job said it resumes."""
        found: dict[int, bool] = {}
        for note, _ in self._table.notes[self._notes_seen :]:
            if note.row > row:
                break
            self._notes_seen += 1
            if note.kind in _KINDS:
                found[note.row] = found.get(note.row, False) or note.kind is NoteKind.RESUME
        for old, new in pairwise(self._table.stretches[self._stretches_seen - 1 :]):
            if new.first_row > row:
                break
            self._stretches_seen += 1
            if new.source != old.source:
                found.setdefault(new.first_row, False)
        return sorted(found.items())
