"""The screens, each imported and made when it is first needed, so that the app starts sooner."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from runwatch.core.snapshot import Kind, State
from runwatch.tui.desk import Desk, View
from runwatch.tui.screens.base import Screen
from runwatch.tui.screens.dashboard import DashboardScreen
from runwatch.tui.screens.waiting import WaitingScreen

if TYPE_CHECKING:
    from runwatch.tui.screens.fleet import FleetScreen
    from runwatch.tui.screens.log import LogScreen


class Catalogue:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.waiting = WaitingScreen(desk)
        self.dashboard = DashboardScreen(desk, lambda place: self.log.show(place))

    def current(self) -> Screen:
        view = self._desk.trail[-1]
        if view is not View.HELP and not self._desk.runs:
            return self.waiting
        match view:
            case View.RUN:
                return self._for_run()
            case View.EVENTS:
                return self.events
            case View.LOG:
                return self.log
            case View.FLEET:
                return self.fleet
            case View.COMPARISON:
                return self.comparison
            case View.HELP:
                return self.help

    def close(self, but: Screen | None = None) -> None:
        for made in vars(self).values():
            if isinstance(made, Screen) and made is not but:
                made.close()

    def _for_run(self) -> Screen:
        run = self._desk.run
        if run.sweep is not None:
            return self.sweep
        if run.kind is Kind.TEXT:
            return self.waiting if run.state is State.PENDING else self.log
        return self.dashboard

    @cached_property
    def log(self) -> LogScreen:
        from runwatch.tui.screens.log import LogScreen

        return LogScreen(self._desk)

    @cached_property
    def events(self) -> Screen:
        from runwatch.tui.screens.events import EventsScreen

        return EventsScreen(self._desk, self.dashboard, self.log)

    @cached_property
    def fleet(self) -> FleetScreen:
        from runwatch.tui.screens.fleet import FleetScreen

        return FleetScreen(self._desk)

    @cached_property
    def comparison(self) -> Screen:
        from runwatch.tui.screens.comparison import ComparisonScreen

        return ComparisonScreen(self._desk, self.fleet.rows)

    @cached_property
    def sweep(self) -> Screen:
        from runwatch.tui.screens.sweep import SweepScreen

        return SweepScreen(self._desk)

    @cached_property
    def help(self) -> Screen:
        from runwatch.tui.screens.help import HelpScreen

        return HelpScreen(self._desk)
