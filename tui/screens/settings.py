"""A run's settings, with those first in which it differs from the others."""

from functools import partial

from textual.geometry import Region

from runwatch.insight.compare.settings import differing_settings
from runwatch.tui.drawing.box import ENDS, Tile, notice
from runwatch.tui.keys import Scope
from runwatch.tui.screens.base import Hint, ListScreen
from runwatch.tui.selection import Prompt
from runwatch.tui.views import settings
from runwatch.wording.clauses import Clause

_NONE = "the log prints none before it trains, and no file beside it has any"


class SettingsScreen(ListScreen):
    scopes = (Scope.SETTINGS, Scope.LIST)
    _top = _lowest_top = 0
    _filter = ""

    def tiles(self, region: Region) -> list[Tile]:
        config, words = self.selection.run.config, self._filter.lower().split()
        differing = set(differing_settings([run.config for run in self.selection.runs]))
        rows = [
            (name, config[name])
            for name in sorted(config, key=lambda name: name not in differing)
            if all(word in f"{name} {config[name]}".lower() for word in words)
        ]
        if not rows:
            why = f"no setting matches “{self._filter}”" if config else _NONE
            return [Tile(region, notice("Settings", why, region.size))]
        self.page_length = region.height - ENDS
        self._lowest_top = max(0, len(rows) - self.page_length)
        self._top = min(self._top, self._lowest_top)
        shown = range(self._top, min(len(rows), self._top + self.page_length))
        lines = settings.panel(rows, shown, differing, self._filter, region.size)
        return [Tile(region, lines, on_wheel=self.move)]

    def banners(self) -> list[Clause]:
        return self._run_banners()

    def hints(self) -> list[Hint]:
        scroll = [("move", "scroll")] if self._lowest_top else []
        return [*self._back_hint(), *scroll, ("filter_settings", "filter"), *self._run_hint()]

    def dismiss(self) -> bool:
        had_filter, self._filter = bool(self._filter), ""
        return had_filter

    def filter_settings(self) -> None:
        apply = partial(setattr, self, "_filter")
        self.selection.prompt = Prompt("Filter settings", apply, self._filter)

    def _place(self) -> tuple[int, int]:
        return self._top, self._lowest_top + 1

    def _choose(self, index: int) -> None:
        self._top = index
