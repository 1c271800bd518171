"""Where one training ends and the next begins, judged from the whole log's timeline.

Each fall of the counter and each change of a marker is judged once, from the lines before it.
"""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from runwatch.core.axes import Axis
from runwatch.core.decisions import Fall, FallDecision
from runwatch.core.names.made_up_keys import BAR, total_key
from runwatch.core.names.quantities import Quantity
from runwatch.core.names.words import PHASE_WORDS, SURE_MARKER_WORDS
from runwatch.core.notes import ENDS, NoteKind
from runwatch.core.roles import Role
from runwatch.run.decide.counter import Mode
from runwatch.run.decide.epochs import goes_on
from runwatch.run.decide.markers import Marker, markers_between, opens_a_stage
from runwatch.run.series.timeline import Timeline
from runwatch.run.store.column import SAMPLE, usual_rise
from runwatch.run.store.table import Cut, Table

# Each stage costs some milliseconds. Falls beyond these stay restarts within the last.
MOST_STAGES = 1000
_OPENING = (NoteKind.LAUNCH, NoteKind.RESUME)
_FEWEST_RECORDS = 2
_RECENT = 8
_EARLY = 0.02


@dataclass
class StageStart:
    cut: Cut
    row: int  # of its first record
    markers: Mapping[str, Marker] = field(default_factory=dict)  # in force there, by word
    is_planned: bool = False  # a marker changed


