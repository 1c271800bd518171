"""Runs compared: their curves, their values at one place, and the settings that differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from runwatch.core import formatting
from runwatch.core.axes import Axis
from runwatch.core.series import Series
from runwatch.core.snapshot import RunSnapshot
from runwatch.insight.compare.differences import comparable_series, series_named
from runwatch.insight.compare.means import band_of
from runwatch.insight.compare.settings import differing_settings
from runwatch.plot.viewport import Trace, Viewport
from runwatch.tui.chart.figure import figure
from runwatch.tui.chart.style import LETTERS, StyledTrace
from runwatch.tui.drawing.box import SIDES, aside, box, title
from runwatch.tui.drawing.line import CURVE_INKS, Ink, Line, Span, abridged, inked, joined
from runwatch.tui.drawing.names import short_name, told_apart
from runwatch.tui.drawing.table import Column, table
from runwatch.tui.views.chart import Chart, exactly, framed, inside, place_on_axis
from runwatch.wording import figures
from runwatch.wording.metrics import BOOKKEEPING, keys_of
from runwatch.wording.verdict import badge

# More faint curves than this add nothing to the picture, and take long to draw.
_FAINT_CURVES_EACH_WAY = 15
# How late each metric's column gives way, from the charted one on.
_METRIC_WEIGHTS = (8, 5, 2, 1)
_MOST_SETTINGS = 12
_LONGEST_HEADING, _LONGEST_SETTING = 16, 18


@dataclass(frozen=True)
class Entry:
    """`trace` is None for a run that is not drawn, and `absence` says why if it cannot be."""

    run: RunSnapshot
    trace: StyledTrace | None
    absence: str


def entries(runs: Sequence[RunSnapshot], page: range, name: str, axis: Axis) -> list[Entry]:
    named, comparable = series_named(runs, name), comparable_series(runs, name, axis)
    found = []
    near_page = range(page.start - _FAINT_CURVES_EACH_WAY, page.stop + _FAINT_CURVES_EACH_WAY)
    for at, (run, series) in enumerate(zip(runs, named, strict=True)):
        trace, absence = None, ""
        if not series:
            absence = "not logged"
        elif not comparable[at]:
            absence = f"counts {figures.plural_of(run.progress.unit_name)}"
        elif at in page:
            ink, letter = CURVE_INKS[at - page.start], LETTERS[at - page.start]
            has_room = len(runs) == len(page)
            trace = StyledTrace(series, ink, letter, has_room, band=band_of(run, series))
        elif at in near_page:
            trace = StyledTrace(series, Ink.FAINT, shows_range=False)
        found.append(Entry(run, trace, absence))
    return found


def traces(compared: Sequence[Entry]) -> list[StyledTrace]:
    """From back to front."""
    drawn = [entry.trace for entry in reversed(compared) if entry.trace]
    return sorted(drawn, key=lambda trace: bool(trace.symbol))


def heading(count: int, are_picked: bool, noun: str, list_name: str, has_means: bool) -> Line:
    runs = formatting.plural(count, f"picked {noun}" if are_picked else noun)
    advice = "" if are_picked or count < 3 else f"pick a few with Space in the {list_name}"
    advice = "×n is the mean of n, in a band of ± one deviation" if has_means else advice
    return [Span(" "), *joined([title(f"Overlay of {runs}"), aside(advice)])]


def chart(
    compared: Sequence[Entry],
    name: str,
    place: tuple[int, int],
    viewport: Viewport,
    size: tuple[int, int],
    ascii_only: bool,
) -> Chart:
    curves, unit = traces(compared), _unit(compared)
    top = joined([title(name), aside(f"metric {place[0] + 1} of {place[1]}")])
    if not curves:
        return Chart(box([aside("none of those listed has it")], size, (top, [])), None)
    drawn = figure(curves, viewport, inside(size), ascii_only=ascii_only)
    reading = []
    if viewport.cursor is not None:
        reading = [Span(place_on_axis(viewport.cursor, viewport.axis, unit), Ink.ACCENT)]
    return framed(drawn, curves, viewport, unit, size, [top], reading)


def legend(
    compared: Sequence[Entry],
    page: range,
    names: Sequence[str],
    name: str,
    viewport: Viewport,
    noun: str,
    size: tuple[int, int],
) -> list[Line]:
    """The values at the cursor, or else at the latest place that the listed runs share."""
    listed, axis = [compared[at] for at in page], viewport.axis
    runs = [entry.run for entry in listed]
    ends = [entry.trace.x_at(-1, axis) for entry in listed if entry.trace]
    x = min(ends, default=0.0) if viewport.cursor is None else viewport.cursor
    left_out = {name}.union(*(keys_of(run, BOOKKEEPING) for run in runs))
    others = [other for other in names if other not in left_out][: len(_METRIC_WEIGHTS) - 1]
    labels = told_apart(tuple(entry.run.name for entry in compared), size[0] // 3)
    columns = [Column(f"    {noun}", [_name(entry, labels[entry.run.name]) for entry in listed], 9)]
    for rank, metric in enumerate([name, *others]):
        series = series_named([entry.run for entry in compared], metric)[page.start : page.stop]
        heading = short_name(metric, _LONGEST_HEADING)
        is_exact = not rank and viewport.cursor is not None
        values = [
            _value_at(one, x, axis, is_exact)
            if entry.trace
            else aside("" if rank else entry.absence)
            for entry, one in zip(listed, series, strict=True)
        ]
        columns.append(Column(heading, values, _METRIC_WEIGHTS[rank], True, is_sorted=not rank))
    bests = [[Span(figures.tabular(run.score.best))] if run.score else [] for run in runs]
    reached = [aside(formatting.count(run.progress.position or 0)) for run in runs]
    columns += [Column("best score", bests, 4, True), Column("now at", reached, 3, True)]
    for rank, key in enumerate(differing_settings([run.config for run in runs])[:_MOST_SETTINGS]):
        whole = tuple(run.config.get(key, "–") for run in runs)
        texts = list(map(told_apart(whole, _LONGEST_SETTING).__getitem__, whole))
        heading = abridged(f"{key} (set)" if key in names else key, _LONGEST_SETTING)
        weight = 6 if rank < 2 and "/" not in "".join(texts) else 0  # paths say little
        columns.append(Column(heading, [[Span(text)] for text in texts], weight))
    why = "the latest that they share" if viewport.cursor is None and len(ends) > 1 else ""
    top = joined([title(f"At {place_on_axis(x, axis, _unit(listed))}"), aside(why)])
    part = f"{noun}s {page.start + 1}–{page.stop} of {len(compared)}"
    bottom = aside(part if len(page) < len(compared) else "")
    return box(table(columns, size[0] - SIDES), size, (top, []), ([], bottom))


def _unit(compared: Sequence[Entry]) -> str:
    """The logs' own word, if they agree on it."""
    drawn = [entry.run.progress for entry in compared if entry.trace]
    if not drawn:
        return "step"
    is_agreed = len({progress.unit_name for progress in drawn}) == 1
    return drawn[0].unit_name if is_agreed else drawn[0].unit


def _name(entry: Entry, label: str) -> Line:
    key = Span(f"{entry.trace.symbol} ━", entry.trace.ink) if entry.trace else Span("   ")
    return [key, Span(f" {label} "), inked(badge(entry.run))]


def _value_at(series: Series | None, x: float, axis: Axis, is_exact: bool) -> Line:
    """The last value logged by `x`. Nothing if the series had not begun by then."""
    if not series or axis not in series.axes.columns:
        return []
    trace = Trace(series)
    index = trace.nearest(x, axis)
    index -= trace.x_at(index, axis) > x
    if index < 0:
        return []
    value = float(series.values[index])
    about = "" if trace.x_at(index, axis) == x else "~"
    text = exactly(value) if is_exact else figures.tabular(value)
    return [Span(about + text, Ink.TEXT if math.isfinite(value) else Ink.BAD)]
