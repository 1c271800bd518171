"""A table's records as series along the axes that one layout gives them."""

import math
from bisect import bisect_left
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import (
    Column,
    Flags,
    Floats,
    Indices,
    counting,
    differences,
    has_all,
    has_any,
    picked,
    raised,
)
from runwatch.core.axes import Axes, Axis, Place, place_of
from runwatch.core.history import Restart
from runwatch.core.names.made_up_keys import BAR, BAR_ELAPSED, is_bookkeeping
from runwatch.core.names.patterns import meaning_of
from runwatch.core.notes import SIGNS, Note
from runwatch.core.series import Series, SeriesBuilder
from runwatch.run.decide.clock import ClockKind
from runwatch.run.decide.counter import Mode
from runwatch.run.decide.interruptions import Interruptions
from runwatch.run.decide.layout import Layout
from runwatch.run.series.positions import Placement, Placer
from runwatch.run.series.stopwatch import Stopwatch
from runwatch.run.store.column import filled
from runwatch.run.store.table import Table

# Rows are placed this many at a time, which bounds the memory of a cold read.
_SLICE_ROWS = 2**15


class _Points(NamedTuple):
    """The records that become points of a series."""

    rows: Indices
    chosen: Flags | None  # among those that were offered; None for all
    first_position: float