class StageStarts:
    def __init__(self, table: Table, timeline: Timeline) -> None:
        self.timeline = timeline
        self._table = table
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
        counting, timeline = self.timeline.layout.counting, self.timeline
        if not (counting.counter and self._points) or timeline.first_progress_row is None:
            return
        rows = self._table.columns[counting.counter].rows
        # What follows the last record may yet open a stage, or not.
        last = int(rows[max(int(rows.searchsorted(np.int32(len(timeline)))) - 1, 0)])
        points = self._table.columns[self._points]
        known = points.rows[: points.index(len(timeline))][-1:].tolist()
        stop = max(last, *known, *(each.row for each in timeline.restarts[-1:])) + 1
        if stop <= self._judged or stop > len(timeline):
            return
        markers = markers_between(self._table, self._judged, stop)
        first = bisect_left(timeline.restarts, self._judged, key=lambda each: each.row)
        falls = {each.row for each in timeline.restarts[first:]}
        falls.update(self._epoch_falls(self._judged, stop))
        firsts = rows[np.minimum(rows.searchsorted([m.row for m in markers]), len(rows) - 1)]
        taken = 0
        for row in sorted({*falls, *firsts.tolist()}):
            while taken < len(markers) and markers[taken].row <= row:
                self._take(markers[taken])
                taken += 1
            if not self._judge(row, row in falls):
                self._begin()
                self.advance()
                return
        self._judged = stop

    @property
    def _points(self) -> str | None:
        """The key of which each stage has a value at least."""
        layout = self.timeline.layout
        return layout.counting.lead or layout.key(Role.SCORE)

    def _take(self, marker: Marker) -> None:
        if marker.opens:
            known = self.markers.get(marker.word)
            self.markers[marker.word] = marker._replace(
                total=marker.total or (known and known.total)
            )
            self.lowest[marker.word] = min(
                marker.number, self.lowest.get(marker.word, marker.number)
            )
        else:
            self._closed_at = marker.row

    def _epoch_falls(self, start: int, stop: int) -> list[int]:
        """Those that show as no restart, because the step axis does not fall with them."""
        counting, columns = self.timeline.layout.counting, self._table.columns
        if counting.lead_is_counted or not counting.epoch or not counting.lead:
            return []
        lead = columns[counting.lead]
        rows = lead.rows[max(lead.index(start) - 1, 0) : lead.index(stop)]
        epochs = columns[counting.epoch].latest(rows)
        has_fallen = np.diff(epochs) < 0
        if counting.mode is Mode.EPOCHS:
            # A first epoch that was evaluated, and then comes again, was all of its training.
            scores = columns.get(self.timeline.layout.key(Role.SCORE) or "", lead).rows
            was_evaluated = scores.searchsorted(rows[1:]) > scores.searchsorted(rows[:-1], "right")
            has_fallen = (
                (np.diff(epochs) == 0) & (epochs[1:] == counting.first_epoch) & was_evaluated
            )
        return [int(row) for row in rows[1:][has_fallen]]

    def _judge(self, row: int, has_fallen: bool) -> bool:
        """False where an earlier judgement has turned out wrong."""
        stage = self.starts[-1]
        points = self._table.columns[self._points or ""]
        count = points.index(row) - points.index(stage.row)
        if not count:  # a launch that reached no record is no stage
            stage.markers = dict(self.markers)
            return True
        before = int(points.rows[points.index(row) - 1])
        changed = [
            marker
            for word, marker in self.markers.items()
            if word not in self._restless
            and marker.number != (stage.markers[word].number if word in stage.markers else None)
        ]
        if has_fallen:
            fall, reason = self._judge_fall(row, before, changed)
        else:
            old = [(m, stage.markers[m.word].number) for m in changed if m.word in stage.markers]
            if back := {m.word for m, n in old if m.number < n and self._has_risen(before, row)}:
                self._restless |= back
                return False
            opening = next((m for m, _ in old if self._opens(m, count, before, row)), None)
            if opening is None:
                stage.markers = {**self.markers, **stage.markers}
                return True
            fall, reason = Fall.STAGE, f"{opening.word} {opening.number} begins"
        if fall is Fall.STAGE and len(self.starts) >= MOST_STAGES:
            fall, reason = Fall.RESUME, f"no more than {MOST_STAGES:,} stages are told apart"
        if len(self.decisions) < 2 * MOST_STAGES:
            self.decisions.append(FallDecision(fall, reason, self.timeline.axes().place(row)))
        if fall is Fall.STAGE:
            is_planned = bool(changed) or self._closed_at > before
            self.starts.append(
                StageStart(self._cut(before, row), row, dict(self.markers), is_planned)
            )
        return True

    def _judge_fall(self, row: int, before: int, changed: list[Marker]) -> tuple[Fall, str]:
        """The first rule that fits decides."""
        counting, table = self.timeline.layout.counting, self._table
        said = {note.kind for note in table.notes_between(before + 1, row + 1)}
        is_at_zero, is_at_first = self._is_back(row)
        known = self.starts[-1].markers
        sure = (
            m for m in changed if is_at_first or (m.word in known and m.word in SURE_MARKER_WORDS)
        )
        if marker := next(sure, None):
            return Fall.STAGE, f"{marker.word} {marker.number} begins"
        if not said.isdisjoint(ENDS) and said.isdisjoint(_OPENING):
            return Fall.STAGE, "the training before it had ended"
        if not (is_at_zero or is_at_first):
            return Fall.RESUME, "the counter lands beyond its first value"
        if not is_at_zero and not said.isdisjoint(_OPENING):
            return Fall.RESUME, "it loads a checkpoint, as it did before"
        if NoteKind.RESUME in said and counting.lead and goes_on(table.columns[counting.lead], row):
            return Fall.RESUME, "a line says so, and the loss goes on"
        return Fall.STAGE, "the counter is back at its first value"

    def _is_back(self, row: int) -> tuple[bool, bool]:
        """Whether a record could be any training's first, and whether it could be this one's."""
        counting, steps = self.timeline.layout.counting, self.timeline.axes().columns[Axis.STEP]
        rows = self._table.columns[counting.counter or ""].rows
        is_on_the_axis = self._table.columns[counting.counter or ""].is_in(
            np.array([row], np.int32)
        )[0]
        at = int(
            rows.searchsorted(
                np.int32(max(self.starts[-1].row, self.timeline.first_progress_row or 0))
            )
        )
        rows = rows[at : at + SAMPLE]
        rows = rows[rows < row]
        if not len(rows):
            return False, False
        if counting.mode is Mode.RECORDS or (counting.step and not is_on_the_axis):
            lead = self._table.columns[self._points or ""]
            first, now = self._values(
                counting.epoch, int(lead.rows[lead.index(self.starts[-1].row)]), row
            )
            return now <= 1, now <= first
        all_rows = self._table.columns[counting.counter or ""].rows
        recent = steps[all_rows[: all_rows.searchsorted(np.int32(row))][-SAMPLE:]]
        first, now, stride = steps[rows[0]], steps[row], usual_rise(recent[-_RECENT:])
        # A bar skips its first counts when they come quickly.
        slack = 2 * stride if counting.step == BAR else 0
        is_at_zero = now <= stride + (stride > 2) + slack
        if totals := self._table.columns.get(total_key(counting.step or counting.epoch or "")):
            old, new = totals.latest(np.array([rows[-1], row], np.int32))
            is_at_zero |= old != new and now <= new / 5  # another plan, and hardly begun
        # Another launch may log less often.
        if counting.lead and now <= _EARLY * recent.max():
            is_at_zero |= not goes_on(self._table.columns[counting.lead], row)
        return bool(is_at_zero), bool(now <= first + slack)

    def _has_risen(self, before: int, row: int) -> bool:
        counting, steps = self.timeline.layout.counting, self.timeline.axes().columns[Axis.STEP]
        return counting.mode is not Mode.RECORDS and bool(steps[row] > steps[before])

    def _opens(self, marker: Marker, count: int, before: int, row: int) -> bool:
        """Whether a marker's change begins a stage though no counter fell."""
        counting = self.timeline.layout.counting
        if counting.mode is not Mode.RECORDS and not self._has_risen(before, row):
            return marker.word not in (counting.step or "").lower()
        if counting.epoch and (total := total_key(counting.epoch)) in self._table.columns:
            return self._values(counting.epoch, before) == self._values(total, before)
        is_named = marker.word in (*SURE_MARKER_WORDS, *PHASE_WORDS)
        return count >= _FEWEST_RECORDS and (
            is_named or (counting.mode is Mode.RECORDS and not counting.epoch)
        )

    def _values(self, key: str | None, *rows: int) -> list[float]:
        if key is None:
            return [np.nan] * len(rows)
        return [float(each) for each in self._table.columns[key].latest(np.array(rows, np.int32))]

    def _cut(self, before: int, row: int) -> Cut:
        """The old training keeps its results, and the new one gets its headings."""
        table = self._table
        for key in (*table.keys(Quantity.EPOCH), self.timeline.layout.counting.step):
            if key and key != BAR:
                rows, values = table.columns[key].between(before + 1, row)
                fallen = rows[values < self._values(key, before)[0]]
                row = int(fallen[0]) if len(fallen) else row
        files = [each.first_row for each in table.stretches if before < each.first_row <= row]
        marked = [m.row for m in self.markers.values() if m.row > before]
        row = min([row, *files[-1:], *marked])
        note = bisect_left(table.notes, before + 1, key=lambda each: each[0].row)
        while note < len(table.notes) and (said := table.notes[note][0]).row <= row:
            is_in_new_file = files and table.stretches[table.notes[note][1]].first_row >= files[-1]
            opens = said.kind is NoteKind.MARKER and said.row in marked and opens_a_stage(said.text)
            if said.row == row and (is_in_new_file or opens):
                break
            note += 1
        return Cut(row, note, bisect_left(table.facts, before + 1, key=lambda fact: fact.row))
