"""What can be said of a run before all of its history is read."""

from dataclasses import replace

from runwatch.core.decisions import Fall
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.result import Result
from runwatch.core.roles import Role
from runwatch.core.series import Series, SeriesBuilder
from runwatch.core.snapshot import Memory, Progress, RunSnapshot
from runwatch.core.units import Unit
from runwatch.run.run import Run
from runwatch.sources.messages import Preview


class PreviewedRun:
    """A log read without its middle."""

    def __init__(self, key: str, options: Options, source: str) -> None:
        self.run = Run(key, options)
        self._feed = self.run.open(source)
        self._head_lines = 0
        self._snapshot: RunSnapshot | None = None

    def take(self, preview: Preview) -> None:
        """Raises `UsageError` if it is no text."""
        # A head that stops among the redraws of a bar must not share its line with the tail.
        head = preview.head + b"\n" * preview.head.endswith(b"\r")
        self._head_lines += head.count(b"\n")
        self._feed.write(head + preview.tail)
        self._feed.settle()
        self._snapshot = None

    def set_options(self, options: Options) -> None:
        self.run.set_options(options)
        self._snapshot = None

    def snapshot(self, outside: Outside) -> RunSnapshot:
        if self._snapshot is None:
            self._snapshot = without_totals(self._of_the_end(self.run.snapshot(outside)))
        return replace(self._snapshot, loading=outside.loading)

    def _of_the_end(self, run: RunSnapshot) -> RunSnapshot:
        """The head's values are not the latest, and a chart would draw a line across the gap."""
        ends = (self._beyond_head(series) for series in run.metrics.values())
        metrics = {series.name: series for series in ends if len(series)}
        loss = run.series_for(Role.LOSS)
        is_training = loss is None or loss.name in metrics
        progress = run.progress if is_training and self._knows_position(run) else Progress()
        return replace(run, metrics=metrics, spare_metrics={}, progress=progress)

    def _beyond_head(self, series: Series) -> Series:
        is_kept = series.axes.lines[series.rows] > self._head_lines
        builder = SeriesBuilder()
        builder.extend(series.rows[is_kept], series.values[is_kept])
        return builder.series(series.name, series.axes, series.unit)

    def _knows_position(self, run: RunSnapshot) -> bool:
        """Not if it counts the records, or rests on why a counter fell: the gap may hide that."""
        lines = run.sources[0].record_lines
        is_recent = len(lines) > 0 and lines[-1] > self._head_lines
        is_in_doubt = any(each.fall is not Fall.STAGE for each in run.falls)
        return is_recent and not is_in_doubt and run.progress.unit is not Unit.RECORD


def without_totals(run: RunSnapshot) -> RunSnapshot:
    """A best, a peak, a sum or a count of stages would be that of the part read so far."""
    progress, memory, result = replace(run.progress, elapsed_seconds=None), Memory(), Result()
    run = replace(run, progress=progress, memory=memory, score=None, result=result)
    stages = tuple(
        replace(
            stage, progress=progress, memory=memory, score=None, result=result, metrics=run.metrics
        )
        for stage in run.stages[-1:]
    )
    return replace(run, stages=stages, stage_configs=(), job=None)
