"""A chart at one resolution, in numbers that either format can draw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from runwatch.core import formatting
from runwatch.core.arrays import Floats
from runwatch.core.snapshot import Event
from runwatch.plot import scales
from runwatch.plot.framing import off_chart, x_scale
from runwatch.plot.reduction import Columns, heights_in_view, reduced
from runwatch.plot.scales import Scale
from runwatch.plot.viewport import OVERLAY_OPENING_SHARE, Viewport
from runwatch.report.page.blocks import Chart
from runwatch.wording import events
from runwatch.wording.clauses import SEPARATOR

_X_TICKS, _Y_TICKS, _Y_GRAINS = 6, 6, 20


@dataclass(frozen=True)
class Stroke:
    """An unbroken part of a curve. Heights from 0 to 1 lie on the chart."""

    columns: Floats
    low: Floats
    middle: Floats
    high: Floats


@dataclass(frozen=True)
class Drawing:
    x: Scale
    y: Scale
    curves: Sequence[Sequence[Stroke]]  # for each trace
    marks: Sequence[tuple[float, Event]]  # how far across, from 0 to 1
    caption: str  # after the title: the axis, and what lies beyond the edges


def drawing(chart: Chart, columns: int) -> Drawing:
    """Each column keeps its lowest and its highest value, so that no spike is lost."""
    traces, viewport = [trace for _, trace in chart.traces], Viewport(smoothing=0)
    x = x_scale(traces, viewport, _X_TICKS)
    curves = [reduced(trace, viewport, x, columns) for trace in traces]
    opening = OVERLAY_OPENING_SHARE if chart.is_overlay else viewport.opening_share
    low, high = heights_in_view(curves, opening) or (0, 1)
    low, high = scales.limits(min(low, 0) if traces[0].is_from_zero else low, high, _Y_GRAINS)
    y = Scale(low, high, scales.ticks(low, high, _Y_TICKS))
    marks = [
        (min(max(x.share(event.step), 0), 1), event)
        for event in reversed(events.worst_first(chart.events))
        if event.step is not None and events.is_momentary(event)
    ]
    beyond = (f"{way} to {formatting.value(end)}" for way, end in off_chart(curves, y, False))
    caption = SEPARATOR.join(filter(None, [f"by {chart.unit}", " ".join(beyond)]))
    return Drawing(x, y, [list(_strokes(curve, y)) for curve in curves], marks, caption)


def _strokes(curve: Columns, y: Scale) -> Iterator[Stroke]:
    for is_drawn, places in groupby(range(len(curve.raw)), np.isfinite(curve.raw).__getitem__):
        at = [place for place in places if curve.has_point[place]]
        if is_drawn and at:
            heights = (curve.low[at], curve.raw[at], curve.high[at])
            # What is far off the chart is brought near to it.
            near = (each.clip(2 * y.low - y.high, 2 * y.high - y.low) for each in heights)
            shares = ((each - y.low) / (y.high - y.low) for each in near)
            yield Stroke(np.array(at, np.float64), *shares)
