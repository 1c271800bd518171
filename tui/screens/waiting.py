"""Before there is anything to show."""

from textual.geometry import Region

from runwatch.tui.drawing.box import Tile, notice
from runwatch.tui.screens.base import Hint, Screen
from runwatch.wording.clauses import Clause


class WaitingScreen(Screen):
    def tiles(self, region: Region) -> list[Tile]:
        if self.selection.runs:
            name, why = (
                self.selection.run.name,
                "Its figures will show here as soon as it writes a line.",
            )
        else:
            name, why = "No runs yet", "Waiting for a log. New ones show here as they appear."
        return [Tile(region, notice(name, why, region.size))]

    def hints(self) -> list[Hint]:
        return [
            *self._run_hint(),
            *([("open_fleet", "fleet")] if len(self.selection.runs) > 1 else []),
        ]

    def banners(self) -> list[Clause]:
        return self._run_banners() if self.selection.runs else super().banners()
