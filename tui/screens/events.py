"""A run's incidents, with the chosen one shown in the log and on a chart."""

from textual.geometry import Region

from runwatch.core.snapshot import Event, RunSnapshot
from runwatch.engine.rawlog import readable_source
from runwatch.insight.compare.stages import stages_as_runs
from runwatch.plot.viewport import Viewport
from runwatch.tui.drawing.box import ENDS, Tile, notice
from runwatch.tui.drawing.table import window
from runwatch.tui.keys import Scope
from runwatch.tui.screens.base import Hint, ListScreen
from runwatch.tui.screens.dashboard import DashboardScreen
from runwatch.tui.screens.excerpt import Excerpt
from runwatch.tui.screens.log import LogScreen
from runwatch.tui.selection import Selection, View
from runwatch.tui.views import events
from runwatch.tui.views.chart import metric_chart
from runwatch.tui.views.layout import events_layout
from runwatch.tui.views.metrics import traces
from runwatch.wording import metrics
from runwatch.wording.events import pressing_first


class EventsScreen(ListScreen):
    scopes = (Scope.EVENTS, Scope.LIST)

    def __init__(self, selection: Selection, dashboard: DashboardScreen, log: LogScreen) -> None:
        super().__init__(selection)
        self._dashboard, self._log = dashboard, log
        self._chosen: tuple[str, str] | None = None  # the run's key and the event's id
        self._rows = range(0)
        self._excerpt = Excerpt(selection)

    def tiles(self, region: Region) -> list[Tile]:
        run, event = self.selection.run, self._event()
        if event is None:
            return [Tile(region, notice("Events", events.why_none(run), region.size))]
        index, count = self._place()
        stage = self._stage_of(event)
        name = metrics.showing(stage, event) or next(iter(metrics.listed(stage)), None)
        source = readable_source(run, event.place)
        detail = events.detail(run, event, region.width, max(ENDS + 1, region.height // 3))
        if events.are_whole_in_list(run, region.width) and not events.advice_on(run, event):
            detail = []
        layout = events_layout(region, count, len(detail), source is not None, name is not None)
        self.page_length = layout.listing.height - ENDS - 1
        rows = self._rows = window(self._rows.start, index, count, self.page_length)
        listing = events.panel(run, rows, index, layout.listing.size)
        tiles = [
            Tile(layout.listing, listing, lambda _, row: self._click_row(rows, row - 2), self.move),
            Tile(layout.detail, detail),
        ]
        if source and event.place and event.place.line and layout.excerpt.height:
            lines = self._excerpt.lines(source, event.place.line, layout.excerpt)
            tiles.append(Tile(layout.excerpt, lines, lambda *_: self.show_line()))
        if name is not None and layout.chart.height:
            tiles.append(self._chart(name, event, layout.chart))
        return tiles

    def hints(self) -> list[Hint]:
        own = [("move", "event"), ("show_line", "log line"), ("show_chart", "chart")]
        return [*self._back_hint(), *(own if self.selection.run.events else []), *self._run_hint()]

    def close(self) -> None:
        self._excerpt.close()

    def show_line(self) -> None:
        event = self._event()
        if event is None or event.place is None:
            self.show_chart()
        else:
            if self.selection.run.is_of_last_stage(event):
                self._dashboard.point_at(event)
            self._log.show(event.place)

    def show_chart(self) -> None:
        selection, event = self.selection, self._event()
        if event is None:
            return
        if selection.run.is_of_last_stage(event):
            selection.open(View.STAGE if selection.open_stage else View.RUN)
        else:
            selection.show_stage(event.stage)
        self._dashboard.point_at(event)

    def _stage_of(self, event: Event) -> RunSnapshot:
        """That which has the curves to go with it."""
        run = self.selection.run
        return run if run.is_of_last_stage(event) else stages_as_runs(run)[event.stage]

    def _chart(self, name: str, event: Event, region: Region) -> Tile:
        run, viewport = self._stage_of(event), Viewport()
        if event.step is not None:
            viewport = viewport.with_cursor_at_step(event.step, traces(run, name))
        chart = metric_chart(run, name, viewport, region.size, self.selection.ascii_only)
        return Tile(region, chart.lines, lambda *_: self.show_chart())

    def _event(self) -> Event | None:
        run = self.selection.run
        chosen = (event for event in run.events if (run.key, event.id) == self._chosen)
        return next(chosen, None) or next(iter(pressing_first(run)), None)

    def _place(self) -> tuple[int, int]:
        events, event = self.selection.run.events, self._event()
        return events.index(event) if event else 0, len(events)

    def _choose(self, index: int) -> None:
        self._chosen = self.selection.run.key, self.selection.run.events[index].id
