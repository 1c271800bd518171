"""A chart in its box, with the legend, the cursor's values and the settings in the border."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from runwatch.core import formatting
from runwatch.core.axes import Axis
from runwatch.core.snapshot import RunSnapshot
from runwatch.plot import scales
from runwatch.plot.viewport import MOST_SMOOTHING, Viewport, extent
from runwatch.tui.chart.figure import Figure, figure
from runwatch.tui.chart.style import StyledTrace
from runwatch.tui.drawing.box import ENDS, SIDES, aside, box
from runwatch.tui.drawing.line import TONE_INKS, Ink, Line, Span, cells, joined, width_of
from runwatch.tui.drawing.names import short_name
from runwatch.tui.views import metrics
from runwatch.wording import events, figures
from runwatch.wording.metrics import latest

_SMOOTHINGS = (
    "lightly smoothed",
    *(f"smoothed {level} of {MOST_SMOOTHING}" for level in range(2, MOST_SMOOTHING + 1)),
)


@dataclass(frozen=True)
class Chart:
    lines: list[Line]
    figure: Figure | None

    def x_at(self, column: int) -> float:
        assert self.figure is not None
        return self.figure.x_at(column - SIDES // 2)


def inside(size: tuple[int, int]) -> tuple[int, int]:
    return size[0] - SIDES, size[1] - ENDS


def metric_chart(
    run: RunSnapshot,
    name: str,
    viewport: Viewport,
    size: tuple[int, int],
    ascii_only: bool,
    is_small: bool = False,
) -> Chart:
    traces = metrics.traces(run, name)
    viewport = viewport.suited_to(traces)
    if is_small:
        viewport = replace(viewport, is_log=False)
    back_to_front = sorted(traces, key=lambda trace: bool(trace.symbol))
    drawn = figure(back_to_front, viewport, inside(size), run.last_stage_events, ascii_only)
    legend = _legend(run, traces, viewport, size[0] - SIDES)
    if is_small:
        lines = box(drawn.lines if drawn else [], size, (legend, []), (off_chart(drawn), []))
        return Chart(lines, drawn)
    reading = _reading(run, traces[0], viewport)
    return framed(drawn, traces, viewport, run.progress.unit_name, size, [legend], reading)


def picked_chart(
    run: RunSnapshot,
    name: str,
    picked: Sequence[str],
    viewport: Viewport,
    size: tuple[int, int],
    ascii_only: bool,
) -> Chart:
    """The picked metrics, with the chosen one in front."""
    traces = metrics.traces(run, name, picked)
    viewport = viewport.suited_to(traces)
    width, height = inside(size)
    legend = _lettered_legend(run, sorted(traces, key=lambda trace: trace.symbol), viewport, width)
    room = width, height - len(legend[1:])
    drawn = figure(traces[::-1], viewport, room, run.last_stage_events, ascii_only, True)
    reading = _reading(run, traces[0], viewport)
    return framed(drawn, traces, viewport, run.progress.unit_name, size, legend, reading)


def framed(
    drawn: Figure | None,
    traces: Sequence[StyledTrace],
    viewport: Viewport,
    unit: str,
    size: tuple[int, int],
    legend: Sequence[Line],
    reading: Line,
) -> Chart:
    """The legend's first line stands in the border, and any others below it."""
    settings = [f"by {unit if viewport.axis is Axis.STEP else viewport.axis.value}"]
    if drawn and drawn.is_stretched:  # last, so that it is never left out
        settings.append(f"own scales, {traces[0].symbol} on the axis")
    if viewport.span:
        first, last = extent(traces, viewport.axis)
        settings.insert(0, f"zoom {figures.compact((last - first) / viewport.span)}×")
    if drawn and drawn.is_log:
        settings.insert(0, "log scale")
    if viewport.smoothing and any(trace.is_smoothed and len(trace.series) > 1 for trace in traces):
        settings.insert(0, _SMOOTHINGS[viewport.smoothing - 1])
    left = reading or off_chart(drawn)
    while len(settings) > 1 and width_of(left) + len(" · ".join(settings)) > size[0] - 7:
        del settings[0]
    bottom = left, aside(" · ".join(settings))
    body = [*legend[1:], *(drawn.lines if drawn else [])]
    return Chart(box(body, size, (legend[0], []), bottom), drawn)


