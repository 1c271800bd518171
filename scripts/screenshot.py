"""Take the README's picture: run the real command on a pseudo-terminal, and paint what it shows.

    python scripts/screenshot.py
    python scripts/screenshot.py --size 80x24 --keys f --output fleet.svg -- runs/ --theme light

It needs the `test` extra. Lines, blocks and Braille are painted as shapes, so that the picture
is the same whatever fonts its viewer has.
"""

import argparse
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

import pyte

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.terminal import Terminal, runwatch_on_terminal  # noqa: E402

WIDTH, HEIGHT, BASELINE, MARGIN = 9, 20, 15, 10  # of a cell, in pixels
FONT = "font:15px ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono',monospace"
# Paths from the middle of a cell.
STROKES = {
    "─": "m-4.5 0h9",
    "│": "m0-10v20",
    "┊": "m0-8v4m0 6v4",
    "╭": "m0 10v-5.5q0-4.5 4.5-4.5",
    "╮": "m0 10v-5.5q0-4.5-4.5-4.5",
    "╰": "m0-10v5.5q0 4.5 4.5 4.5",
    "╯": "m0-10v5.5q0 4.5-4.5 4.5",
    "└": "m0-10v10h4.5",
    "┤": "h-4.5m4.5-10v20",
    "┬": "v6m-4.5-6h9",
    "┴": "v-10m-4.5 10h9",
}
FILLS = {"━": "m-4.5-2h9v4h-9z", "╸": "m-4.5-2h4.5v4h-4.5z"} | {
    block: f"m-4.5 10h9v-{eighths * HEIGHT / 8}h-9z" for eighths, block in enumerate("▁▂▃▄▅▆▇█", 1)
}
# The column and row of the dot that each bit of a Braille character stands for.
DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
BRAILLE = range(0x2800, 0x2900)
PENS = {
    "stroke": 'fill="none" stroke="{}" stroke-width="1.2"',
    "fill": 'fill="{}"',
    "dot": 'stroke="{}" stroke-width="3.2" stroke-linecap="round"',
}
QUIET_SECONDS = 1.0


def picture(screen: pyte.Screen) -> str:
    rows = [[screen.buffer[y][x] for x in range(screen.columns)] for y in range(screen.lines)]
    page = Counter(_colours(cell)[1] for row in rows for cell in row).most_common(1)[0][0]
    width, height = screen.columns * WIDTH + 2 * MARGIN, screen.lines * HEIGHT + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" style="{FONT}">',
        f'<rect width="{width}" height="{height}" rx="{MARGIN}" fill="{page}"/>',
        f'<g transform="translate({MARGIN} {MARGIN})">',
        *_backgrounds(rows, page),
        *_shapes(rows),
        *_words(rows),
        "</g></svg>",
    ]
    return "\n".join(parts) + "\n"


def _colours(cell: pyte.screens.Char) -> tuple[str, str]:
    """A terminal's own and named colours are painted as a dark terminal has them."""
    names = {"brightblack": "gray", "brown": "gold", "brightblue": "cornflowerblue"}
    ink, paper = (
        f"#{name}"
        if re.fullmatch("[0-9a-f]{6}", name)
        else {**names, "default": own}.get(name, name)
        for name, own in ((cell.fg, "#ddd"), (cell.bg, "#111"))
    )
    return (paper, ink) if cell.reverse else (ink, paper)


def _backgrounds(rows: list[list[pyte.screens.Char]], page: str) -> Iterator[str]:
    for y, row in enumerate(rows):
        x = 0
        for paper, cells in groupby(row, key=lambda cell: _colours(cell)[1]):
            width = len(list(cells)) * WIDTH
            if paper != page:
                yield f'<path d="M{x} {y * HEIGHT}h{width}v{HEIGHT}h-{width}z" fill="{paper}"/>'
            x += width


def _shape(character: str) -> tuple[str, list[str]] | None:
    """The pen and the paths for a character that is no letter."""
    if character in STROKES:
        return "stroke", [STROKES[character]]
    if character in FILLS:
        return "fill", [FILLS[character]]
    if len(character) == 1 and ord(character) in BRAILLE:
        raised = (place for bit, place in enumerate(DOTS) if ord(character) >> bit & 1)
        return "dot", [f"m{(x - 0.5) * WIDTH / 2} {(y - 1.5) * HEIGHT / 4}h0" for x, y in raised]
    return None


def _shapes(rows: list[list[pyte.screens.Char]]) -> Iterator[str]:
    paths = defaultdict(list)
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            if shape := _shape(cell.data):
                middle = f"M{(x + 0.5) * WIDTH:g} {(y + 0.5) * HEIGHT:g}"
                paths[shape[0], _colours(cell)[0]] += [middle + path for path in shape[1]]
    for (pen, ink), steps in paths.items():
        yield f'<path {PENS[pen].format(ink)} d="{"".join(steps)}"/>'


def _words(rows: list[list[pyte.screens.Char]]) -> Iterator[str]:
    def style(cell: pyte.screens.Char) -> str | None:
        if not cell.data.strip() or _shape(cell.data):
            return None
        return f'fill="{_colours(cell)[0]}"' + ' font-weight="bold"' * cell.bold

    for y, row in enumerate(rows):
        x = 0
        for attributes, cells in groupby(row, key=style):
            word = [cell.data for cell in cells]
            if attributes:
                place = f'x="{x * WIDTH}" y="{y * HEIGHT + BASELINE}"'
                length = f'textLength="{len(word) * WIDTH}"'
                yield f"<text {place} {length} {attributes}>{escape(''.join(word))}</text>"
            x += len(word)


def settle(terminal: Terminal) -> None:
    """Wait until the logs are read, and then long enough for the last frame to arrive."""
    terminal.wait_until(lambda: "quit" in terminal.text and "Reading" not in terminal.text)
    until = time.monotonic() + QUIET_SECONDS
    terminal.wait_until(lambda: time.monotonic() > until)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("arguments", nargs="*", default=["--demo"], help="for runwatch")
    parser.add_argument("--size", default="136x41", help="COLUMNSxROWS")
    parser.add_argument("--keys", default="2", help="pressed before the picture is taken")
    parser.add_argument("--output", type=Path, default=ROOT / "docs" / "screenshot.svg")
    options = parser.parse_args()
    size = tuple(map(int, options.size.split("x")))
    environment = {"COLORTERM": "truecolor"}
    with runwatch_on_terminal(*options.arguments, size=size, env=environment) as terminal:
        settle(terminal)
        terminal.press(options.keys)
        settle(terminal)
        options.output.write_text(picture(terminal.screen), encoding="utf-8")
        terminal.press("q")
        terminal.wait_for_exit()


if __name__ == "__main__":
    main()
