"""A series of any length, reduced to a few numbers for each column of dots."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from runwatch.core.arrays import Flags, Floats
from runwatch.core.axes import Axis
from runwatch.core.series import Buckets
from runwatch.plot.scales import Scale
from runwatch.plot.viewport import Trace, Viewport

# Values are held within this, so that no sum or difference of them overflows.
_LARGEST = 1e300
# The deviation of the smoothing kernel at each level, in columns of dots.
_KERNEL_COLUMNS = (0, 1.5, 3, 6, 12, 24)
# The first steps and single spikes may lie off the chart; the body of the curve sets its range.
_OUTLIER_SHARE = 0.02
_FEWEST_COLUMNS_TO_TRIM = 30
# How far beyond the body the range reaches, as a multiple of the body's own height.
_REACH, _REACH_TO_SHOW_ALL = 0.6, 1.2


@dataclass(frozen=True)
class Columns:
    """Heights, which are logarithms on a log scale. NaN stands where there is nothing to draw."""

    low: Floats
    high: Floats
    raw: Floats  # the mean, carried across columns that hold no point
    smooth: Floats
    has_point: Flags


def reduced(trace: Trace, viewport: Viewport, x: Scale, count: int) -> Columns:
    series, axis = trace.series, viewport.axis
    pitch = (x.high - x.low) / (count - 1)
    borders = x.low + trace.origin(axis) + (np.arange(count + 1) - 0.5) * pitch
    edges = series.indices_of(borders, axis)
    found = series.buckets(edges)
    means = bounded_mean(found)
    low, mean, high = (_heights(part, viewport.is_log) for part in (found.low, means, found.high))
    has_point = np.isfinite(mean)
    firsts = _heights(series.values[np.minimum(edges[:-1], len(series) - 1)], viewport.is_log)
    # A column of nothing but NaN breaks the line, where a column with no points does not.
    is_known = has_point | ((edges[1:] > edges[:-1]) & np.isnan(firsts))
    before, after = (
        _neighbour(trace, index, axis, x, count, viewport.is_log)
        for index in (int(edges[0]) - 1, int(edges[-1]))
    )

    def carried(heights: Floats) -> Floats:
        places = np.concatenate([before[0], np.flatnonzero(is_known), after[0]], dtype=np.float64)
        if not len(places):
            return heights
        known = np.concatenate([before[1], heights[is_known], after[1]])
        line = np.interp(np.arange(count), places, known, left=np.nan, right=np.nan)
        return np.where(has_point, heights, line)

    raw = carried(mean)
    level = viewport.smoothing if trace.is_smoothed else 0
    smooth = carried(_smoothed(mean, has_point, level)) if level and has_point.any() else raw
    if trace.band:
        low, high = (
            reduced(replace(trace, series=edge, band=None), viewport, x, count).smooth
            for edge in trace.band
        )
    return Columns(np.fmin(low, raw), np.fmax(high, raw), raw, smooth, has_point)


def bounded_mean(found: Buckets) -> Floats:
    """Between the least and the greatest value, even where their sum overflowed."""
    return np.clip(np.nan_to_num(found.mean), found.low, found.high)


def heights_in_view(curves: Sequence[Columns], opening_share: float) -> tuple[float, float] | None:
    """A range that neither the first steps nor a spike can flatten. It holds the latest value."""
    drawn = [curve for curve in curves if np.isfinite(curve.raw).any()]
    if not drawn:
        return None
    lowest = min(float(np.nanmin(curve.low)) for curve in drawn)
    highest = max(float(np.nanmax(curve.high)) for curve in drawn)
    if max(int(curve.has_point.sum()) for curve in drawn) < _FEWEST_COLUMNS_TO_TRIM:
        return lowest, highest
    bodies = [_body(curve, opening_share) for curve in drawn]
    low, high = min(low for low, _ in bodies), max(high for _, high in bodies)
    height = high - low
    if height <= abs(high) * 1e-3:
        return lowest, highest
    return (
        lowest if low - lowest <= height * _REACH_TO_SHOW_ALL else low - height * _REACH,
        highest if highest - high <= height * _REACH_TO_SHOW_ALL else high + height * _REACH,
    )


def height_at_cursor(trace: Trace, viewport: Viewport) -> float | None:
    """None unless the trace has a point there that can be drawn."""
    if viewport.cursor is None:
        return None
    index = trace.nearest(viewport.cursor, viewport.axis)
    height = float(_heights(trace.series.values[index : index + 1], viewport.is_log)[0])
    is_there = trace.x_at(index, viewport.axis) == viewport.cursor
    return height if is_there and np.isfinite(height) else None


def _body(curve: Columns, opening_share: float) -> tuple[float, float]:
    places = np.flatnonzero(np.isfinite(curve.raw))
    places = places[int(len(places) * opening_share) :]
    outliers = int(len(places) * _OUTLIER_SHARE)
    last = curve.raw[places[-1]]
    low, high = np.sort(curve.low[places])[outliers], np.sort(curve.high[places])[-1 - outliers]
    return float(min(low, last)), float(max(high, last))


def _heights(values: Floats, is_log: bool) -> Floats:
    values = np.where(np.isfinite(values), np.clip(values, -_LARGEST, _LARGEST), np.nan)
    if not is_log:
        return values
    return np.log10(np.where(values > 0, np.maximum(values, 1 / _LARGEST), np.nan))


def _neighbour(
    trace: Trace, index: int, axis: Axis, x: Scale, count: int, is_log: bool
) -> tuple[Floats, Floats]:
    """The column and height of a point just out of view, so that the line reaches the edge."""
    if not 0 <= index < len(trace.series):
        return np.empty(0), np.empty(0)
    column = x.share(trace.x_at(index, axis)) * (count - 1)
    return np.array([column]), _heights(trace.series.values[index : index + 1], is_log)


def _smoothed(heights: Floats, has_point: Flags, level: int) -> Floats:
    """A line fitted around each column. Unlike a moving average, it neither lags nor bends."""
    places = np.flatnonzero(has_point)
    spacing = (places[-1] - places[0] + 1) / len(places)
    deviation = _KERNEL_COLUMNS[level] * (max(1.0, spacing / 3) if level > 1 else 1)
    reach = int(min(3 * deviation, len(heights)))
    offsets = np.arange(-reach, reach + 1) / deviation
    kernel = np.exp(-(offsets**2) / 2)
    size = float(np.abs(heights[places]).max()) or 1.0
    weights, values = has_point.astype(np.float64), np.where(has_point, heights / size, 0.0)

    def moment(of: Floats, power: int) -> Floats:
        return np.convolve(of, kernel * offsets**power)[reach : reach + len(of)][places]

    s0, s1, s2 = (moment(weights, power) for power in range(3))
    t0, t1 = moment(values, 0), moment(values, 1)
    s2 = s2 + 1e-6  # a point with no neighbours has no slope
    fitted = (s2 * t0 - s1 * t1) / (s0 * s2 - s1 * s1)
    smooth = np.full(len(heights), np.nan)
    smooth[places] = np.clip(fitted * size, heights[places].min(), heights[places].max())
    return smooth
