"""One training: its table goes in, and what it has told so far comes out."""

from collections.abc import Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from runwatch.core.history import History
from runwatch.core.notes import EARLY_ENDS
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.result import Result, Score
from runwatch.core.roles import Role, RoleKey
from runwatch.core.series import Series
from runwatch.core.snapshot import Progress
from runwatch.insight.analyst import Analyst, Findings
from runwatch.insight.eta.progress import Counts, progress_of
from runwatch.insight.state.endings import Ending, EndingWatch
from runwatch.run.decide.closing import count_closing_lines, opening_lines
from runwatch.run.decide.falls import MisjudgedError
from runwatch.run.decide.layout import Layout, lay_out
from runwatch.run.decide.score import ScoreJudge
from runwatch.run.series.counts import counts_of, own_unit_of
from runwatch.run.series.history import history_of
from runwatch.run.series.metrics import metrics_of
from runwatch.run.series.result import result_of, score_of
from runwatch.run.series.timeline import Timeline
from runwatch.run.store.table import Table


@dataclass(frozen=True, eq=False)
class Summary:
    """What a stage has told so far."""

    layout: Layout
    history: History
    counts: Counts
    progress: Progress
    metrics: Mapping[str, Series]
    roles: Mapping[Role, RoleKey]
    score: Score | None
    result: Result
    closing_lines: int  # new kinds of line that follow its last step, as at the end of a job


class StageReader:
    """`opening` is what the log said before its very first step, if that was in another stage."""

    def __init__(self, table: Table, options: Options, opening: Set[str] | None = None) -> None:
        self._opening = opening
        self.table = table
        self.is_quiet = True
        self.earlier_score: RoleKey | None = None  # that the stage before it was judged by
        self._options = options
        self._timeline: Timeline | None = None
        self._version: object = None
        self._analyst = Analyst()
        self._endings = EndingWatch()
        self._scores = ScoreJudge(table)

    @property
    def timeline(self) -> Timeline:
        version = self.table.version, self.is_quiet, self.earlier_score
        if self._timeline is None or self._version != version:
            # A log can hold any number, and what overflows is dropped for not being finite.
            with np.errstate(all="ignore"):
                self._timeline, self._version = self._advanced(), version
            vars(self).pop("_summary", None)
        return self._timeline

    @property
    def summary(self) -> Summary:
        assert self.timeline is not None
        return self._summary

    @property
    def says_it_stopped_early(self) -> bool:
        said = (n for kind in EARLY_ENDS for n in self.table.notes_of(kind)[-1:])
        return any(note.row >= self.timeline.last_progress_row for note in said)

    @property
    def own_score(self) -> RoleKey | None:
        """Its score, if the log chose that and not a mere name."""
        role = self.summary.roles.get(Role.SCORE)
        return None if role == self.summary.layout.roles.get(Role.SCORE) else role

    def findings(self, history: History, progress: Progress, outside: Outside) -> Findings:
        """`history` and `progress` are its own, with whatever other tracks could add."""
        return self._analyst.study(history, progress, self._options, outside)

    def ending(self, outlived_by_seconds: float = 0.0, is_last: bool = True) -> Ending:
        stretches = self.table.stretches
        newest = (stretches[-1].source if stretches else "") if is_last else None
        return self._endings.follow(self.summary.history, newest, outlived_by_seconds)

    def result_by(
        self, role: RoleKey | None, metrics: Mapping[str, Series]
    ) -> tuple[Score | None, Result]:
        score = score_of(role, metrics)
        is_ours = score is not None and score.key in self.table.columns
        placed, result = result_of(
            self.table,
            self.timeline.layout,
            score,
            metrics[score.key] if score and is_ours else None,
        )
        return placed or score, result

    def _advanced(self) -> Timeline:
        layout, timeline = lay_out(self.table, self._options), self._timeline
        if timeline is not None and timeline.fits(layout):
            with suppress(MisjudgedError):
                timeline.advance(layout, self.is_quiet)
                return timeline
        timeline = Timeline(self.table, layout, 0 if timeline is None else timeline.revision + 1)
        timeline.advance(layout, self.is_quiet)
        return timeline

    @cached_property
    @np.errstate(all="ignore")
    def _summary(self) -> Summary:
        table, timeline = self.table, self.timeline
        layout, axes = timeline.layout, timeline.axes()
        series = timeline.series(axes)
        counts = counts_of(table, timeline, axes)
        history = history_of(table, timeline, axes, series, counts.steps_per_epoch)
        roles = dict(layout.roles)
        default, earlier = roles.get(Role.SCORE), self.earlier_score
        if earlier and default and not default.is_given:
            ours, theirs = (len(series.get(each.key, ())) for each in (default, earlier))
            default = earlier if 2 * theirs >= ours > 1 else default
        role = self._scores.judged(default)
        if role and role.key in series:
            roles[Role.SCORE] = role
        metrics = metrics_of(table, timeline, series, roles)
        score, result = self.result_by(roles.get(Role.SCORE), metrics)
        if score:
            history = replace(
                history, score=metrics[score.key], best=score, best_checkpoint=result.checkpoint
            )
        first = timeline.first_progress_row
        opening = opening_lines(table, first) if self._opening is None else self._opening
        steps = range(len(table) if first is None else first, timeline.last_progress_row + 1)
        restarts = [each.row for each in timeline.restarts]
        closing = count_closing_lines(table, steps, restarts, opening) if steps else 0
        progress = progress_of(counts, history, self._options)
        if (own_unit := own_unit_of(table, layout.counting)) is not None:
            progress = replace(progress, own_unit=own_unit)
        closing += bool(result.final)
        return Summary(layout, history, counts, progress, metrics, roles, score, result, closing)
