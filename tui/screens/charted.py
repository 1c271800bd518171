"""What the dashboard and the comparison share: a chosen metric, and the keys of its chart."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace

from textual.geometry import Region

from runwatch.plot.viewport import MOST_SMOOTHING, Trace, Viewport, axes_of
from runwatch.tui.drawing.box import Tile
from runwatch.tui.screens.base import Hint, ListScreen
from runwatch.tui.selection import Prompt, Selection
from runwatch.tui.views.chart import Chart

_ZOOM = 2
_PAN_SHARE = 0.25
_USUAL_PLOT_WIDTH = 80  # for keys that come before the first frame


class ChartedScreen(ListScreen):
    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._viewport = Viewport()
        self._metric: str | None = None
        self._filter = ""
        self._plot_width = _USUAL_PLOT_WIDTH

    @abstractmethod
    def _all_names(self) -> Sequence[str]: ...

    @abstractmethod
    def _traces(self) -> Sequence[Trace]:
        """Those of the chosen metric. The cursor stops on the points of the first."""

    def move_cursor(self, direction: int) -> None:
        share = direction / self._plot_width
        self._change(lambda viewport, traces: viewport.with_cursor_moved(share, traces))

    def zoom(self, direction: int) -> None:
        self._change(lambda viewport, traces: viewport.zoomed(_ZOOM**direction, traces))

    def pan(self, direction: int) -> None:
        if self._viewport.span is None:
            self.selection.say("All of it is in view; z zooms in")
        self._change(lambda viewport, traces: viewport.panned(direction * _PAN_SHARE, traces))

    def smooth(self, direction: int) -> None:
        level = min(max(self._viewport.smoothing + direction, 0), MOST_SMOOTHING)
        self._viewport = replace(self._viewport, smoothing=level)

    def toggle_log_scale(self) -> None:
        self._viewport = replace(self._viewport, is_log=not self._viewport.is_log)
        if self._viewport.is_log and not any((t.series.max or 0) > 0 for t in self._traces()):
            self.selection.say("A log scale needs values above zero")

    def next_axis(self) -> None:
        if len(axes_of(self._traces())) == 1:
            self.selection.say("There is no time, epoch or token count to plot this against")
        self._change(Viewport.on_next_axis)

    def filter_metrics(self) -> None:
        self.selection.prompt = Prompt("Filter metrics", self._set_filter, self._filter)

    def dismiss(self) -> bool:
        if not self._viewport.is_whole:
            self._viewport = self._viewport.whole()
            return True
        had_filter, self._filter = bool(self._filter), ""
        return had_filter

    def _chart_hints(self) -> list[Hint]:
        return [
            ("move_cursor", "cursor"),
            ("zoom", "zoom"),
            *([("pan", "pan")] if self._viewport.span else []),
            ("smooth", "smooth"),
            ("toggle_log_scale", "log scale"),
            ("next_axis", "axis"),
            ("filter_metrics", "filter"),
        ]

    def _set_filter(self, text: str) -> None:
        self._filter = text

    def _names(self) -> Sequence[str]:
        words = self._filter.lower().split()
        return [name for name in self._all_names() if all(word in name.lower() for word in words)]

    def _name(self) -> str | None:
        names = self._names()
        return self._metric if self._metric in names else next(iter(names), None)

    def _place(self) -> tuple[int, int]:
        names = self._names()
        return names.index(self._metric) if self._metric in names else 0, len(names)

    def _choose(self, index: int) -> None:
        self._metric = self._names()[index]

    def _change(self, change: Callable[[Viewport, Sequence[Trace]], Viewport]) -> None:
        if traces := self._traces():
            self._viewport = change(self._viewport.suited_to(traces), traces)

    def _chart_tile(self, region: Region, chart: Chart) -> Tile:
        figure = chart.figure
        if figure is None:
            return Tile(region, chart.lines)
        self._plot_width = len(figure.plot_columns)

        def put_cursor(column: int, _row: int) -> None:
            self._change(
                lambda viewport, traces: viewport.with_cursor_at(chart.x_at(column), traces)
            )

        return Tile(region, chart.lines, put_cursor, lambda notches: self.zoom(-notches))
