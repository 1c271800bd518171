"""The verdict, and the banners below it."""

from collections.abc import Sequence

from runwatch.core.snapshot import RunSnapshot
from runwatch.core.text import printable
from runwatch.tui.drawing.box import ENDS, SIDES, box, title
from runwatch.tui.drawing.gauges import progress_bar
from runwatch.tui.drawing.line import (
    TONE_INKS,
    Ink,
    Line,
    Span,
    abridged,
    cells,
    clause_line,
    cropped,
    wrapped,
)
from runwatch.wording import figures
from runwatch.wording.clauses import Clause, Tone, fitted
from runwatch.wording.verdict import verdict

_MOST_CAUSE_LINES = 2
_LOADING_BAR_WIDTH = 24
_SCREEN_ROWS_PER_BANNER = 12


def verdict_lines(
    run: RunSnapshot, now: float, width: int, is_brief: bool, is_stage: bool
) -> list[Line]:
    """That of a stage begins with its name, lest it be taken for the whole job's."""
    name = f"{abridged(run.name, width // 4)} › " if is_stage else ""
    first, *rest = _verdict(run, now, width - 2 - cells(name), 0 if is_brief else _MOST_CAUSE_LINES)
    return [[Span(" "), Span(name, Ink.ACCENT), *first], *([Span(" "), *line] for line in rest)]


def verdict_box(run: RunSnapshot, now: float, size: tuple[int, int]) -> list[Line]:
    width, rows = size[0] - SIDES, size[1] - ENDS
    lines = _verdict(run, now, width, rows - 1)
    if len(lines) < rows and run.worst_event and run.worst_event.message not in run.reason:
        lines.append([Span(f"  {run.worst_event.message}", Ink.QUIET)])
    elif run.sources:
        lines.append([Span(f"  {printable(run.sources[0].name)}", Ink.QUIET)])
    return box(lines, size, (title(run.name), []))


def banners(clauses: Sequence[Clause], width: int, screen_height: int) -> list[Line]:
    """As many lines as the screen can spare, the last of which counts what is left out."""
    room = max(1, screen_height // _SCREEN_ROWS_PER_BANNER)
    lines: list[Line] = []
    for at, clause in enumerate(clauses[:room]):
        later = min(len(clauses), room) - at - 1
        mark = " › " if clause.tone is Tone.QUIET else " ! "
        for part in wrapped(clause.text, width - 4, room - len(lines) - later):
            lines.append([Span(mark + part, TONE_INKS[clause.tone])])
            mark = "   "
    if len(clauses) > room:
        more = f" (+{len(clauses) - room} in --summary)"
        lines[-1] = [*cropped(lines[-1], width - len(more)), Span(more, Ink.QUIET)]
    return lines


def _verdict(run: RunSnapshot, now: float, width: int, cause_lines: int) -> list[Line]:
    """A cause that would be cut short gets lines of its own."""
    clauses = verdict(run, now)
    if run.loading is not None:
        bar = progress_bar(run.loading, _LOADING_BAR_WIDTH, Ink.ACCENT)
        share = Span(f" {figures.percent(run.loading)} of its history", Ink.QUIET)
        return [[*clause_line(clauses[:1], width), Span(" "), *bar, share]]
    cause = next((clause for clause in clauses if clause.text == run.reason), None)
    if cause is None or not cause_lines or cause in fitted(clauses, width, cells):
        return [clause_line(clauses, width)]
    rest = [clause for clause in clauses if clause is not cause]
    parts = wrapped(cause.text, width - 2, cause_lines)
    return [clause_line(rest, width), *([Span(f"  {part}")] for part in parts)]
