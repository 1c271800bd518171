"""A table of configurations, as a grid."""

from collections.abc import Sequence

from textual.geometry import Region

from runwatch.core.snapshot import Sweep
from runwatch.tui.drawing.box import ENDS, Tile
from runwatch.tui.drawing.table import window
from runwatch.tui.keys import Scope
from runwatch.tui.screens.base import Hint, ListScreen
from runwatch.tui.selection import Selection
from runwatch.tui.views import sweep as views
from runwatch.wording.clauses import Clause
from runwatch.wording.grid import Grid, axes, grid, is_scattered, measurements


class SweepScreen(ListScreen):
    scopes = (Scope.SWEEP, Scope.LIST)

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._measurement: str | None = None
        self._down: str | None = None
        self._across: str | None = None
        self._slice = self._part = 0
        self._parts = 1
        self._is_reversed = False

    def tiles(self, region: Region) -> list[Tile]:
        names, (index, count) = measurements(self._sweep()), self._place()
        table = self._grid()
        main, side = views.layout(table, names, region)
        lines, self._parts = views.panel(table, self._slice, self._part, main.size)
        rows = window(0, index, count, side.height - ENDS)
        listing = views.measurement_list(names, rows, index, side.size)
        return [
            Tile(main, lines, on_wheel=self.turn),
            Tile(side, listing, lambda _, row: self._click_row(rows, row - 1), self.move),
        ]

    def hints(self) -> list[Hint]:
        turning = [("next_across", "across"), ("next_down", "down")]
        if is_scattered(self._sweep()):
            turning = [("next_down", "reverse")]
        elif len(axes(self._sweep())) < 2:
            turning = []
        return [
            *self._run_hint(),
            ("move", "measurement"),
            *turning,
            *([("next_slice", "slice")] if self._grid().slices > 1 else []),
            *([("turn", "more")] if self._parts > 1 else []),
            ("open_log", "log"),
        ]

    def banners(self) -> list[Clause]:
        return self._run_banners()

    def turn(self, pages: int) -> None:
        self._part = (self._part + pages) % self._parts

    def next_across(self) -> None:
        table = self._grid()
        self._across = _after(table.across, axes(self._sweep()))
        self._down = table.across if self._across == table.down else table.down

    def next_down(self) -> None:
        if is_scattered(self._sweep()):
            self._is_reversed, self._part = not self._is_reversed, 0
            return
        table = self._grid()
        self._down = _after(table.down, axes(self._sweep()))
        self._across = table.down if self._down == table.across else table.across

    def next_slice(self, direction: int) -> None:
        self._slice = (self._slice + direction) % self._grid().slices

    def _sweep(self) -> Sweep:
        assert self.selection.run.sweep is not None
        return self.selection.run.sweep

    def _grid(self) -> Grid:
        sweep = self._sweep()
        names = axes(sweep)
        is_turned = len(names) > 1 and self._down in names and self._across in names
        down, across = (self._down, self._across) if is_turned else (None, None)
        measurement = self._measurement if self._measurement in sweep.measurements else None
        return grid(sweep, measurement, down, across, self._slice, self._is_reversed)

    def _place(self) -> tuple[int, int]:
        names, shown = measurements(self._sweep()), self._grid().measurement
        return names.index(shown) if shown in names else 0, len(names)

    def _choose(self, index: int) -> None:
        self._measurement = measurements(self._sweep())[index]


def _after(name: str, names: Sequence[str]) -> str:
    return names[(names.index(name) + 1) % len(names)] if name in names else name
