"""The result, below the panes: the best score, that of all stages, and the test results."""

from runwatch.core.snapshot import RunSnapshot
from runwatch.tui.drawing.box import ENDS, SIDES, aside, box, title
from runwatch.tui.drawing.line import Line, Span, cells, clause_line, padded
from runwatch.wording import result

# On a lower screen the chart needs the rows that a frame would take.
_LEAST_HEIGHT_FOR_FRAME = 30
_BODY_ROWS_PER_LINE = 6


def panel(run: RunSnapshot, room: tuple[int, int]) -> list[Line]:
    """As many lines as it takes, which is none for a run with no result."""
    rows, (width, height) = result.rows(run), room
    indent = max((cells(label) + 2 for label, _ in rows), default=0)
    lines = [
        [*padded(aside(label), indent), *clause_line(clauses, width - SIDES - indent)]
        for label, clauses in rows
    ]
    if lines and height >= _LEAST_HEIGHT_FOR_FRAME:
        return box(lines, (width, len(lines) + ENDS), (title("Result"), []))
    return [[Span("  "), *line] for line in lines[: height // _BODY_ROWS_PER_LINE]]
