"""A run's incidents, with the chosen one shown on a chart."""

from textual.geometry import Region

from runwatch.core.snapshot import Event
from runwatch.tui.chart.viewport import Viewport
from runwatch.tui.desk import Desk, View
from runwatch.tui.drawing.box import ENDS, Tile, notice
from runwatch.tui.drawing.table import window
from runwatch.tui.keys import Scope
from runwatch.tui.screens.base import Hint, ListScreen
from runwatch.tui.screens.dashboard import DashboardScreen
from runwatch.tui.screens.log import LogScreen
from runwatch.tui.views import incidents, metrics
from runwatch.tui.views.chart import metric_chart

_LEAST_CHART_HEIGHT = 9


class EventsScreen(ListScreen):
    scopes = (Scope.EVENTS, Scope.LIST)

    def __init__(self, desk: Desk, dashboard: DashboardScreen, log: LogScreen) -> None:
        super().__init__(desk)
        self._dashboard, self._log = dashboard, log
        self._chosen: tuple[str, str] | None = None  # the run's key and the event's id
        self._rows = range(0)

    def tiles(self, region: Region) -> list[Tile]:
        run, event = self.desk.run, self._event()
        if event is None:
            return [Tile(region, notice("Events", incidents.why_none(run), region.size))]
        index, count = self._place()
        name = metrics.showing(run, event) or next(iter(metrics.listed(run)), None)
        detail = incidents.detail(run, event, region.width, max(ENDS + 1, region.height // 3))
        height = max(0, region.height - len(detail))
        if name is not None and height - _LEAST_CHART_HEIGHT > ENDS + min(count, 4):
            height = min(count + ENDS + 1, height - _LEAST_CHART_HEIGHT)
        above, rest = region.split_horizontal(height)
        middle, below = rest.split_horizontal(min(len(detail), rest.height))
        self.page_length = height - ENDS - 1
        rows = self._rows = window(self._rows.start, index, count, self.page_length)
        listing = incidents.panel(run, rows, index, above.size)
        tiles = [
            Tile(above, listing, lambda _, row: self._click_row(rows, row - 2), self.move),
            Tile(middle, detail, lambda *_: self.show_line()),
        ]
        if name is not None and below.height:
            viewport = Viewport()
            if event.step is not None:
                viewport = viewport.with_cursor_at_step(event.step, metrics.traces(run, name))
            chart = metric_chart(run, name, viewport, below.size, self.desk.ascii_only)
            tiles.append(Tile(below, chart.lines, lambda *_: self.show_chart()))
        return tiles

    def hints(self) -> list[Hint]:
        own = [("move", "event"), ("show_line", "log line"), ("show_chart", "chart")]
        return [*self._back_hint(), *(own if self.desk.run.events else []), *self._run_hint()]

    def show_line(self) -> None:
        event = self._event()
        if event is None or event.place is None:
            self.show_chart()
        else:
            self._dashboard.point_at(event)
            self._log.show(event.place)

    def show_chart(self) -> None:
        if event := self._event():
            self._dashboard.point_at(event)
            self.desk.open(View.RUN)

    def _event(self) -> Event | None:
        run = self.desk.run
        chosen = (event for event in run.events if (run.key, event.id) == self._chosen)
        return next(chosen, run.worst_event)

    def _place(self) -> tuple[int, int]:
        events, event = self.desk.run.events, self._event()
        return events.index(event) if event else 0, len(events)

    def _choose(self, index: int) -> None:
        self._chosen = self.desk.run.key, self.desk.run.events[index].id