class Timeline:
    """`revision` changes whenever more than the last point of a series was taken back."""

    def __init__(self, table: Table, layout: Layout, revision: int) -> None:
        self.layout = layout
        self.revision = revision
        self._table_revision = table.revision
        self._notes: list[Note] = []
        self._notes_read = 0
        self.restarts: list[Restart] = []
        self.breaks: list[int] = []
        self.position: float | None = None
        self.first_progress_row: int | None = None
        self.last_progress_row = -1  # the last row at which the position changed
        self.first_dropped_row: int | None = None  # of the records whose counter is noise
        self.dropped_count = 0
        self.clock: SeriesBuilder | None = None
        self._table = table
        self._placer = Placer(table, layout.counting)
        self._builders: dict[str, SeriesBuilder] = {}
        self._interruptions = Interruptions(table)
        self._steps = self._axis_like(layout.counting.step)
        self._axes = {Axis.STEP: self._steps}
        if layout.counting.epoch or layout.counting.mode is Mode.STEPS_IN_EPOCHS:
            self._axes[Axis.EPOCH] = self._axis_like(layout.counting.epoch)
        if layout.tokens:
            self._axes[Axis.TOKENS] = self._axis_like(layout.tokens)
        if layout.timing:
            self._axes[Axis.TIME] = self._axis_like(layout.timing.key)
            self._stopwatch = Stopwatch(layout.timing)
            self.clock = SeriesBuilder(table.columns[layout.timing.key])

    def __len__(self) -> int:
        return len(self._steps)

    def fits(self, layout: Layout) -> bool:
        return layout == self.layout and self._table_revision == self._table.revision

    def advance(self, layout: Layout, is_quiet: bool) -> None:
        """Places the table's new rows, by a layout that fits."""
        self.layout = layout
        while (start := len(self)) < len(self._table):
            stop = min(start + _SLICE_ROWS, len(self._table))
            stop = self._placer.reach(start, stop, stop < len(self._table), is_quiet)
            if stop <= start:
                break
            self._add(self._placer.place(start, stop))

    def notes(self) -> list[Note]:
        """Those that come before a row that is placed, or just after the last. None is a sign."""
        table, steps = self._table, self._steps.view()
        began = math.inf if self.first_progress_row is None else self.first_progress_row
        for note, stretch in table.notes[self._notes_read :]:
            row, _, kind, text = note
            if row > len(steps):
                break
            self._notes_read += 1
            if kind not in SIGNS:
                step = steps.item(row - 1) if began < row else None
                self._notes.append(Note(kind, text, table.place(note, stretch), row, step))
        return self._notes

    def steps(self) -> Floats:
        return self._steps.view()

    def axes(self) -> Axes:
        columns = {axis: column.view() for axis, column in self._axes.items()}
        return Axes(columns, self._table.lines.view(), self._table.stretches)

    def place(self, row: int) -> Place:
        return place_of(row, self._table.lines.view().item(row), self._table.stretches)

    def series(self, axes: Axes) -> dict[str, Series]:
        columns, builders = self._table.columns, self._builders.items()
        return {key: each.series(key, axes, columns[key].unit) for key, each in builders if each}

    def _axis_like(self, key: str | None) -> Column:
        return Column(self._table.columns[key].value_store() if key else None)

    def _add(self, placed: Placement) -> None:
        start, size = placed.start, len(placed.positions)
        self._steps.extend(placed.positions)
        if len(dropped := raised(placed.is_dropped)):
            self.first_dropped_row = self.first_dropped_row or start + int(dropped[0])
            self.dropped_count += len(dropped)
        self._extend_counts(placed)
        timed_rows, seconds = self._extend_time(placed)
        restarts = self._note_progress(placed)
        for number, (first, stop) in enumerate(pairwise([0, *restarts, size])):
            if number:
                self._restart(start + first, restarts[first])
            self._extend_series(start + first, start + stop, placed)
            span = slice(*(bisect_left(timed_rows.data, start + each) for each in (first, stop)))
            self._extend_clock(timed_rows[span], seconds[span])

    def _extend_counts(self, placed: Placement) -> None:
        how = self.layout.counting
        for axis, key in ((Axis.EPOCH, how.epoch), (Axis.TOKENS, self.layout.tokens)):
            if axis is Axis.EPOCH and how.mode is Mode.STEPS_IN_EPOCHS:
                self._axes[axis].extend(placed.positions / how.epoch_length)
            elif key:
                column = self._table.columns[key]
                values = column.dense(placed.start, placed.start + len(placed.positions))
                self._extend_axis(axis, values, column.first_count)

    def _extend_axis(self, axis: Axis, values: Floats, first: float) -> None:
        known = self._axes[axis].view()
        before = float(known[-1]) if len(known) else first
        self._axes[axis].extend(filled(values, before))

    def _extend_time(self, placed: Placement) -> tuple[Indices, Floats]:
        timing, start, size = self.layout.timing, placed.start, len(placed.positions)
        if timing is None:
            return counting(0, 0), np.empty(0)
        column = self._table.columns[timing.key]
        values = column.dense(start, start + size)
        indices = raised((placed.is_progress | timing.is_apart) & ~np.isnan(values))
        rows, seconds = (indices + start).astype(np.int32), values[indices]
        times = np.full(size, np.nan)
        if len(indices):
            seconds, fell = self._stopwatch.read(seconds, placed.positions[indices])
            times[indices] = seconds
            is_new_round = self.layout.counting.mode is Mode.STEPS_IN_EPOCHS
            if timing.kind is not ClockKind.ELAPSED or not is_new_round:
                self.breaks += rows[fell].tolist()
        first = column.first_count * timing.scale if timing.is_running else 0.0
        self._extend_axis(Axis.TIME, times, min(first, float(seconds[0])) if len(rows) else first)
        return rows, seconds

    def _note_progress(self, placed: Placement) -> dict[int, float]:
        """Gives the indices at which the run restarted, each with the position it had reached."""
        indices = raised(placed.is_progress)
        restarts = dict(placed.restarts)
        if not len(indices):
            return restarts
        positions = placed.positions[indices]
        before = np.concatenate(
            ([math.nan if self.position is None else self.position], positions[:-1])
        )
        has_moved = positions != before
        moved, before = indices[has_moved], before[has_moved]
        self.position = float(positions[-1])
        if self.first_progress_row is None:
            self.first_progress_row = placed.start + int(indices[0])
        if len(moved):
            self.last_progress_row = placed.start + int(moved[-1])
        for row, is_resume in self._interruptions.up_to(self.last_progress_row):
            after = int(moved.searchsorted(row - placed.start))
            if not math.isnan(before[after]):
                self.breaks.append(placed.start + int(moved[after]))
                if is_resume:  # from its very last step, so that nothing falls
                    restarts.setdefault(int(moved[after]), float(before[after]))
        return dict(sorted(restarts.items()))

    def _restart(self, row: int, reached: float) -> None:
        steps = self._steps.view()
        step, downtime = float(steps[row]), self._outage_before(row)
        for builder in (*self._builders.values(), self.clock):
            if builder is not None:
                self._cut(builder, step)
        lead = self._builders.get(self.layout.counting.lead or "") or self.clock
        kept = float(steps[lead.rows[-1]]) if lead else step
        # The checkpoint lies between the last point that is kept and the first new one.
        resumed = kept if step - kept <= reached - step + 1 else step
        self.restarts.append(
            Restart(row, step, reached, max(reached - resumed, 0), downtime, self.place(row))
        )
        self.breaks.append(row)
        self.revision += 1

    def _outage_before(self, row: int) -> float | None:
        if not (self.layout.timing and self.clock and row):
            return None
        times = self._axes[Axis.TIME].view()
        if self.layout.timing.is_absolute:
            return float(times[row] - times[row - 1])
        # The records' clock stands still between launches, but other lines may be stamped.
        last = int(self.clock.rows[-1])
        old, new = self._table.stamp_before(last), self._table.stamp_before(row)
        if not (old and new and new.seconds > old.seconds):
            return None
        return max(new.seconds - old.seconds - float(times[last] - times[old.row]), 0.0)

    def _cut(self, builder: SeriesBuilder, position: float) -> None:
        """Takes back the points at and beyond a position."""
        rows, steps = builder.rows, self._steps.view()
        if len(rows) and steps.item(rows.item(-1)) >= position:
            length = bisect_left(rows.data, position, key=steps.item)
            self.revision += length < len(rows) - 1
            builder.truncate(length)

    def _extend_series(self, start: int, stop: int, placed: Placement) -> None:
        layout, columns, builders = self.layout, self._table.columns, self._builders
        ruled, has_bar = (layout.counting.lead, layout.memory), BAR_ELAPSED in columns
        is_dropped = placed.is_dropped if has_any(placed.is_dropped) else None
        # Keys that are logged together have the same rows, and so the same points.
        shared: dict[bytes, _Points | None] = {}
        for key, column in columns.items():
            if not _is_series(key) or column.rows.item(-1) < start:
                continue
            rows, values = column.between(start, stop)
            if key in ruled or layout.closing_row or (has_bar and self._is_shown_by_bar(key)):
                rows, values = self._by_own_rule(key, rows, values, placed)
            if (name := rows.tobytes()) not in shared:
                dropped = None if is_dropped is None else is_dropped.take(rows - placed.start)
                shared[name] = self._points(rows, dropped)
            if points := shared[name]:
                if (builder := builders.get(key)) is None:
                    builder = builders[key] = SeriesBuilder(column, 0, column)
                self._append(builder, points, values)

    def _is_shown_by_bar(self, key: str) -> bool:
        return BAR_ELAPSED in self._table.columns and bool(meaning_of(key).evaluation)

    def _by_own_rule(
        self, key: str, rows: Indices, values: Floats, placed: Placement
    ) -> tuple[Indices, Floats]:
        at = rows - placed.start
        is_dropped = placed.is_dropped.take(at)
        if key == self.layout.counting.lead:
            is_dropped |= placed.lead_is_dropped.take(at)
        closed_at = self.layout.closing_row
        if closed_at and key != self.layout.memory and self._table.columns[key].rows[0] < closed_at:
            is_dropped |= rows >= closed_at
        if has_any(is_dropped):
            rows, values, at = rows[~is_dropped], values[~is_dropped], at[~is_dropped]
        builder = self._builders.get(key) or SeriesBuilder()
        if len(rows) and key == self.layout.memory:
            return rows, self._highest_at_each_step(builder, placed.positions.take(at), values)
        if len(rows) and self._is_shown_by_bar(key):
            # A bar goes on showing the last evaluation until the next one.
            before = np.append(builder.values[-1:] if builder else np.nan, values[:-1])
            is_new = (values != before) | ~self._table.columns[BAR_ELAPSED].is_in(rows)
            return rows[is_new], values[is_new]
        return rows, values

    def _highest_at_each_step(
        self, builder: SeriesBuilder, positions: Floats, values: Floats
    ) -> Floats:
        """Of the ranks' memory figures, the one that matters."""
        known = builder.rows
        last = float(self._steps.view()[known[-1]]) if len(known) else math.nan
        if last == positions[0]:
            values = np.concatenate(([np.fmax(values[0], builder.values[-1])], values[1:]))
        is_first = np.concatenate(([True], positions[1:] != positions[:-1]))
        if has_all(is_first):
            return values
        highest: Floats = np.fmax.reduceat(values, raised(is_first))[is_first.cumsum() - 1]
        return highest

    def _points(self, rows: Indices, is_dropped: Flags | None = None) -> _Points | None:
        """A point replaces those before it that lie at or beyond its position."""
        if is_dropped is None and len(rows) < 2:
            return _Points(rows, None, self._steps.view().item(rows.item())) if len(rows) else None
        positions = self._steps.view().take(rows)
        if is_dropped is None and has_all(positions[:-1] < positions[1:]):
            return _Points(rows, None, positions.item(0))
        is_kept = np.ones(len(rows), np.bool_) if is_dropped is None else ~is_dropped
        positions[~is_kept] = np.inf
        following = np.minimum.accumulate(positions[::-1])[::-1]
        is_kept[:-1] &= positions[:-1] < following[1:]
        if not (count := np.count_nonzero(is_kept)):
            return None
        chosen = None if count == len(rows) else is_kept
        return _Points(picked(rows, chosen), chosen, following.item(0))

    def _append(self, builder: SeriesBuilder, points: _Points, values: Floats) -> None:
        rows, chosen, first_position = points
        if len(builder.rows):
            self._cut(builder, first_position)
        builder.extend(rows, picked(values, chosen))

    def _extend_clock(self, rows: Indices, seconds: Floats) -> None:
        if self.clock is None or self.layout.timing is None or not len(rows):
            return
        steps, known = self._steps.view(), self.clock.rows
        # A step was reached when it was first logged.
        is_kept = differences(steps.take(rows), steps[known[-1]] if len(known) else np.nan) != 0
        if not has_all(is_kept):
            rows, seconds = rows[is_kept], seconds[is_kept]
        if self.layout.timing.kind is ClockKind.ARRIVAL and len(rows):
            # Of lines that arrive together, only the last was written just then.
            is_kept = np.append(differences(seconds) > 0, True)
            rows, seconds = rows[is_kept], seconds[is_kept]
            if len(known) and self.clock.values[-1] == seconds[0]:
                self.clock.truncate(len(known) - 1)
        if points := self._points(rows):
            self._append(self.clock, points, seconds)


@lru_cache(maxsize=8192)
def _is_series(key: str) -> bool:
    return not is_bookkeeping(key) and key not in (BAR, BAR_ELAPSED)
