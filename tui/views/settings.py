"""The table of a run's settings."""

from collections.abc import Sequence, Set

from runwatch.tui.drawing.box import SIDES, aside, box, title
from runwatch.tui.drawing.line import Ink, Line, Span, abridged, cells, joined, padded


def panel(
    settings: Sequence[tuple[str, str]],
    shown: range,
    differing: Set[str],
    filter_text: str,
    size: tuple[int, int],
) -> list[Line]:
    width = min(max(cells(name) for name, _ in settings), (size[0] - SIDES) // 2)
    lines = [
        [
            Span("* " if name in differing else "  ", Ink.ACCENT),
            *padded(aside(abridged(name, width)), width + 2),
            Span(text, Ink.STRONG if name in differing else Ink.TEXT),
        ]
        for name, text in settings[shown.start : shown.stop]
    ]
    top = joined([title("Settings"), aside("* differs between the runs" if differing else "")])
    wanted = [Span(f"/{filter_text}", Ink.ACCENT)] if filter_text else []
    part = f"{shown.start + 1}–{shown.stop} of {len(settings)}"
    return box(lines, size, (top, wanted), ([], aside(part if len(shown) < len(settings) else "")))
