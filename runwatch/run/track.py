"""Sources that follow one another, such as the attempts of a job, read as one log."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from runwatch.core.axes import Axes
from runwatch.core.history import History
from runwatch.core.roles import Role
from runwatch.core.series import Series
from runwatch.core.settings import Settings
from runwatch.core.snapshot import Sweep
from runwatch.core.vocabulary import (
    BAR,
    BAR_ELAPSED,
    BAR_REMAINING,
    COUNTERS,
    FLAG,
    RESULTS,
    SETTINGS,
    Quantity,
    is_bookkeeping,
    meaning_of,
)
from runwatch.insight.progress import Counts
from runwatch.insight.sweep import Cell, as_sweep
from runwatch.parsers.collector import MOST_LABELLED_RECORDS
from runwatch.run.casting import adds_up
from runwatch.run.counts import counts_of
from runwatch.run.falls import MisjudgedError
from runwatch.run.feed import Feed
from runwatch.run.history import history_of, is_reinforcement
from runwatch.run.layout import Layout, lay_out
from runwatch.run.table import Table
from runwatch.run.timeline import Timeline

_FIRST_ROLES = (Role.LOSS, Role.EVAL_LOSS, Role.SCORE, Role.LR, Role.GRAD_NORM, Role.MEMORY)
_COUNTING = (
    COUNTERS | SETTINGS | {Quantity.TOKENS, Quantity.SAMPLES, Quantity.PERCENT, Quantity.ETA}
)


@dataclass(frozen=True, eq=False)
class Reading:
    """A track as it stands."""

    layout: Layout
    history: History
    counts: Counts
    metrics: Mapping[str, Series]
    sweep: Sweep | None
    last_progress_row: int


class Track:
    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self.table = Table()
        self.feeds: list[Feed] = []
        self._settings = settings
        self._timeline: Timeline | None = None
        self._reading: tuple[object, Reading] | None = None

    def open(self, source: str) -> Feed:
        self.feeds.append(Feed(source, self.table, self._settings))
        return self.feeds[-1]

    # A log can hold any number, and what overflows is dropped for not being finite.
    @np.errstate(all="ignore")
    def read(self) -> Reading:
        table, is_quiet = self.table, all(feed.is_quiet for feed in self.feeds)
        state = (
            len(table),
            len(table.remarks),
            table.revision,
            table.stated.settings,
            table.stated.gpu_mentions,
            table.stated.capacity_bytes,
            table.stretches,
            is_quiet,
        )
        if self._reading is None or self._reading[0] != state:
            self._reading = state, self._read(self._advance(is_quiet))
        return self._reading[1]

    def _advance(self, is_quiet: bool) -> Timeline:
        layout, timeline = lay_out(self.table, self._settings), self._timeline
        if (
            timeline
            and timeline.layout == layout
            and timeline.table_revision == self.table.revision
        ):
            timeline.layout = layout
            try:
                timeline.advance(is_quiet)
            except MisjudgedError:
                pass
            else:
                return timeline
        revision = 0 if timeline is None else timeline.revision + 1
        self._timeline = Timeline(self.table, layout, revision)
        self._timeline.advance(is_quiet)
        return self._timeline

    def _read(self, timeline: Timeline) -> Reading:
        axes = timeline.axes()
        series = timeline.series(axes)
        counts = counts_of(self.table, timeline, axes)
        return Reading(
            timeline.layout,
            history_of(self.table, timeline, axes, series, counts.steps_per_epoch),
            counts,
            _metrics(self.table, timeline, series),
            _sweep(self.table, timeline.layout, axes),
            timeline.last_progress_row,
        )


def _metrics(table: Table, timeline: Timeline, series: Mapping[str, Series]) -> dict[str, Series]:
    """The most telling first."""
    layout = timeline.layout
    roles = list(_FIRST_ROLES)
    if is_reinforcement(table, layout):
        roles.insert(0, Role.SCORE)
    leading = [key for role in roles if (key := layout.key(role))]
    hidden = {layout.counting.step, BAR, BAR_ELAPSED, BAR_REMAINING, "last epoch"}
    begin = timeline.first_progress_row or 0

    def is_shown(key: str) -> bool:
        column, (quantity, _, evaluation) = table.columns[key], meaning_of(key)
        is_preamble = column.rows[-1] < begin and not (quantity in RESULTS and evaluation)
        counts_batches = quantity is Quantity.STEP and evaluation
        return not (key in hidden or column.unit == "date" or is_preamble or counts_batches)

    def interest(key: str) -> int:
        column, quantity = table.columns[key], meaning_of(key).quantity
        if (
            quantity in _COUNTING
            or key == layout.key(Role.CLOCK)
            or (len(column) > 1 and not column.varies)
        ):
            return 2
        return int(quantity not in RESULTS)

    keys = dict.fromkeys([*leading, *sorted(filter(is_shown, series), key=interest)])
    return {key: series[key] for key in keys if key in series}


def _sweep(table: Table, layout: Layout, axes: Axes) -> Sweep | None:
    counter = layout.counting.step or layout.counting.epoch
    if not 1 < len(table) <= MOST_LABELLED_RECORDS or layout.framework:
        return None
    if counter and (
        adds_up(table, counter)
        or len(table) < 4
        or layout.counting.epoch_length > 1
        or _mostly_rises(table, counter)
    ):
        return None
    columns: dict[str, dict[int, Cell]] = {}
    for key, column in table.columns.items():
        if not is_bookkeeping(key) and column.unit != "date":
            cells = column.values.astype(bool) if column.unit == FLAG else column.values
            columns[key] = dict(zip(column.rows.tolist(), cells.tolist(), strict=True))
    for row, key, text in table.labels:
        if key not in table.columns or key in columns:
            columns.setdefault(key, {})[row] = text
    order = [key for key in table.key_order if key in columns]
    return as_sweep({key: columns[key] for key in order}, axes.lines.tolist())


def _mostly_rises(table: Table, key: str) -> bool:
    changes = np.diff(table.columns[key].recent())
    return bool((changes > 0).sum() > 2 * (changes < 0).sum())
