"""Puts tiles on the screen, and sends the terminal only the lines that changed."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from runwatch.tui.drawing.box import Tile
from runwatch.tui.drawing.line import Line, padded
from runwatch.tui.terminal.palette import Palette


class Pane(Widget):
    """Shows one tile after another. Its text is never read as markup."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._place = Region()
        self._palette = Palette()
        self._lines: list[Line] = []
        self._strips: dict[int, Strip] = {}

    def show(self, tile: Tile, palette: Palette) -> None:
        place = tile.region
        before, self._lines = self._lines, [*tile.lines, *[[]] * place.height][: place.height]
        if (place, palette) != (self._place, self._palette):
            self._place, self._palette = place, palette
            self._strips.clear()
            self.styles.offset = place.x, place.y
            self.styles.width, self.styles.height = place.size
            self.refresh()
            return
        changed = [row for row, line in enumerate(self._lines) if line != before[row]]
        for row in changed:
            self._strips.pop(row, None)
        if changed:
            self.refresh(*(Region(0, row, place.width, 1) for row in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        return [self._strip(row).crop(crop.x, crop.right) for row in crop.line_range]

    def _strip(self, row: int) -> Strip:
        if row not in self._strips:
            line = padded(self._lines[row] if row < len(self._lines) else [], self._place.width)
            self._strips[row] = Strip(self._palette.segments(line), self._place.width).simplify()
        return self._strips[row]


class Board(Widget):
    """As many panes as there are tiles. Those left over are kept, with no size, for later."""

    def __init__(self) -> None:
        super().__init__()
        self._panes: list[Pane] = []

    def compose(self) -> ComposeResult:
        yield from self._panes

    def show(self, tiles: Sequence[Tile], palette: Palette) -> None:
        added = [Pane() for _ in range(len(tiles) - len(self._panes))]
        self._panes += added
        for at, pane in enumerate(self._panes):
            pane.show(tiles[at] if at < len(tiles) else Tile(Region(), ()), palette)
        if added and self.is_attached:
            self.mount(*added)
