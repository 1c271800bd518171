"""A page of the raw log, with line numbers, incidents and matches picked out."""

import re
from bisect import bisect_left

from runwatch.core.snapshot import RunSnapshot, SourceInfo
from runwatch.core.text import printable
from runwatch.tui.drawing.box import ENDS, SIDES, aside, box, title
from runwatch.tui.drawing.line import (
    TONE_INKS,
    Background,
    Ink,
    Line,
    Span,
    abridged,
    cells,
    joined,
    on,
    padded,
)
from runwatch.tui.pager import Page, Request
from runwatch.wording import events

_LEAST_NUMBER_WIDTH = 4


def why_unreadable(source: SourceInfo | None) -> str:
    if source is not None and source.is_binary:
        return "this file is binary, so it has no lines to show"
    return "there is no text to show yet"


def room_for_text(page: Page, size: tuple[int, int]) -> tuple[int, int]:
    return max(1, size[0] - SIDES - _number_width(page) - 2), max(1, size[1] - ENDS)


def longest(page: Page) -> int:
    return max((cells(text) for _, _, text in page.rows), default=0)


def panel(
    run: RunSnapshot, page: Page, request: Request, offset: int, size: tuple[int, int]
) -> list[Line]:
    source, digits = request.source, _number_width(page)
    incidents = {
        event.place.line: event
        for event in reversed(events.worst_first(run.events))
        if event.place and event.place.is_current and event.place.source == source.name
    }
    lines = []
    for number, starts, text in page.rows:
        event, is_marked = incidents.get(number), number == page.marked
        # Lines of metrics recede, so that what else was said stands out.
        ink = Ink.QUIET if _is_record(source, number) and not is_marked else Ink.TEXT
        if event and event.severity.rank:
            ink = TONE_INKS[events.TONES[event.severity]]
        mark = events.mark(event) if event else "▸" if is_marked else " "
        line = [
            Span(f"{number if starts else '':>{digits}}", Ink.ACCENT if is_marked else Ink.QUIET),
            Span(f"{mark if starts else ' '} ", ink),
            *_highlighted(
                text if is_marked else text[offset:], request.needle or request.keeps, ink
            ),
        ]
        lines.append(on(Background.SELECTED, padded(line, size[0] - SIDES)) if is_marked else line)
    if not lines and not page.status:
        is_sifted = request.keeps or request.hides_metrics
        lines = [aside("no line is left to show" if is_sifted else "the file is empty")]
    top = _title(run, source, size[0] // 2), _filters(request)
    return box(
        lines, size, top, ([Span(page.status, Ink.WARNING)] * bool(page.status), _place(page))
    )


def _is_record(source: SourceInfo, line: int) -> bool:
    at = bisect_left(source.record_lines, line)
    return at < len(source.record_lines) and bool(source.record_lines[at] == line)


def _number_width(page: Page) -> int:
    return max(_LEAST_NUMBER_WIDTH, len(str(page.last_line)))


def _highlighted(text: str, needle: str, ink: Ink) -> Line:
    if not needle:
        return [Span(text, ink)]
    parts = re.split(f"({re.escape(needle)})", text, flags=re.IGNORECASE)
    return [
        Span(part, Ink.STRONG, Background.MATCH) if at % 2 else Span(part, ink)
        for at, part in enumerate(parts)
    ]


def _title(run: RunSnapshot, source: SourceInfo, width: int) -> Line:
    names = [other.name for other in run.sources]
    which = f"file {names.index(source.name) + 1} of {len(names)}" if len(names) > 1 else ""
    name = abridged(printable(events.file_name(source.name)), width)
    return joined([title(name), aside(which)])


def _filters(request: Request) -> Line:
    texts = (
        request.needle and f"/{request.needle}",
        request.keeps and f"only “{request.keeps}”",
        "metric lines hidden" if request.hides_metrics else "",
    )
    return joined([Span(text, Ink.ACCENT)] for text in texts if text)


def _place(page: Page) -> Line:
    if not page.rows:
        return []
    lines = aside(f"lines {page.rows[0][0]:,}–{page.rows[-1][0]:,} of {page.last_line:,}")
    return joined([lines, [Span("following", Ink.GOOD)] if page.is_following else []])
