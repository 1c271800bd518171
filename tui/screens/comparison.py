"""Several runs on one chart, above a table of how they differ."""

from collections.abc import Callable, Sequence

from textual.geometry import Region

from runwatch.core.snapshot import RunSnapshot
from runwatch.insight.compare.differences import metric_names
from runwatch.insight.compare.means import MeanMetrics, averaged
from runwatch.insight.compare.repeats import Training, grouped, trainings_of
from runwatch.plot.viewport import OVERLAY_OPENING_SHARE, Trace, Viewport
from runwatch.tui.chart.style import LETTERS
from runwatch.tui.drawing.box import ENDS, Tile, notice
from runwatch.tui.drawing.line import Line
from runwatch.tui.keys import Scope
from runwatch.tui.screens.base import Hint
from runwatch.tui.screens.charted import ChartedScreen
from runwatch.tui.selection import Selection
from runwatch.tui.views import comparison

# The table leaves the chart the larger part of the screen.
_TABLE_SHARE = 0.45


class ComparisonScreen(ChartedScreen):
    """The runs of one page of the table have a colour and a letter; the rest lie behind, faint."""

    scopes = (Scope.OVERLAY, Scope.CHART, Scope.LIST)
    _noun = "run"
    _is_averaged = True
    _way_to_list: Hint = ("open_fleet", "fleet")

    def __init__(self, selection: Selection, in_order: Callable[[], Sequence[RunSnapshot]]) -> None:
        super().__init__(selection)
        self._viewport = Viewport(opening_share=OVERLAY_OPENING_SHARE)
        self._in_order = in_order
        self._ranks: dict[str, int] = {}
        self._first = 0
        self._means: tuple[list[RunSnapshot], list[RunSnapshot]] = [], []  # and what they are of
        self._runs_per_page = len(LETTERS)

    def tiles(self, region: Region) -> list[Tile]:
        runs, name = self._runs(), self._name()
        if name is None:
            why = (
                f"no metric matches “{self._filter}”"
                if self._filter
                else f"no {self._noun} has a curve"
            )
            return [Tile(region, notice("Overlay", why, region.size))]
        room = int(region.height * _TABLE_SHARE) - ENDS - 1
        self._runs_per_page = min(max(room, 1), len(LETTERS))
        page = self._page()
        above, below = region.split_horizontal(max(0, region.height - len(page) - ENDS - 1))
        entries = comparison.entries(runs, page, name, self._viewport.axis)
        viewport = self._viewport.suited_to(self._traces())
        place = self._place()
        chart = comparison.chart(
            entries, name, place, viewport, above.size, self.selection.ascii_only
        )
        table = comparison.legend(
            entries, page, self._all_names(), name, viewport, self._noun, below.size
        )
        return [self._chart_tile(above, chart), Tile(below, table, on_wheel=self.turn)]

    def heading(self, width: int) -> list[Line]:
        count, has_means = len(self._compared()), self._is_averaged and self._has_repeats()
        are_picked, way = bool(self._picked()), self._way_to_list[1]
        return [comparison.heading(count, are_picked, self._noun, way, has_means)]

    def hints(self) -> list[Hint]:
        more = [("turn", f"more {self._noun}s")] if len(self._runs()) > self._runs_per_page else []
        back = self._back_hint() if self._viewport.is_whole else [("back", "reset")]
        more += [("average", "apart" if self._is_averaged else "mean")] * self._has_repeats()
        return [*back, ("move", "metric"), *more, *self._chart_hints(), self._way_to_list]

    def turn(self, pages: int) -> None:
        self._first = max(0, self._page().start + pages * self._runs_per_page)

    def average(self) -> None:
        if self._has_repeats():
            self._is_averaged = not self._is_averaged
        else:
            self.selection.say(f"No two {self._noun}s differ only in their seed or fold")

    def _trainings(self, runs: list[RunSnapshot]) -> list[Training]:
        named = {run.key: run for run in self.selection.named_runs}
        trainings = []
        for run in (named[each.key] for each in runs):
            own = trainings_of([run])
            # A run's folds make one curve, but its trials are for the overlay of its stages.
            trainings += own if len(own) == 1 or len(grouped(own)[0]) == 1 else [Training(run, run)]
        return trainings

    def _compared(self) -> list[RunSnapshot]:
        places = {run.key: place for place, run in enumerate(self._in_order())}
        runs = [run for run in self._picked() or self._in_order() if run.sweep is None]
        return sorted(runs, key=lambda run: places.get(run.key, len(places)))

    def _with_means(self) -> list[RunSnapshot]:
        runs = self._compared()
        if runs != self._means[1]:
            names = {run.key: run.name for run in runs}
            self._means = averaged(self._trainings(runs), names), runs
        return self._means[0]

    def _has_repeats(self) -> bool:
        return any(isinstance(run.metrics, MeanMetrics) for run in self._with_means())

    def _picked(self) -> list[RunSnapshot]:
        return [run for run in self.selection.runs if run.key in self.selection.picked]

    def _runs(self) -> list[RunSnapshot]:
        """In their list's order, which is then held so that no run changes its colour."""
        runs = self._with_means() if self._is_averaged and self._has_repeats() else self._compared()
        if {run.key for run in runs} != self._ranks.keys():
            self._ranks = {run.key: place for place, run in enumerate(runs)}
            self._first, self._viewport = 0, self._viewport.whole()
        return sorted(runs, key=lambda run: self._ranks[run.key])

    def _page(self) -> range:
        count = len(self._ranks)
        first = max(0, min(self._first, count - self._runs_per_page))
        return range(first, min(count, first + self._runs_per_page))

    def _all_names(self) -> Sequence[str]:
        return metric_names(self._runs())

    def _traces(self) -> Sequence[Trace]:
        name = self._name()
        if name is None:
            return []
        entries = comparison.entries(self._runs(), self._page(), name, self._viewport.axis)
        return comparison.traces(entries)[::-1]
