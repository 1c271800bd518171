"""The screens, each imported and made when it is first needed, so that the app starts sooner."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from runwatch.core.snapshot import Kind, State
from runwatch.tui.screens.base import Screen
from runwatch.tui.screens.dashboard import DashboardScreen
from runwatch.tui.screens.waiting import WaitingScreen
from runwatch.tui.selection import Selection, View

if TYPE_CHECKING:
    from runwatch.tui.screens.fleet import FleetScreen
    from runwatch.tui.screens.log import LogScreen
    from runwatch.tui.screens.roles import RolesScreen


class Registry:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self.waiting = WaitingScreen(selection)
        self.dashboard = DashboardScreen(
            selection, lambda place: self.log.show(place), lambda name: self.roles.show(name)
        )

    def current(self) -> Screen:
        view = self._selection.view_stack[-1]
        if view is not View.HELP and not self._selection.runs:
            return self.waiting
        if view in (View.RUN, View.STAGE):
            return self._for_run()
        screen: Screen = getattr(self, view.name.lower())  # each is made when first asked for
        return screen

    def close(self, but: Screen | None = None) -> None:
        for made in vars(self).values():
            if isinstance(made, Screen) and made is not but:
                made.close()

    def _for_run(self) -> Screen:
        run = self._selection.run
        if run.sweep is not None:
            return self.sweep
        if run.kind is Kind.TEXT:
            return self.waiting if run.state is State.PENDING else self.log
        return self.dashboard

    @cached_property
    def log(self) -> LogScreen:
        from runwatch.tui.screens.log import LogScreen

        return LogScreen(self._selection)

    @cached_property
    def events(self) -> Screen:
        from runwatch.tui.screens.events import EventsScreen

        return EventsScreen(self._selection, self.dashboard, self.log)

    @cached_property
    def fleet(self) -> FleetScreen:
        from runwatch.tui.screens.fleet import FleetScreen

        return FleetScreen(self._selection)

    @cached_property
    def ranking(self) -> Screen:
        from runwatch.tui.screens.ranking import RankingScreen

        return RankingScreen(self._selection, self.fleet.rows)

    @cached_property
    def comparison(self) -> Screen:
        from runwatch.tui.screens.comparison import ComparisonScreen

        return ComparisonScreen(self._selection, self.fleet.rows)

    @cached_property
    def stages(self) -> Screen:
        from runwatch.tui.screens.stages import StagesScreen

        return StagesScreen(self._selection)

    @cached_property
    def stage_comparison(self) -> Screen:
        from runwatch.tui.screens.stages import StageComparisonScreen

        return StageComparisonScreen(self._selection)

    @cached_property
    def roles(self) -> RolesScreen:
        from runwatch.tui.screens.roles import RolesScreen

        return RolesScreen(self._selection)

    @cached_property
    def settings(self) -> Screen:
        from runwatch.tui.screens.settings import SettingsScreen

        return SettingsScreen(self._selection)

    @cached_property
    def sweep(self) -> Screen:
        from runwatch.tui.screens.sweep import SweepScreen

        return SweepScreen(self._selection)

    @cached_property
    def help(self) -> Screen:
        from runwatch.tui.screens.help import HelpScreen

        return HelpScreen(self._selection)
