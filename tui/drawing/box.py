"""Tiles, of which a screen is made, and the frame around most of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.geometry import Region

from runwatch.tui.drawing.line import Ink, Line, Span, centred, cropped, padded, width_of, wrapped

# A border and a space on each side, and a border above and below.
SIDES, ENDS = 4, 2


@dataclass(frozen=True)
class Tile:
    """Lines for one region. The mouse handlers get cells counted from its corner, or notches."""

    region: Region
    lines: Sequence[Line]
    on_click: Callable[[int, int], None] | None = None
    on_wheel: Callable[[int], None] | None = None


def title(text: str) -> Line:
    return [Span(text, Ink.STRONG)]


def aside(text: str) -> Line:
    return [Span(text, Ink.QUIET)] if text else []


def box(
    body: Sequence[Line],
    size: tuple[int, int],
    top: tuple[Line, Line],
    bottom: tuple[Line, Line] = ([], []),
) -> list[Line]:
    """`top` and `bottom` are written into the border, at its left and right."""
    width, height = size
    if width <= SIDES or height < ENDS:
        return []
    left, right = Span("│ ", Ink.FAINT), Span(" │", Ink.FAINT)
    rows = [*body, *[[]] * height][: height - ENDS]
    return [
        _border("╭╮", *top, width),
        *([left, *padded(row, width - SIDES), right] for row in rows),
        _border("╰╯", *bottom, width),
    ]


def notice(heading: str, text: str, size: tuple[int, int]) -> list[Line]:
    """A box that says why it has nothing else to show."""
    width, height = size[0] - SIDES, size[1] - ENDS
    body = [centred(aside(part), width) for part in wrapped(text, width, max(1, height))]
    above: list[Line] = [[]] * ((height - len(body)) // 2)
    return box(above + body, size, (title(heading), []))


def side_by_side(region: Region, count: int) -> list[Region]:
    edges = [region.x + region.width * part // count for part in range(count + 1)]
    return [
        Region(edges[part], region.y, edges[part + 1] - edges[part], region.height)
        for part in range(count)
    ]


def one_below_another(region: Region, count: int) -> list[Region]:
    edges = [region.y + region.height * part // count for part in range(count + 1)]
    return [
        Region(region.x, edges[part], region.width, edges[part + 1] - edges[part])
        for part in range(count)
    ]


def _border(corners: str, left: Line, right: Line, width: int) -> Line:
    space = Span(" ")
    left = [space, *cropped(left, width - SIDES), space] if left else []
    right = [space, *right, space] if right else []
    if width_of(left) + width_of(right) > width - 3:
        right = []
    rule = Span("─" * (width - 2 - width_of(left) - width_of(right)), Ink.FAINT)
    return [Span(corners[0], Ink.FAINT), *left, rule, *right, Span(corners[1], Ink.FAINT)]
