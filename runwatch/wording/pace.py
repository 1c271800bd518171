"""The measured pace as a metric, in the unit in which the Throughput pane gives it."""

from runwatch.core.series import Series, SeriesBuilder
from runwatch.core.snapshot import EventKind, RunSnapshot
from runwatch.insight.pace.curve import steadied
from runwatch.wording import figures


def name(run: RunSnapshot) -> str:
    """Marked as inferred, since the pace is worked out from the clock rather than logged."""
    return f"~{_unit(run).name}"


def series(run: RunSnapshot) -> Series | None:
    rates = run.throughput.rates
    if not rates:
        return None
    dips = (event.step for event in run.last_stage_events if event.kind is EventKind.DIP)
    rows, per_second = steadied(rates, [step for step in dips if step is not None])
    builder = SeriesBuilder()
    builder.extend(rows, _unit(run).of(per_second))
    return builder.series(name(run), rates.axes)


def figure(run: RunSnapshot) -> str | None:
    """The pane's own, so that the screen has one pace."""
    per_second = figures.pace(run)
    return figures.compact(_unit(run).of(per_second)) if per_second else None


def _unit(run: RunSnapshot) -> figures.PaceUnit:
    return figures.pace_unit(figures.usual_pace(run) or 1, run.progress.unit_name)
