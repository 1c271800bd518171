"""The bottom line: the keys that matter here, a passing message, or what is being typed."""

from collections.abc import Callable, Sequence

from textual.geometry import Region

from runwatch.tui.drawing.box import Tile
from runwatch.tui.drawing.line import (
    Background,
    Ink,
    Line,
    Span,
    inked,
    on,
    padded,
    spread,
    width_of,
)
from runwatch.tui.keys import Scope, bindings_in
from runwatch.tui.selection import Prompt, Selection

# Help and quit, which close every list of hints and are never left out.
_LAST_HINTS = 2


def tile(
    selection: Selection,
    scopes: Sequence[Scope],
    hints: Sequence[tuple[str, str]],
    region: Region,
    press: Callable[[str], None],
) -> Tile:
    if selection.prompt:
        return Tile(region, [on(Background.BAR, _prompt(selection.prompt, region.width))])
    if selection.message:
        line = [Span(" "), inked(selection.message, Ink.STRONG)]
        return Tile(region, [on(Background.BAR, padded(line, region.width))])
    bindings = {binding.action: binding for binding in bindings_in(scopes)}
    buttons = [
        (next(iter(bindings[action].keys)), _hint(bindings[action].label, word))
        for action, word in hints
    ]
    last = buttons[-_LAST_HINTS:]
    room = region.width - sum(width_of(line) for _, line in last)
    shown = []
    for key, line in buttons[:-_LAST_HINTS]:
        if width_of(line) <= room:
            shown.append((key, line))
            room -= width_of(line)
    shown += [("", [Span(" " * room)]), *last]

    def click(column: int, _row: int) -> None:
        for key, line in shown:
            if 0 <= column < width_of(line):
                press(key)
            column -= width_of(line)

    return Tile(region, [on(Background.BAR, [span for _, line in shown for span in line])], click)


def _hint(key: str, word: str) -> Line:
    return [Span(f" {key}", Ink.ACCENT), Span(f" {word} ", Ink.QUIET)]


def _prompt(prompt: Prompt, width: int) -> Line:
    label = f" {prompt.label}: "
    text = prompt.text[-max(1, width - len(label) - 2) :]
    typed = [Span(label, Ink.ACCENT), Span(text, Ink.STRONG), Span("█", Ink.ACCENT)]
    return spread(typed, [*_hint("Enter", "done"), *_hint("Esc", "clear")], width)
