"""What a chart shows of its series: the axis, the zoom, the cursor and the smoothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace

from runwatch.core.axes import Axis
from runwatch.core.series import Series

MOST_SMOOTHING = 5
# Runs begin alike, so more of their start is given up to tell their ends apart.
OVERLAY_OPENING_SHARE = 0.2
# Zooming stops here, since fewer points than this make no curve.
_FEWEST_POINTS = 4


@dataclass(frozen=True)
class Trace:
    """A series that has points, as it is plotted.

    Time is counted from the start of its own run, so that runs can share that axis.
    """

    series: Series
    _: KW_ONLY
    is_smoothed: bool = True
    is_from_zero: bool = False  # so that a fall is seen at its true depth
    band: tuple[Series, Series] | None = None  # below and above a mean, on the same steps

    def origin(self, axis: Axis) -> float:
        return float(self.series.axes.columns[axis][0]) if axis is Axis.TIME else 0.0

    def x_at(self, index: int, axis: Axis) -> float:
        return self.series.x_at(index, axis) - self.origin(axis)

    def index_of(self, x: float, axis: Axis) -> int:
        return self.series.index_of(x + self.origin(axis), axis)

    def nearest(self, x: float, axis: Axis) -> int:
        after = min(self.index_of(x, axis), len(self.series) - 1)
        return min(max(after - 1, 0), after, key=lambda index: abs(self.x_at(index, axis) - x))

    def converted(self, x: float, old: Axis, new: Axis) -> float:
        return x if old is new else self.x_at(self.nearest(x, old), new)


def axes_of(traces: Sequence[Trace]) -> list[Axis]:
    return [axis for axis in Axis if all(axis in trace.series.axes.columns for trace in traces)]


def extent(traces: Sequence[Trace], axis: Axis) -> tuple[float, float]:
    return min(t.x_at(0, axis) for t in traces), max(t.x_at(-1, axis) for t in traces)


@dataclass(frozen=True)
class Viewport:
    """Methods take the traces in view, of which there must be one at least."""

    axis: Axis = Axis.STEP
    is_log: bool = False
    smoothing: int = 1
    span: float | None = None  # of x, while zoomed in
    right: float | None = None  # where the view ends; None follows the newest point
    cursor: float | None = None
    opening_share: float = 0.06  # so much of a curve's start may lie off the chart

    @property
    def is_whole(self) -> bool:
        return self.span is None and self.cursor is None

    def whole(self) -> Viewport:
        return replace(self, span=None, right=None, cursor=None)

    def suited_to(self, traces: Sequence[Trace]) -> Viewport:
        return self if self.axis in axes_of(traces) else replace(self.whole(), axis=Axis.STEP)

    def window(self, traces: Sequence[Trace]) -> tuple[float, float]:
        first, last = extent(traces, self.axis)
        if self.span is None:
            return first, last
        right = last if self.right is None else self.right
        return right - self.span, right

    def on_next_axis(self, traces: Sequence[Trace]) -> Viewport:
        axes = axes_of(traces)
        axis = axes[(axes.index(self.axis) + 1) % len(axes)]
        cursor = None if self.cursor is None else traces[0].converted(self.cursor, self.axis, axis)
        turned = replace(self.whole(), axis=axis, cursor=cursor)
        if self.span is None:
            return turned
        left, right = (traces[0].converted(x, self.axis, axis) for x in self.window(traces))
        return turned._showing(right - left, right, traces) if right > left else turned

    def zoomed(self, factor: float, traces: Sequence[Trace]) -> Viewport:
        """About the cursor. With none, the right edge stays where it is."""
        left, right = self.window(traces)
        span = (right - left) / factor
        if self.cursor is not None:
            right = self.cursor + span / 2
        closer = self._showing(span, right, traces)
        left, right = closer.window(traces)
        points = max(t.index_of(right, self.axis) - t.index_of(left, self.axis) for t in traces)
        return self if factor > 1 and points + 1 < _FEWEST_POINTS else closer

    def panned(self, share: float, traces: Sequence[Trace]) -> Viewport:
        if self.span is None:
            return self
        moved = self._showing(self.span, self.window(traces)[1] + share * self.span, traces)
        left, right = moved.window(traces)
        return moved if left <= (self.cursor or left) <= right else replace(moved, cursor=None)

    def with_cursor_moved(self, share: float, traces: Sequence[Trace]) -> Viewport:
        """By a share of the view, and to another point at least. It starts at the right edge."""
        left, right = self.window(traces)
        if self.cursor is None:
            return self.with_cursor_at(right, traces)
        moved = self.with_cursor_at(self.cursor + share * (right - left), traces)
        if moved.cursor != self.cursor:
            return moved
        trace = self._leader(self.cursor, traces)
        index = trace.nearest(self.cursor, self.axis)
        if share > 0:  # past every point that shares this place, as under a coarse clock
            index = trace.index_of(self.cursor + (right - left) * 1e-6, self.axis)
            index = max(index, trace.nearest(self.cursor, self.axis) + 1)
        else:
            index -= 1
        index = min(max(index, 0), len(trace.series) - 1)
        return self.with_cursor_at(trace.x_at(index, self.axis), traces)

    def with_cursor_at(self, x: float, traces: Sequence[Trace]) -> Viewport:
        """On the point nearest to `x`, with the view moved to hold it."""
        trace = self._leader(x, traces)
        cursor = trace.x_at(trace.nearest(x, self.axis), self.axis)
        left, right = self.window(traces)
        placed = replace(self, cursor=cursor)
        if self.span is None:
            return placed
        if not left <= cursor <= right:
            right = cursor + self.span / 2
        return placed._showing(self.span, right, traces)

    def with_cursor_at_step(self, step: float, traces: Sequence[Trace]) -> Viewport:
        return self.with_cursor_at(traces[0].converted(step, Axis.STEP, self.axis), traces)

    def _leader(self, x: float, traces: Sequence[Trace]) -> Trace:
        """The trace whose points the cursor stops on: the first that reaches `x`."""

        def distance(trace: Trace) -> float:
            return max(trace.x_at(0, self.axis) - x, x - trace.x_at(-1, self.axis), 0)

        return min(traces, key=distance)

    def _showing(self, span: float, right: float, traces: Sequence[Trace]) -> Viewport:
        first, last = extent(traces, self.axis)
        if not 0 < span < last - first:
            return replace(self, span=None, right=None)
        right = min(max(right, first + span), last)
        follows = right == last and self.cursor is None
        return replace(self, span=span, right=None if follows else right)