def off_chart(drawn: Figure | None) -> Line:
    beyond = drawn.off_chart if drawn else ()
    return aside(" ".join(f"{arrow} to {formatting.value(value)}" for arrow, value in beyond))


def place_on_axis(x: float, axis: Axis, unit: str) -> str:
    if axis is Axis.TIME:
        return f"{scales.elapsed(x)} in"
    name = {Axis.STEP: unit, Axis.EPOCH: "epoch", Axis.TOKENS: "token"}[axis]
    return f"{name} {x:,.12g}" if axis is not Axis.EPOCH else f"{name} {x:,.6g}"


def exactly(value: float) -> str:
    """All the digits that a trainer's single precision has."""
    return "NaN" if math.isnan(value) else f"{value:.8g}"


def _legend(
    run: RunSnapshot, traces: Sequence[StyledTrace], viewport: Viewport, width: int
) -> Line:
    values = [_value(run, trace, viewport) for trace in traces]
    swatches = [f"{trace.symbol or '━'} " if len(traces) > 1 else "" for trace in traces]
    names = [trace.series.name for trace in traces]
    room = width - sum(len(text) for text in (*values, *swatches)) - 3 * len(traces) + 2
    parts = []
    for trace, name, swatch, value in zip(traces, names, swatches, values, strict=True):
        # A short name leaves its room to the other.
        own = max(room // len(names), room - (sum(map(cells, names)) - cells(name)), 8)
        label = swatch + short_name(name, own)
        parts.append([Span(label, trace.ink), Span(f" {value}", Ink.STRONG)])
    legend = joined(parts, "  ")
    if run.score and run.score.key == traces[0].series.name:
        parts[0] += aside(f" (best {formatting.value(run.score.best)})")
        with_best = joined(parts, "  ")
        return with_best if width_of(with_best) <= width else legend
    return legend


def _lettered_legend(
    run: RunSnapshot, traces: Sequence[StyledTrace], viewport: Viewport, width: int
) -> list[Line]:
    """In as many lines as the whole names take."""
    lines: list[Line] = [[]]
    for trace in traces:
        value = _value(run, trace, viewport)
        name = short_name(trace.series.name, width - len(value) - 3)
        part = [Span(f"{trace.symbol} {name}", trace.ink), Span(f" {value}", Ink.STRONG)]
        if lines[-1] and width_of(lines[-1]) + 2 + width_of(part) > width:
            lines.append([])
        lines[-1] = joined([lines[-1], part], "  ")
    return lines


def _value(run: RunSnapshot, trace: StyledTrace, viewport: Viewport) -> str:
    """The latest, or that under the cursor. One from a point elsewhere is marked as near."""
    if viewport.cursor is None:
        return latest(run, trace.series)
    index = trace.nearest(viewport.cursor, viewport.axis)
    value = float(trace.series.values[index])
    if trace.x_at(index, viewport.axis) == viewport.cursor:
        return exactly(value)
    return f"~{formatting.value(value)}"


def _reading(run: RunSnapshot, trace: StyledTrace, viewport: Viewport) -> Line:
    if viewport.cursor is None:
        return []
    step = trace.series.x_at(trace.nearest(viewport.cursor, viewport.axis))
    parts = [
        [Span(place_on_axis(viewport.cursor, viewport.axis, run.progress.unit_name), Ink.ACCENT)]
    ]
    if viewport.axis is not Axis.STEP:
        parts.append(aside(place_on_axis(step, Axis.STEP, run.progress.unit_name)))
    for event in events.worst_first(run.last_stage_events):
        if event.step == step:
            parts.append([Span(events.label(event), TONE_INKS[events.TONES[event.severity]])])
    return joined(parts)
