"""The panes: progress, throughput and, where there is a figure for it, memory."""

from collections.abc import Sequence

import numpy as np
from textual.geometry import Region

from runwatch.core.arrays import Floats
from runwatch.core.series import Series
from runwatch.core.snapshot import EventKind, RunSnapshot, State
from runwatch.tui.drawing.box import ENDS, SIDES, Tile, box, side_by_side, title
from runwatch.tui.drawing.gauges import bars, profile, progress_bar
from runwatch.tui.drawing.line import (
    TONE_INKS,
    Background,
    Ink,
    Line,
    Span,
    cells,
    clause_line,
    inked,
    spread,
)
from runwatch.wording import events, panes
from runwatch.wording.clauses import Clause, fitted, sentence
from runwatch.wording.panes import PaneText
from runwatch.wording.verdict import STATES

Size = tuple[int, int]

# With this many rows inside it, a pane's gauge takes two.
_ROWS_FOR_TALL_GAUGE = 5
_ROWS_FOR_TWO_MEMORIES = 4
# The pace of the better parts of a run nearly fills the gauge; one this far below it is slow.
_GOOD_PACE_QUANTILE, _GOOD_PACE_HEIGHT = 0.8, 6 / 7
_SLOW_SHARE = 0.8
# With no capacity to measure it by, the peak must not look like a full gauge.
_SHARE_WITHOUT_CAPACITY = 0.6


def row(run: RunSnapshot, region: Region, now: float) -> list[Tile]:
    places = side_by_side(region, 3 if panes.has_memory_figure(run) else 2)
    return [
        Tile(places[0], progress(run, places[0].size, now)),
        Tile(places[1], throughput(run, places[1].size)),
        *(Tile(place, memory(run, place.size)) for place in places[2:]),
    ]


def most_height(run: RunSnapshot, now: float) -> int | None:
    """What the row needs if it is words and a plain bar. Other gauges have a use for more."""
    has_bar = run.progress.fraction is not None
    if run.throughput.rates or panes.has_memory_figure(run) or (has_bar and run.last_stage_events):
        return None
    rows = has_bar + len(panes.progress(run, now).details), len(panes.throughput(run).details)
    return ENDS + 1 + max(rows)


def progress(run: RunSnapshot, size: Size, now: float) -> list[Line]:
    width, gauge = size[0] - SIDES, list[Line]()
    if run.progress.fraction is not None and width > 0:
        ink = Ink.BLUE if run.state is State.RUNNING else TONE_INKS[STATES[run.state].tone]
        gauge = [_milestones(run, width), progress_bar(run.progress.fraction, width, ink)]
    return _pane("Progress", panes.progress(run, now), gauge[-_gauge_rows(size) :], size, True)


def throughput(run: RunSnapshot, size: Size) -> list[Line]:
    rates, gauge = run.throughput.rates, list[Line]()
    if rates and rates.points and size[0] > SIDES:
        gauge = _pace_gauge(run, rates, size[0] - SIDES, _gauge_rows(size))
    return _pane("Throughput", panes.throughput(run), gauge, size, False)


def memory(run: RunSnapshot, size: Size) -> list[Line]:
    width, gauge = size[0] - SIDES, list[Line]()
    figure, *beside = [m for m in (run.memory, run.host_memory) if m.peak_bytes] or [run.memory]
    # The host's line matters more than the gauge.
    rows = 0 if beside and size[1] - ENDS < _ROWS_FOR_TWO_MEMORIES else _gauge_rows(size)
    is_rising = figure.growth_bytes_per_step is not None
    ink = Ink.STRAIN if figure.is_thin or is_rising else Ink.MEMORY
    full = (figure.peak_bytes or 0) / figure.capacity_bytes if figure.capacity_bytes else None
    if figure.usage and (figure.usage.max or 0) > 0 and width > 0 and rows:
        shares = _shares_of_peak(figure.usage, width) * (
            _SHARE_WITHOUT_CAPACITY if full is None else full
        )
        track = Background.PAGE if full is None else Background.TRACK  # its top is the capacity
        gauge = [[Span(row, ink, track)] for row in bars(shares, rows)]
    elif full and width > 0 and rows:
        gauge = [[], progress_bar(full, width, ink)][-rows:]
    return _pane(panes.memory_title(run), panes.memory(run), gauge, size, True)


def _gauge_rows(size: Size) -> int:
    return 2 if size[1] - ENDS >= _ROWS_FOR_TALL_GAUGE else 1


def _pace_gauge(run: RunSnapshot, rates: Series, width: int, rows: int) -> list[Line]:
    low, pace, _ = profile(rates, width)
    good = float(np.nanquantile(pace, _GOOD_PACE_QUANTILE, method="higher"))
    # A dip shows at its depth, however short it was; noise and regular pauses do not.
    for dip in events.of_kind(run, EventKind.DIP):
        if dip.step is not None:
            column = min(((rates.index_of(dip.step) + 1) * width - 1) // len(rates), width - 1)
            pace[column] = low[column]
    has_fallen = any(event.depth for event in run.last_stage_events)
    inks = [Ink.STRAIN if has_fallen and one < good * _SLOW_SHARE else Ink.PACE for one in pace]
    return _coloured(bars(pace / (good or 1) * _GOOD_PACE_HEIGHT, rows), inks)


def _shares_of_peak(usage: Series, width: int) -> Floats:
    return np.maximum(profile(usage, width)[2], 0) / (usage.max or 1)


def _milestones(run: RunSnapshot, width: int) -> Line:
    """Each incident's mark, above its place on the progress bar."""
    marks = [Span(" ")] * width
    for event in reversed(events.worst_first(run.last_stage_events)):
        if event.step is not None and run.progress.end and events.is_momentary(event):
            column = int(min(max(event.step / run.progress.end, 0) * width, width - 1))
            marks[column] = Span(events.mark(event), TONE_INKS[events.TONES[event.severity]])
    return marks


def _coloured(rows: Sequence[str], inks: Sequence[Ink]) -> list[Line]:
    starts = [at for at in range(len(inks)) if not at or inks[at] is not inks[at - 1]]
    runs = list(zip(starts, [*starts[1:], len(inks)], strict=True))
    return [[Span(row[start:stop], inks[start]) for start, stop in runs] for row in rows]


def _pane(
    name: str, text: PaneText, gauge: list[Line], size: Size, ends_in_share: bool
) -> list[Line]:
    width = size[0] - SIDES
    headline = fitted(text.headline, width + 2, cells) if ends_in_share else []
    if len(headline) == 2:
        first = spread([inked(headline[0], Ink.STRONG)], [inked(headline[1])], width)
    else:
        first = clause_line(text.headline, width, Ink.STRONG)
    details = _detail_lines(text.details, width, size[1] - ENDS - 1 - len(gauge))
    return box([first, *gauge, *details], size, (title(name), []))


def _detail_lines(details: Sequence[Clause], width: int, rows: int) -> list[Line]:
    """A line for each detail while rows last; where they do not, those that fit share one."""
    lines, waiting = [], list(details)
    for rows_left in range(rows, 0, -1):
        taken = 1
        while len(waiting) - taken >= rows_left and cells(sentence(waiting[: taken + 1])) <= width:
            taken += 1
        lines.append(clause_line(waiting[:taken], width))
        del waiting[:taken]
    return lines
