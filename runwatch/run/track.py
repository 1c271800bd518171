"""Sources that follow one another, such as the attempts of a job, read as one log."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from runwatch.core.history import History
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.series import Series
from runwatch.core.snapshot import Progress, Sweep
from runwatch.insight.analyst import Analyst, Findings
from runwatch.insight.eta.progress import Counts, progress_of
from runwatch.insight.state.endings import Ending, EndingWatch
from runwatch.run.decide.falls import MisjudgedError
from runwatch.run.decide.layout import Layout, lay_out
from runwatch.run.feed import Feed
from runwatch.run.series.counts import counts_of
from runwatch.run.series.history import history_of
from runwatch.run.series.metrics import metrics_of
from runwatch.run.series.timeline import Timeline
from runwatch.run.store.table import Table
from runwatch.run.sweep_cells import sweep_of


@dataclass(frozen=True, eq=False)
class Summary:
    """What a track has told so far."""

    layout: Layout
    history: History
    counts: Counts
    progress: Progress
    metrics: Mapping[str, Series]
    sweep: Sweep | None


class Track:
    def __init__(self, name: str, options: Options) -> None:
        self.name = name
        self.table = Table()
        self.feeds: list[Feed] = []
        self._options = options
        self._timeline: Timeline | None = None
        self._summary: tuple[object, Summary] | None = None
        self._analyst = Analyst()
        self._endings = EndingWatch()

    @property
    def modified_at(self) -> float | None:
        return max(filter(None, (feed.modified_at for feed in self.feeds)), default=None)

    def open(self, source: str) -> Feed:
        self.feeds.append(Feed(source, self.table, self._options))
        return self.feeds[-1]

    @property
    def summary(self) -> Summary:
        is_quiet = all(feed.is_quiet for feed in self.feeds)
        version = self.table.version, is_quiet
        if self._summary is None or self._summary[0] != version:
            # A log can hold any number, and what overflows is dropped for not being finite.
            with np.errstate(all="ignore"):
                self._summary = version, self._summary_of(self._advance(is_quiet))
        return self._summary[1]

    def findings(self, history: History, outside: Outside) -> Findings:
        """`history` is its own, with whatever other tracks could add."""
        return self._analyst.study(history, self.summary.progress, self._options, outside)

    def ending(self, run_modified_at: float | None) -> Ending:
        summary, ours, stretches = self.summary, self.modified_at, self.table.stretches
        return self._endings.follow(
            summary.history,
            newest_source=stretches[-1].source if stretches else "",
            outlived_by_seconds=run_modified_at - ours if run_modified_at and ours else 0.0,
        )

    def _advance(self, is_quiet: bool) -> Timeline:
        layout, timeline = lay_out(self.table, self._options), self._timeline
        if timeline is not None and timeline.fits(layout):
            with suppress(MisjudgedError):
                timeline.advance(layout, is_quiet)
                return timeline
        revision = 0 if timeline is None else timeline.revision + 1
        self._timeline = Timeline(self.table, layout, revision)
        self._timeline.advance(layout, is_quiet)
        return self._timeline

    def _summary_of(self, timeline: Timeline) -> Summary:
        table, axes = self.table, timeline.axes()
        series = timeline.series(axes)
        counts = counts_of(table, timeline, axes)
        history = history_of(table, timeline, axes, series, counts.steps_per_epoch)
        return Summary(
            timeline.layout,
            history,
            counts,
            progress_of(counts, history, self._options),
            metrics_of(table, timeline, series),
            sweep_of(table, timeline.layout),
        )
