"""The roles with the keys that play them, and how to keep those set on the screen."""

from collections.abc import Mapping, Sequence

from rich.cells import chop_cells

from runwatch.core.roles import Role
from runwatch.core.snapshot import RunSnapshot
from runwatch.tui.drawing.box import SIDES, aside, box, title
from runwatch.tui.drawing.line import Ink, Line, Span, abridged
from runwatch.tui.drawing.table import Column, table
from runwatch.wording import roles


def panel(
    run: RunSnapshot, metric: str, listed: Sequence[Role], chosen: Role, size: tuple[int, int]
) -> list[Line]:
    if not listed:
        return []
    width = size[0] - SIDES
    names = [[Span("▸ " if role is chosen else "  ", Ink.ACCENT), Span(role)] for role in listed]
    played = [run.roles.get(role) for role in listed]
    keys = [
        [Span(abridged(each.key, width // 3), Ink.ACCENT if each.key == metric else Ink.TEXT)]
        if each
        else aside("–")
        for each in played
    ]
    columns = [
        Column("  role", names, 3),
        Column("is", [aside(roles.PURPOSES[role]) for role in listed], 1),
        Column("played by", keys, 2),
        Column("why", [aside(each.reason if each else "") for each in played]),
    ]
    heading = [*title("A role for "), Span(metric, Ink.ACCENT)]
    return box(table(columns, width, listed.index(chosen)), size, (heading, []))


def how_to_keep(given: Mapping[Role, str], width: int) -> list[Line]:
    """With no frame and nothing cut off, so that it can be copied."""
    if not given:
        return [aside("  The log is read with the choice at once. No file is changed.")]
    return [
        aside("  To keep this, start runwatch with"),
        *_copyable(roles.flags(given), width),
        aside("  or put in runwatch.toml"),
        *(line for text in roles.toml_lines(given) for line in _copyable(text, width)),
    ]


def _copyable(text: str, width: int) -> list[Line]:
    return [[Span(part, Ink.STRONG)] for part in chop_cells(f"    {text}", width)]
