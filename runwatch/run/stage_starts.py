"""Where one training ends and the next begins. Each turn is judged once, by the lines before it."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from runwatch.core.decisions import Fall, FallDecision
from runwatch.core.names.made_up_keys import BAR
from runwatch.core.names.quantities import Quantity
from runwatch.core.names.words import words_of
from runwatch.core.notes import NoteKind
from runwatch.run.decide.markers import Marker, markers_between, opens_a_stage
from runwatch.run.decide.stages import judge_fall, opening_marker
from runwatch.run.series.timeline import Timeline
from runwatch.run.series.turns import Turns
from runwatch.run.store.table import Cut, Table

# Each stage costs some milliseconds. Falls beyond these stay restarts within the last.
MOST_STAGES = 1000


@dataclass
class StageStart:
    cut: Cut
    row: int  # of its first record
    markers: Mapping[str, Marker] = field(default_factory=dict)  # in force there, by word
    is_planned: bool = False  # a marker changed


class StageStarts:
    """`timeline` is that of the whole log, read as if it were one training."""

    def __init__(self, table: Table, timeline: Timeline) -> None:
        self.timeline = timeline
        self._table = table
        self._main_key: str | None = None
        self._restless: set[str] = set()  # words that number something within a training
        self._begin()

    def _begin(self) -> None:
        self.starts = [StageStart(Cut(), 0)]
        self.decisions: list[FallDecision] = []
        self.markers: dict[str, Marker] = {}  # the latest that opened something
        self.lowest: dict[str, int] = {}
        self._closed_at = -1  # the last row before which a marker summed up a training
        self._judged = 0

    def advance(self) -> None:
        turns = Turns(self._table, self.timeline)
        if turns.main_key != self._main_key:
            self._main_key, self._restless = turns.main_key, set()
            self._begin()
        while turns.main_key and not self._judge_new_rows(turns):
            self._begin()

    def _judge_new_rows(self, turns: Turns) -> bool:
        """False where an earlier judgement has turned out wrong."""
        timeline = self.timeline
        # What follows the last point may yet open a stage, or not.
        stop = (
            max([turns.point_before(len(timeline)), *(r.row for r in timeline.restarts[-1:])]) + 1
        )
        if stop <= self._judged:
            return True
        markers = markers_between(self._table, self._judged, stop)
        falls, taken = turns.falls(self._judged, stop), 0
        for row in sorted({*falls, *(turns.point_from(marker.row) for marker in markers)}):
            while taken < len(markers) and markers[taken].row <= row:
                self._take(markers[taken])
                taken += 1
            if row < stop and not self._judge(turns, row, row in falls):
                return False
        self._judged = stop
        return True

    def _take(self, marker: Marker) -> None:
        word, number = marker.word, marker.number
        if not marker.opens:
            self._closed_at = marker.row
        elif word not in words_of(self.timeline.layout.counting.step or ""):
            known = self.markers.get(word)
            self.markers[word] = marker._replace(total=marker.total or (known and known.total))
            self.lowest[word] = min(number, self.lowest.get(word, number))

    def _judge(self, turns: Turns, row: int, has_fallen: bool) -> bool:
        stage = self.starts[-1]
        if not (count := turns.count(stage.row, row)):  # a launch with no point is no stage
            stage.markers = dict(self.markers)
            return True
        numbers = {word: marker.number for word, marker in stage.markers.items()}
        changed = [
            m
            for m in self.markers.values()
            if m.number != numbers.get(m.word) and m.word not in self._restless
        ]
        renewed = [marker for marker in changed if marker.word in numbers]
        if not (has_fallen or renewed):
            stage.markers = {**self.markers, **stage.markers}
            return True
        counting = self.timeline.layout.counting
        turn = turns.turn(stage.row, row, changed, renewed)
        if has_fallen or turn.now < turn.before:
            fall, reason = judge_fall(turn)
        elif marker := opening_marker(turn, bool(counting.step or counting.epoch), count):
            fall, reason = Fall.STAGE, f"{marker.word} {marker.number} begins"
            if (
                turn.before < turn.now
                and turn.before != turn.total
                and marker.number < numbers[marker.word]
            ):
                self._restless.add(marker.word)
                return False
        else:
            return True
        if fall is Fall.STAGE and len(self.starts) >= MOST_STAGES:
            fall, reason = Fall.RESUME, f"no more than {MOST_STAGES:,} stages are told apart"
        if len(self.decisions) < 2 * MOST_STAGES:
            self.decisions.append(FallDecision(fall, reason, self.timeline.place(row)))
        if fall is Fall.STAGE:
            before = turns.point_before(row)
            is_planned = bool(changed) or self._closed_at > before
            self.starts.append(
                StageStart(self._cut(before, row), row, dict(self.markers), is_planned)
            )
        return True

    def _cut(self, before: int, row: int) -> Cut:
        """The old training keeps its results, and the new one gets its headings."""
        table = self._table
        for key in (*table.keys(Quantity.EPOCH), self.timeline.layout.counting.step):
            if key and key != BAR:
                rows, values = table.columns[key].between(before + 1, row)
                fallen = rows[values < table.columns[key].latest(np.array([before], np.int32))]
                row = int(fallen[0]) if len(fallen) else row
        files = [each.first_row for each in table.stretches if before < each.first_row <= row]
        marked = [marker.row for marker in self.markers.values() if marker.row > before]
        row = min([row, *files[-1:], *marked])
        note = bisect_left(table.notes, before + 1, key=lambda each: each[0].row)
        while note < len(table.notes) and (said := table.notes[note][0]).row <= row:
            is_in_new_file = files and table.stretches[table.notes[note][1]].first_row >= files[-1]
            opens = said.kind is NoteKind.MARKER and said.row in marked and opens_a_stage(said.text)
            if said.row == row and (is_in_new_file or opens):
                break
            note += 1
        return Cut(row, note, bisect_left(table.facts.rows, before + 1))
