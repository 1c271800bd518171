"""The keys, and what the marks mean."""

from textual.geometry import Region

from runwatch.tui.drawing.box import ENDS, SIDES, Tile, aside, box, title
from runwatch.tui.drawing.line import Line
from runwatch.tui.keys import Scope
from runwatch.tui.screens.base import Hint, ListScreen
from runwatch.tui.views.help import help_lines
from runwatch.wording.clauses import Clause


class HelpScreen(ListScreen):
    scopes = (Scope.LIST,)
    _top = _lowest_top = 0

    def tiles(self, region: Region) -> list[Tile]:
        self.page_length = region.height - ENDS
        lines = help_lines(region.width - SIDES, self.page_length)
        self._lowest_top = max(0, len(lines) - self.page_length)
        self._top = min(self._top, self._lowest_top)
        more = aside("j for more ↓" if self._top < self._lowest_top else "")
        panel = box(lines[self._top :], region.size, (title("Keys"), []), ([], more))
        return [Tile(region, panel, on_wheel=self.move)]

    def heading(self, width: int) -> list[Line]:
        return []

    def banners(self) -> list[Clause]:
        return []

    def hints(self) -> list[Hint]:
        return [*self._back_hint(), *([("move", "scroll")] if self._lowest_top else [])]

    def _place(self) -> tuple[int, int]:
        return self._top, self._lowest_top + 1

    def _choose(self, index: int) -> None:
        self._top = index
