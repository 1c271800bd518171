"""A run's folds, seeds or trials: as a list, and on one chart."""

from collections.abc import Sequence

from textual.geometry import Region

from runwatch.core.snapshot import RunSnapshot
from runwatch.insight.compare.repeats import Training, trainings_of
from runwatch.insight.compare.stages import stages_as_runs
from runwatch.tui.drawing.box import ENDS, Tile, notice
from runwatch.tui.drawing.table import window
from runwatch.tui.keys import Scope
from runwatch.tui.screens.base import Hint, ListScreen
from runwatch.tui.screens.comparison import ComparisonScreen
from runwatch.tui.screens.previews import LEAST_PREVIEW_HEIGHT, previews
from runwatch.tui.selection import Selection, View
from runwatch.tui.views import stages
from runwatch.tui.views.fleet import PICK_MARGIN


class StagesScreen(ListScreen):
    scopes = (Scope.STAGES, Scope.LIST)

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._chosen: dict[str, int] = {}  # by the run's key; without a choice, the last
        self._rows = range(0)

    def tiles(self, region: Region) -> list[Tile]:
        run = self.selection.whole_run
        index, count = self._place()
        if not count:
            return [Tile(region, notice("Stages", "this log has no training", region.size))]
        shown, summary = stages_as_runs(run), stages.summary(run, region.width)
        around = ENDS + 1 + len(summary)
        has_charts = region.height - around - count >= LEAST_PREVIEW_HEIGHT and shown[index].metrics
        above, below = region.split_horizontal(around + count if has_charts else region.height)
        self.page_length = above.height - around
        rows = self._rows = window(self._rows.start, index, count, self.page_length)
        picked = {at for at in rows if shown[at].key in self.selection.picked_stages}
        listing = stages.panel(run, rows, index, picked, summary, above.size)
        return [
            Tile(above, listing, self._click, self.move),
            *previews(shown[index], below, self.selection.ascii_only),
        ]

    def hints(self) -> list[Hint]:
        own = [
            ("show_stage", "open"),
            ("pick", "pick"),
            ("overlay_stages", "overlay"),
            ("move", "stage"),
        ]
        return [*self._back_hint(), *(own if self._place()[1] else []), *self._run_hint()]

    def show_stage(self) -> None:
        index, count = self._place()
        if count:
            self._choose(index)
            self.selection.show_stage(index)

    def pick(self) -> None:
        self._toggle_pick()
        self.move(1)

    def overlay_stages(self) -> None:
        self.selection.open(View.STAGE_COMPARISON)

    def _toggle_pick(self) -> None:
        index, count = self._place()
        if count:
            self.selection.picked_stages ^= {stages_as_runs(self.selection.whole_run)[index].key}

    def _place(self) -> tuple[int, int]:
        run = self.selection.whole_run
        count = len(run.stages)
        return min(self._chosen.get(run.key, count), count - 1), count

    def _choose(self, index: int) -> None:
        self._chosen[self.selection.whole_run.key] = index

    def _click(self, column: int, row: int) -> None:
        """The margin picks a stage, and a second click opens it."""
        if not 0 <= row - 2 < len(self._rows):
            return
        before = self._place()
        self._click_row(self._rows, row - 2)
        if column < PICK_MARGIN:
            self._toggle_pick()
        elif self._place() == before:
            self.show_stage()


class StageComparisonScreen(ComparisonScreen):
    _noun = "stage"
    _is_averaged = False
    _way_to_list = ("open_stages", "list")

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection, self._stages)

    def _stages(self) -> Sequence[RunSnapshot]:
        return stages_as_runs(self.selection.whole_run)

    def _trainings(self, runs: list[RunSnapshot]) -> list[Training]:
        keys = {run.key for run in runs}
        return [each for each in trainings_of([self.selection.whole_run]) if each.run.key in keys]

    def _picked(self) -> list[RunSnapshot]:
        return [stage for stage in self._stages() if stage.key in self.selection.picked_stages]
