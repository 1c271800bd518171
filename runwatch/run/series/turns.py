"""The places in a log at which another training may begin, and what its counters say there."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from runwatch.core.arrays import Floats, Indices, differences, raised
from runwatch.core.names.made_up_keys import BAR, RANK, total_key
from runwatch.core.names.patterns import is_training_loss
from runwatch.core.names.quantities import COUNTERS, Quantity
from runwatch.core.notes import ENDS
from runwatch.core.roles import Role
from runwatch.run.decide.clock import ClockKind
from runwatch.run.decide.counter import Mode
from runwatch.run.decide.epochs import goes_on
from runwatch.run.decide.markers import Marker
from runwatch.run.decide.stages import Turn
from runwatch.run.series.timeline import Timeline
from runwatch.run.store.column import RawColumn, usual_rise
from runwatch.run.store.table import Table

_MOST_LOSSES = 16
_RECENT = 8
_SKIPPED_BY_A_BAR = 3
# Ranks log their first records closer together than this, and two launches do not.
_LINES_BETWEEN_LAUNCHES = 6
_SECONDS_BETWEEN_LAUNCHES = 30


class Turns:
    """A *point* is a record of the training itself, under whichever name its loss goes."""

    def __init__(self, table: Table, timeline: Timeline) -> None:
        self._table, self._timeline = table, timeline
        self._counting = timeline.layout.counting
        self.main_key = self._counting.lead or timeline.layout.key(Role.SCORE)
        counters = [table.columns[key] for key in table.keys_among(COUNTERS)]
        losses = [
            key
            for key in table.keys(Quantity.LOSS)[:_MOST_LOSSES]
            if key != self.main_key
            and is_training_loss(key)
            and any(c.is_in(table.columns[key].rows[:1])[0] for c in counters)
        ]
        keys = dict.fromkeys([self.main_key, *losses]) if self.main_key else {}
        self._columns = [table.columns[key] for key in keys]
        self._steps = timeline.steps()

    def point_before(self, row: int) -> int:
        """-1 where there is none."""
        found = (int(c.rows[i - 1]) for c in self._columns if (i := c.index(row)))
        return max(found, default=-1)

    def point_from(self, row: int) -> int:
        found = (int(c.rows[i]) for c in self._columns if (i := c.index(row)) < len(c))
        return min(found, default=len(self._table))

    def count(self, start: int, stop: int) -> int:
        return max(column.index(stop) - column.index(start) for column in self._columns)

    def falls(self, start: int, stop: int) -> set[int]:
        """The restarts, and the falls of the epoch that the step axis does not show."""
        restarts = self._timeline.restarts
        rows = {r.row for r in restarts[bisect_left(restarts, start, key=lambda r: r.row) :]}
        main, counting = self._columns[0], self._counting
        points = main.rows[max(main.index(start) - 1, 0) : main.index(stop)]
        if counting.mode is not Mode.RECORDS and RANK not in self._table.columns:
            rows.update(self._first_points_again(points))
        if counting.epoch:
            rows.update(self._falls_at_new_losses(start, stop))
            is_shown = counting.mode is Mode.EPOCHS or (
                counting.mode is Mode.STEPS_IN_EPOCHS and counting.lead_is_counted
            )
            if not is_shown and self._table.columns[counting.epoch].turns()[1]:
                rows.update(self._epoch_falls(points[:-1], points[1:]))
        return rows

    def _falls_at_new_losses(self, start: int, stop: int) -> list[int]:
        begun = min(column.rows.item(0) for column in self._epoch_columns())
        firsts = (row for c in self._columns if start <= (row := c.rows.item(0)) < stop)
        pairs = [(b, row) for row in firsts if begun <= (b := max(self.point_before(row), 0)) < row]
        return self._epoch_falls(*np.array(pairs, np.int32).T) if pairs else []

    def _epoch_falls(self, befores: Indices, rows: Indices) -> list[int]:
        old, new = self._epochs(befores), self._epochs(rows)
        # A rank may lag by one epoch.
        has_fallen = new < old - np.where(new % 1 == 0, 1, 0)
        if self._counting.step and self._counting.step != BAR and self._counting.mode is Mode.STEPS:
            # Some methods go through a few epochs at each of their steps.
            step = self._table.columns[self._counting.step]
            is_counted = (
                befores - step.rows[np.maximum(step.rows.searchsorted(befores, "right") - 1, 0)]
                < _RECENT
            )
            has_fallen &= ~((step.latest(rows) >= step.latest(befores)) & is_counted)
        return [int(row) for row in rows[has_fallen]]

    def _first_points_again(self, points: Indices) -> list[int]:
        """A launch that logged once, and another that begins where it did."""
        counting, steps = self._counting, self._steps[points]
        if counting.step == BAR or not (counting.lead_is_counted or counting.mode is Mode.EPOCHS):
            return []
        at = raised((steps[1:] == steps[:-1]) & (steps[1:] <= counting.first))
        if not len(at):
            return []
        befores, rows = points[at], points[at + 1]
        if counting.first > 1:  # a resume may log that step again, but not after the end
            ends = [note.row for kind in ENDS for note in self._table.notes_of(kind)]
            after, before = (np.searchsorted(sorted(ends), r, "right") for r in (rows, befores))
            return [int(row) for row in rows[after > before]]
        lines, timing = self._table.lines.view(), self._timeline.layout.timing
        is_apart = (lines[rows] - lines[befores] >= _LINES_BETWEEN_LAUNCHES) & (
            counting.mode is Mode.EPOCHS
        )
        if timing and timing.kind is ClockKind.STAMP:
            clock = self._table.columns[timing.key]
            is_apart |= (
                clock.latest(rows) - clock.latest(befores)
            ) * timing.scale > _SECONDS_BETWEEN_LAUNCHES
            is_apart &= lines[rows] - lines[befores] > 1
        return [int(row) for row in rows[is_apart]]

    def _epoch_columns(self) -> list[RawColumn]:
        """An earlier launch may spell its epoch otherwise."""
        keys = dict.fromkeys((self._counting.epoch, *self._table.training_keys(Quantity.EPOCH)))
        return [self._table.columns[key] for key in keys if key]

    def _epochs(self, rows: Indices) -> Floats:
        epochs = np.full(len(rows), np.nan)
        for column in self._epoch_columns():
            epochs = np.where(np.isnan(epochs), column.latest(rows), epochs)
        return epochs

    def turn(
        self, start: int, row: int, changed: Sequence[Marker], renewed: Sequence[Marker]
    ) -> Turn:
        """At `row`, in a stage that began at `start`."""
        counting, columns = self._counting, self._table.columns
        counter, before = columns.get(counting.counter or ""), self.point_before(row)
        recent = (
            counter.rows[
                counter.index(max(start, self._timeline.first_progress_row or 0)) : counter.index(
                    row
                )
            ]
            if counter
            else np.empty(0, np.int32)
        )
        is_on_axis = counter and len(recent) and counter.is_in(np.array([row], np.int32))[0]
        if (
            counting.mode is Mode.STEPS
            and counting.epoch
            and self._steps[row] >= self._steps[before]
        ):
            is_on_axis = (
                is_on_axis
                and not differences(self._epochs(np.array([before, row], np.int32)))[0] < 0
            )
        if is_on_axis and counting.mode is not Mode.RECORDS:
            rows = np.array([recent[0], recent[-1], row], np.int32)
            values, key = self._steps[rows], counting.step or counting.epoch
            stride = usual_rise(self._steps[recent[-_RECENT:]])
            stride *= _SKIPPED_BY_A_BAR if counting.step == BAR else 1
        else:
            rows = np.array([self.point_from(start), before, row], np.int32)
            values, key, stride = self._epochs(rows), counting.epoch, 1.0
        totals = columns.get(total_key(key or ""))
        old, new = totals.latest(rows[1:]).tolist() if totals else (math.nan, math.nan)
        said = {note.kind for note in self._table.notes_between(before + 1, row + 1)}
        first, last, now = values.tolist()
        total = new if now < last else old
        goes = goes_on(self._columns[0], row)
        return Turn(
            first, last, now, stride, abs(old - new) > 0, total, goes, said, changed, renewed
        )
