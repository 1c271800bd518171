"""A chart as SVG. Its curves stretch to any width, while letters and strokes keep their size."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.report.page.blocks import Chart, fit_to_send
from runwatch.report.page.drawing import Drawing, Stroke
from runwatch.wording import events

# More would show only on a wide screen, and the page's size goes by this.
COLUMNS = 400
_ROWS = 500
_MARGIN = 0.015
# A curve with no more points than this has a dot on each.
_MOST_DOTS = 30


def svg(chart: Chart, drawn: Drawing) -> Element:
    label = fit_to_send(f"{chart.title} by {chart.unit}")
    picture = Element("svg", {"class": "chart", "role": "img", "aria-label": label})
    _axes(picture, drawn)
    for share, event in drawn.marks:
        x, mark = _percent(share), SubElement(picture, "g", {"class": events.TONES[event.severity]})
        SubElement(mark, "title").text = fit_to_send(events.located(event, chart.unit))
        SubElement(mark, "line", {"class": "mark"}, x1=x, x2=x, y1="0", y2="100%")
        SubElement(mark, "text", x=x, y="-4").text = events.mark(event)
    plot = _plot(picture)
    order = list(enumerate(drawn.curves))
    # The best of an overlay lies on top, and so does the sparse curve beside a training loss.
    for number, strokes in reversed(order) if chart.is_overlay else order:
        is_sparse = sum(len(stroke.columns) for stroke in strokes) <= _MOST_DOTS
        spread = "band" if chart.is_overlay else "range"
        paths = {
            spread: "".join(map(_outline, strokes)),
            "line": "".join(_path(stroke.columns, stroke.middle) for stroke in strokes),
            "dots": "".join(_dots(s) for s in strokes if is_sparse or len(s.columns) == 1),
        }
        curve = SubElement(plot, "g", {"class": f"curve-{number}"})
        for kind, path in paths.items():
            if path:
                SubElement(curve, "path", {"class": kind}, d=path)
    return picture


def _plot(picture: Element) -> Element:
    """It cuts off what leaves it, so it is a little larger than the axes."""
    start, size = -_MARGIN, 1 + 2 * _MARGIN
    box = " ".join(f"{share * side:g}" for share in (start, size) for side in (COLUMNS - 1, _ROWS))
    corner = dict.fromkeys(("x", "y"), _percent(start))
    sides = dict.fromkeys(("width", "height"), _percent(size))
    return SubElement(picture, "svg", corner | sides, viewBox=box, preserveAspectRatio="none")


def _axes(picture: Element, drawn: Drawing) -> None:
    across, down = (SubElement(picture, "g", {"class": name}) for name in ("x", "y"))
    for value, text in drawn.x.ticks:
        x = _percent(drawn.x.share(value))
        SubElement(across, "line", x1=x, x2=x, y1="0", y2="100%")
        SubElement(across, "text", x=x, y="100%", dy="17").text = text
    for value, text in drawn.y.ticks:
        y = _percent(1 - drawn.y.share(value))
        SubElement(down, "line", x1="0", x2="100%", y1=y, y2=y)
        SubElement(down, "text", x="-6", y=y, dy="4").text = text


def _outline(stroke: Stroke) -> str:
    if np.array_equal(stroke.low, stroke.high):
        return ""
    there_and_back = np.concatenate([stroke.columns, stroke.columns[::-1]])
    return _path(there_and_back, np.concatenate([stroke.high, stroke.low[::-1]])) + "z"


def _dots(stroke: Stroke) -> str:
    """Lines of no length, as a circle would be stretched."""
    return "".join(f"M{x} {y}h0" for x, y in _points(stroke.columns, stroke.middle))


def _path(columns: Floats, heights: Floats) -> str:
    """In steps from point to point, which are short to write."""
    points = _points(columns, heights)
    steps = " ".join(f"{x} {y}" for x, y in np.diff(points, axis=0).tolist())
    return f"M{points[0][0]} {points[0][1]}" + (f"l{steps}" if steps else "")


def _points(columns: Floats, heights: Floats) -> list[tuple[int, int]]:
    pairs = zip(columns.tolist(), heights.tolist(), strict=True)
    return [(round(column), round((1 - height) * _ROWS)) for column, height in pairs]


def _percent(share: float) -> str:
    return f"{100 * share:.2f}%"
