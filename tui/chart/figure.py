"""A whole chart: curves, axes, incidents and the cursor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from runwatch.core.axes import Axis
from runwatch.core.snapshot import Event, EventKind
from runwatch.plot import scales
from runwatch.plot.framing import off_chart, x_scale
from runwatch.plot.plotter import DOTS_ACROSS, DOTS_DOWN
from runwatch.plot.reduction import Columns, height_at_cursor, heights_in_view, reduced
from runwatch.plot.scales import Scale
from runwatch.plot.stretching import Stretch, stretches
from runwatch.plot.viewport import Viewport
from runwatch.tui.chart.canvas import Canvas
from runwatch.tui.chart.style import StyledTrace
from runwatch.tui.drawing.line import TONE_INKS, Ink, Line, Span
from runwatch.wording import events

_AXIS_ROWS = 2
_LEAST_LABEL_WIDTH = 4
_SMALLEST_PLOT = 8, 2
_CELLS_PER_X_TICK, _ROWS_PER_LOG_TICK = 7, 2
_MOST_X_TICKS = 12
_MOST_DECADES = 305  # of the 308 that a double has
# Limits move in steps of about this part of the range.
_Y_GRAINS = 40
# A trace with points further apart than this, in dots, has its symbol on each of them.
_SPARSE_SPACING = 14
_SYMBOLS_PER_CURVE = 3


@dataclass(frozen=True)
class Figure:
    lines: list[Line]
    x: Scale
    plot_columns: range
    is_log: bool
    off_chart: Sequence[tuple[str, float]]  # an arrow, and the extreme value that lies that way
    is_stretched: bool = False  # each curve has a scale of its own, and the axis is the last one's

    def x_at(self, column: int) -> float:
        share = (column - self.plot_columns.start + 0.5) / len(self.plot_columns)
        return self.x.low + share * (self.x.high - self.x.low)


def figure(
    traces: Sequence[StyledTrace],
    viewport: Viewport,
    size: tuple[int, int],
    incidents: Sequence[Event] = (),
    ascii_only: bool = False,
    may_stretch: bool = False,
) -> Figure | None:
    """None if there is no room. Later traces are drawn over earlier ones.

    Traces of different things `may_stretch`, where one axis would flatten some of them.
    """
    if viewport.is_log and not any((trace.series.max or 0) > 0 for trace in traces):
        viewport = replace(viewport, is_log=False)
    rows, label_width = size[1] - _AXIS_ROWS, _LEAST_LABEL_WIDTH
    while True:  # the labels' width depends on the curves, whose width depends on the labels'
        width = size[0] - label_width - 1
        if width < _SMALLEST_PLOT[0] or rows < _SMALLEST_PLOT[1]:
            return None
        x = x_scale(traces, viewport, min(max(2, width // _CELLS_PER_X_TICK), _MOST_X_TICKS))
        curves = [reduced(trace, viewport, x, width * DOTS_ACROSS) for trace in traces]
        is_free = may_stretch and not viewport.is_log
        if own := stretches(curves, viewport.opening_share) if is_free else []:
            curves = [stretch.curve(curve) for stretch, curve in zip(own, curves, strict=True)]
        y = _y_scale(curves, viewport, traces[0].is_from_zero and not own, rows)
        needed = max((len(label) for _, label in y.ticks), default=0)
        if needed <= label_width:
            break
        label_width = needed
    canvas = Canvas(width, rows, y, ascii_only)
    _draw_curves(canvas, traces, curves, viewport.smoothing > 0)
    marks = _draw_cursor(canvas, traces, own, viewport, x, width)
    marks |= _draw_incidents(canvas, traces[0], viewport, incidents, x, width)
    labels = {canvas.row_of(height): label for height, label in y.ticks}
    lines = [
        [
            Span(labels.get(row, "").rjust(label_width), traces[-1].ink if own else Ink.QUIET),
            Span("┤" if row in labels else "│", Ink.FAINT),
            *line,
        ]
        for row, line in enumerate(canvas.lines())
    ]
    lines += _x_axis(x, marks, label_width, width)
    beyond = off_chart(curves[-1:] if own else curves, y, viewport.is_log)
    return Figure(lines, x, range(label_width + 1, size[0]), viewport.is_log, beyond, bool(own))


def _y_scale(curves: Sequence[Columns], viewport: Viewport, is_from_zero: bool, rows: int) -> Scale:
    heights = heights_in_view(curves, viewport.opening_share)
    if heights is None:
        return Scale(0, 1)
    if viewport.is_log:
        low, high = scales.limits(*heights, _Y_GRAINS)
        low, high = max(low, -_MOST_DECADES), min(high, _MOST_DECADES)
        return Scale(low, high, scales.log_ticks(low, high, max(2, rows // _ROWS_PER_LOG_TICK)))
    low, high = heights
    if is_from_zero and low >= 0:
        low = 0.0
    return scales.row_scale(low, high, rows, overhang=(DOTS_DOWN - 1) / 2 / DOTS_DOWN)


def _draw_curves(
    canvas: Canvas, traces: Sequence[StyledTrace], curves: Sequence[Columns], is_smoothed: bool
) -> None:
    pairs = [pair for pair in zip(traces, curves, strict=True) if pair[0].ink is not Ink.FAINT]
    behind = [
        canvas.line(curve.smooth)
        for trace, curve in zip(traces, curves, strict=True)
        if trace.ink is Ink.FAINT
    ]
    behind += [
        canvas.line(curve.raw, (curve.low, curve.high))
        for trace, curve in pairs
        if trace.band or (is_smoothed and trace.is_smoothed and trace.shows_range)
    ]
    # The dim blue would tie the ranges of several runs to one of them.
    is_overlay = any(trace.symbol.isalpha() for trace in traces)
    canvas.backdrop(Ink.FAINT if is_overlay else Ink.RANGE, behind)
    for trace, curve in pairs:
        is_thin = trace.band or (is_smoothed and trace.is_smoothed)
        spread = None if is_thin else (curve.low, curve.high)
        canvas.curve(trace.ink, canvas.line(curve.smooth, spread))
    for number, (trace, curve) in enumerate(pairs):
        for column in _symbol_columns(trace, curve, (number + 1) / len(pairs)):
            canvas.symbol(column, float(curve.smooth[column]), trace.symbol or "•", trace.ink)


def _symbol_columns(trace: StyledTrace, curve: Columns, stagger: float) -> list[int]:
    points = np.flatnonzero(curve.has_point).tolist()
    if len(points) <= 1 or not trace.symbol:
        return points if len(points) == 1 else []
    if not trace.symbol.isalpha() and len(points) * _SPARSE_SPACING <= len(curve.has_point):
        return points
    shares = ((part + stagger) / _SYMBOLS_PER_CURVE for part in range(_SYMBOLS_PER_CURVE))
    return [points[round(share * (len(points) - 1))] for share in shares]


def _draw_cursor(
    canvas: Canvas,
    traces: Sequence[StyledTrace],
    own: Sequence[Stretch],
    viewport: Viewport,
    x: Scale,
    width: int,
) -> dict[int, Span]:
    """Rule it, and return what stands on the axis below."""
    if viewport.cursor is None or (cursor := _column(viewport.cursor, x, width)) is None:
        return {}
    canvas.rule(cursor, "│", Ink.ACCENT)
    for index, trace in enumerate(traces):
        if trace.ink is not Ink.FAINT and (at := height_at_cursor(trace, viewport)) is not None:
            canvas.point_out(cursor, own[index].height(at) if own else at, trace.ink)
    return {cursor: Span("┴", Ink.ACCENT)}


def _draw_incidents(
    canvas: Canvas,
    trace: StyledTrace,
    viewport: Viewport,
    incidents: Sequence[Event],
    x: Scale,
    width: int,
) -> dict[int, Span]:
    """Rule each serious one, and return what stands on the axis below."""
    marks: dict[int, Span] = {}
    for event in sorted(incidents, key=lambda event: event.severity.rank):
        if event.step is None or not events.is_momentary(event):
            continue
        place = trace.converted(event.step, Axis.STEP, viewport.axis)
        if viewport.span is None:
            place = min(max(place, x.low), x.high)
        if (column := _column(place, x, width)) is not None:
            marks[column] = Span(events.mark(event), TONE_INKS[events.TONES[event.severity]])
            if event.severity.rank or event.kind is EventKind.RESTART:
                canvas.rule(column, "┊", Ink.FAINT)
    return marks


def _column(place: float, x: Scale, width: int) -> int | None:
    dot = round(min(max(x.share(place), -1), 2) * (width * DOTS_ACROSS - 1))
    return dot // DOTS_ACROSS if 0 <= dot < width * DOTS_ACROSS else None


def _x_axis(x: Scale, marks: dict[int, Span], indent: int, width: int) -> list[Line]:
    rule = [Span("─", Ink.FAINT)] * width
    labels = ""
    for place, label in x.ticks:
        if (column := _column(place, x, width)) is not None:
            start = min(indent + 1 + column - len(label) // 2, indent + 1 + width - len(label))
            if start > len(labels):
                labels = labels.ljust(start) + label
                rule[column] = Span("┬", Ink.FAINT)
    for column, mark in marks.items():
        rule[column] = mark
    runs = groupby([Span(" " * indent + "└", Ink.FAINT), *rule], key=lambda span: span.ink)
    line = [Span("".join(span.text for span in spans), ink) for ink, spans in runs]
    return [line, [Span(labels, Ink.QUIET)]]
