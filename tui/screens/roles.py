"""Gives a metric a role, where the guess was wrong."""

from collections.abc import Mapping

from textual.geometry import Region

from runwatch.core.roles import Role
from runwatch.tui.drawing.box import ENDS, Tile
from runwatch.tui.drawing.table import window
from runwatch.tui.keys import Scope
from runwatch.tui.screens.base import Hint, ListScreen
from runwatch.tui.selection import Selection, View
from runwatch.tui.views import roles
from runwatch.wording.clauses import Clause
from runwatch.wording.roles import PURPOSES

_ROLES = list(PURPOSES)


class RolesScreen(ListScreen):
    """It stays open after a choice, to show what came of it and how to keep it."""

    scopes = (Scope.ROLES, Scope.LIST)

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._metric = ""
        self._index = 0
        self._rows = range(0)

    def show(self, metric: str) -> None:
        played = {role for role, each in self.selection.run.roles.items() if each.key == metric}
        self._metric = metric
        self._index = next((at for at, role in enumerate(_ROLES) if role in played), 0)
        self.selection.open(View.ROLES)

    def tiles(self, region: Region) -> list[Tile]:
        given = self._given()
        advice = roles.how_to_keep(given, region.width)[: region.height // 2]
        height = min(region.height - len(advice), len(_ROLES) + ENDS + 1)
        above, below = region.split_horizontal(height)
        self.page_length = height - ENDS - 1
        rows = self._rows = window(self._rows.start, self._index, len(_ROLES), self.page_length)
        listed, chosen = _ROLES[rows.start : rows.stop], _ROLES[self._index]
        lines = roles.panel(self.selection.run, self._metric, listed, chosen, above.size)
        return [
            Tile(above, lines, lambda _, row: self._click_row(rows, row - 2), self.move),
            Tile(below, advice),
        ]

    def hints(self) -> list[Hint]:
        is_given = self._given().get(_ROLES[self._index]) == self._metric
        give = ("give_role", "take it back" if is_given else "give it")
        return [*self._back_hint(), give, ("move", "role")]

    def banners(self) -> list[Clause]:
        return self._run_banners()

    def give_role(self) -> None:
        role, given = _ROLES[self._index], dict(self._given())
        if given.get(role) == self._metric:
            del given[role]
        else:
            # A number has one role, except that a loss can be the score too.
            for other, key in self._given().items():
                if key == self._metric and Role.SCORE not in (role, other):
                    del given[other]
            given[role] = self._metric
        self.selection.given_roles[self.selection.whole_run.key] = given

    def _given(self) -> Mapping[Role, str]:
        return self.selection.given_roles.get(self.selection.whole_run.key, {})

    def _place(self) -> tuple[int, int]:
        return self._index, len(_ROLES)

    def _choose(self, index: int) -> None:
        self._index = index
