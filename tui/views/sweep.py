"""A sweep's grid, shaded by its values, and the list of its measurements."""

import math
from collections.abc import Sequence

from textual.geometry import Region

from runwatch.core import formatting
from runwatch.tui.drawing.box import ENDS, SIDES, aside, box, title
from runwatch.tui.drawing.line import (
    SHADES,
    Background,
    Ink,
    Line,
    Span,
    abridged,
    cells,
    centred,
    joined,
    on,
    padded,
)
from runwatch.wording.grid import Cell, Grid, GridRow

_HEADING_ROWS = 2
_LONGEST_LABEL, _WIDEST_CELL, _TALLEST_CELL = 20, 38, 6
_LONGEST_MEASUREMENT = 30
# Values that span more than this factor are shaded by their logarithms.
_WIDE_RATIO = 10


def layout(grid: Grid, measurements: Sequence[str], region: Region) -> tuple[Region, Region]:
    """The grid's region and the list's, which goes below unless there is room beside it."""
    side = min(max(map(cells, ["Measurements", *measurements])), _LONGEST_MEASUREMENT) + SIDES + 2
    needed = sum(_margins(grid)) + len(grid.columns) * (_least_cell_width(grid) + 1) + SIDES
    spare_rows = region.height - len(grid.rows) - _HEADING_ROWS - ENDS
    if needed + side <= region.width:
        return region.split_vertical(region.width - side)
    height = min(len(measurements) + ENDS, max(spare_rows, ENDS + 1), region.height // 3)
    return region.split_horizontal(region.height - height)


def panel(
    grid: Grid, slice_number: int, part: int, size: tuple[int, int]
) -> tuple[list[Line], int]:
    """One part of the grid, and how many parts it takes to show it all at this size."""
    label_width, reach_width = _margins(grid)
    room = size[0] - SIDES - label_width - reach_width
    across = max(1, min(len(grid.columns), room // (_least_cell_width(grid) + 1)))
    down = max(1, size[1] - ENDS - _HEADING_ROWS)
    parts = [
        (slice(top, top + down), slice(left, left + across))
        for top in range(0, max(1, len(grid.rows)), down)
        for left in range(0, max(1, len(grid.columns)), across)
    ]
    rows, columns = parts[part % len(parts)]
    width = max(1, min(room // across - 1, max(_WIDEST_CELL, _least_cell_width(grid))))
    height = min(down // max(1, len(grid.rows[rows])), _TALLEST_CELL)
    names = [Span(" " * label_width), *centred(aside(grid.across), across * (width + 1))]
    heading = padded(aside(abridged(grid.down, label_width - 1)), label_width)
    for column in grid.columns[columns]:
        heading += [*padded(centred(title(column), width), width), Span(" ")]
    lines = [names, heading + aside(" fits" if reach_width else "")]
    for row in grid.rows[rows]:
        lines += _row(grid, row, columns, (width, height))
    held = ", ".join(f"{name} {value}" for name, value in grid.fixed.items())
    if held:
        held += f" ({slice_number % grid.slices + 1} of {grid.slices})"
    top = joined([title(grid.measurement or "Outcome"), [Span(held, Ink.ACCENT)] * bool(held)])
    which = f"part {part % len(parts) + 1} of {len(parts)}" if len(parts) > 1 else ""
    return box(lines, size, (top, []), (_key(grid), aside(which))), len(parts)


def measurement_list(
    names: Sequence[str], rows: range, chosen: int, size: tuple[int, int]
) -> list[Line]:
    width = size[0] - SIDES
    lines = [
        on(Background.SELECTED, padded([Span("▸", Ink.ACCENT), *title(names[at])], width))
        if at == chosen
        else [Span(f" {names[at]}")]
        for at in rows
    ]
    place = f"{chosen + 1} of {len(names)}" if len(rows) < len(names) else ""
    return box(lines, size, (title("Measurements"), []), ([], aside(place)))


def _margins(grid: Grid) -> tuple[int, int]:
    """The widths of the labels, and of how far each row gets if any of them fails."""
    labels = max(map(cells, [grid.down, *(row.label for row in grid.rows)]))
    has_failures = any(cell.has_failed for row in grid.rows if row.reach for cell in row.cells)
    reach = max(cells(row.reach) for row in grid.rows) + 1 if has_failures else 0
    return min(labels, _LONGEST_LABEL) + 2, reach and max(reach, len(" fits"))


def _least_cell_width(grid: Grid) -> int:
    texts = [_text(cell) for row in grid.rows for cell in row.cells]
    return max(map(cells, ["", *texts, *grid.columns])) + 2


def _text(cell: Cell) -> str:
    return f"✗ {cell.text}" if cell.has_failed else cell.text


def _row(grid: Grid, row: GridRow, columns: slice, cell_size: tuple[int, int]) -> list[Line]:
    (label_width, reach_width), (width, height) = _margins(grid), cell_size
    blank = [Span(" " * label_width)]
    middle = padded(title(abridged(row.label, label_width - 2)), label_width)
    extremes = _extremes(grid)
    for cell in row.cells[columns]:
        shade = Background.BAR if cell.value is None else _shade(cell.value, *extremes)
        text = [Span(_text(cell), Ink.BAD if cell.has_failed else Ink.STRONG)]
        blank += [Span(" " * width, background=shade), Span(" ")]
        middle += [*on(shade, padded(centred(text, width), width)), Span(" ")]
    if reach_width:
        middle.append(Span(f" {row.reach}", Ink.QUIET if row.reach == "all" else Ink.WARNING))
    # The text stays in the middle, so a line that is left over becomes a gap.
    around = [blank] * ((height - 1) // 2)
    return [*around, middle, *around, []][: max(1, height)]


def _extremes(grid: Grid) -> tuple[float, float]:
    values = [cell.value for row in grid.rows for cell in row.cells if cell.value is not None]
    return min(values, default=0.0), max(values, default=0.0)


def _shade(value: float, low: float, high: float) -> Background:
    if low > 0 and high > low * _WIDE_RATIO:
        value, low, high = math.log(value), math.log(low), math.log(high)
    share = (value / 2 - low / 2) / (high / 2 - low / 2) if high / 2 > low / 2 else 0
    return SHADES[min(int(share * len(SHADES)), len(SHADES) - 1)]


def _key(grid: Grid) -> Line:
    low, high = _extremes(grid)
    if low == high:
        return []
    swatches = [Span("  ", background=shade) for shade in SHADES]
    return [*aside(f"{formatting.value(low)} "), *swatches, *aside(f" {formatting.value(high)}")]
