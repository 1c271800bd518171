"""Small charts of the row that is chosen in a list, in the room that the list leaves."""

from textual.geometry import Region

from runwatch.core.snapshot import RunSnapshot
from runwatch.plot.viewport import Viewport
from runwatch.tui.drawing.box import Tile
from runwatch.tui.views.chart import metric_chart
from runwatch.tui.views.layout import preview_regions
from runwatch.wording import metrics

LEAST_PREVIEW_HEIGHT = 9


def previews(run: RunSnapshot, region: Region, ascii_only: bool) -> list[Tile]:
    names = list(metrics.listed(run))
    if not region.height or not names:
        return []
    names = [names[0], *metrics.others(run, names, names[0])]
    return [
        Tile(
            place, metric_chart(run, name, Viewport(), place.size, ascii_only, is_small=True).lines
        )
        for name, place in zip(names, preview_regions(region, len(names)), strict=False)
    ]
