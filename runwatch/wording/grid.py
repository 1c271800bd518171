"""A sweep as a grid: one parameter down, one across, and a measurement in the cells.

A random search fills no grid, so there each row is a configuration, and the columns describe it.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from runwatch.core import formatting
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import BETTER_LOW
from runwatch.core.snapshot import Sweep, SweepRow

# Up to this many configurations make a grid that can be read, however empty it is.
_FEW_CONFIGURATIONS = 12
_MOST_CELLS_PER_CONFIGURATION = 10
_LONGEST_NUMBER = 8


@dataclass(frozen=True)
class Cell:
    """`text` is empty for a configuration that was not tried."""

    text: str = ""
    value: float | None = None
    has_failed: bool = False


@dataclass(frozen=True)
class GridRow:
    label: str
    cells: tuple[Cell, ...]
    reach: str  # how far across it gets before it fails


@dataclass(frozen=True)
class Grid:
    measurement: str | None
    down: str
    across: str
    columns: tuple[str, ...]
    rows: tuple[GridRow, ...]
    fixed: Mapping[str, str]  # the other parameters, as they stand in this slice
    slices: int


def measurements(sweep: Sweep) -> list[str]:
    """What a cell can show. A deviation is shown beside its mean instead."""
    return [name for name in sweep.measurements if name not in sweep.deviations.values()]


def axes(sweep: Sweep) -> list[str]:
    """The parameters that tell rows apart, less those that only follow from an earlier one."""
    chosen: list[str] = []
    for name in sweep.parameters:
        follows = any(
            len(_settings(sweep.rows, [other, name])) == len(_settings(sweep.rows, [other]))
            for other in chosen
        )
        if len(_settings(sweep.rows, [name])) > 1 and not follows:
            chosen.append(name)
    return chosen or list(sweep.parameters[:1])


def is_scattered(sweep: Sweep) -> bool:
    """Whether nearly all cells would be empty, or one parameter would stand for all the others."""
    names = axes(sweep)
    tried = len(_settings(sweep.rows, names))
    spanning = names if len(names) > 1 else sweep.parameters
    cells = math.prod(len(_settings(sweep.rows, [name])) for name in spanning)
    return tried > _FEW_CONFIGURATIONS and cells > _MOST_CELLS_PER_CONFIGURATION * tried


def grid(
    sweep: Sweep,
    measurement: str | None = None,
    down: str | None = None,
    across: str | None = None,
    slice_number: int = 0,
    is_reversed: bool = False,
) -> Grid:
    """Parameters on neither axis are held fixed, at their `slice_number`th combination."""
    names = axes(sweep)
    measurement = measurement or sweep.first_measurement or next(iter(measurements(sweep)), None)
    if is_scattered(sweep):
        return _in_order(sweep, measurement, is_reversed)
    down = down or next((name for name in names if name != across), "")
    across = across or next((name for name in names if name != down), "")
    others = [name for name in names if name not in (down, across)]
    slices = _settings(sweep.rows, others) or [()]
    fixed = slices[slice_number % len(slices)]
    tried: dict[tuple[str, ...], list[SweepRow]] = {}
    for row in sweep.rows:
        if _setting(row, others) == fixed:
            tried.setdefault(_setting(row, [down, across]), []).append(row)
    columns = tuple(column for (column,) in _settings(sweep.rows, [across]))
    deviation = sweep.deviations.get(measurement or "")
    rows = []
    for label in dict.fromkeys(label for label, _ in tried):
        found = [tried.get((label, column), []) for column in columns]
        cells = tuple(_cell(repeats, measurement, deviation) for repeats in found)
        rows.append(GridRow(label, cells, _reach(columns, found)))
    held = dict(zip(others, fixed, strict=True))
    return Grid(measurement, down, across, columns, tuple(rows), held, len(slices))


def _in_order(sweep: Sweep, measurement: str | None, is_reversed: bool) -> Grid:
    deviation = sweep.deviations.get(measurement or "")
    sign = -1 if (meaning_of(measurement or "").quantity in BETTER_LOW) == is_reversed else 1
    outcomes = [(_cell([row], measurement, deviation), row) for row in sweep.rows]
    outcomes.sort(key=lambda pair: math.inf if pair[0].value is None else sign * pair[0].value)
    names = [name for name in sweep.parameters if len(_settings(sweep.rows, [name])) > 1]
    rows = tuple(
        GridRow(str(place), (outcome, *(Cell(_brief(text)) for text in _setting(row, names))), "")
        for place, (outcome, row) in enumerate(outcomes, 1)
    )
    return Grid(measurement, "rank", "", (measurement or "outcome", *names), rows, {}, 1)


def _brief(setting: str) -> str:
    """A drawn number has more digits than anyone chose."""
    try:
        is_drawn = len(setting) > _LONGEST_NUMBER and "." in setting
        return formatting.value(float(setting)) if is_drawn else setting
    except ValueError:
        return setting


def _setting(row: SweepRow, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(row.parameters.get(name, "") for name in names)


def _settings(rows: Iterable[SweepRow], names: Sequence[str]) -> list[tuple[str, ...]]:
    return list(dict.fromkeys(_setting(row, names) for row in rows))


def _cell(repeats: Sequence[SweepRow], measurement: str | None, deviation: str | None) -> Cell:
    measured = [row for row in repeats if measurement in row.measurements]
    failure = next((row.failure for row in repeats if row.failure), None)
    if measurement is None or not measured:
        return Cell(failure or ("–" if repeats else ""), has_failed=failure is not None)
    values = [row.measurements[measurement] for row in measured]
    if not math.isfinite(sum(values)):
        return Cell(failure or formatting.value(sum(values)), has_failed=failure is not None)
    text = formatting.value(fmean(values))
    if len(values) > 1:
        text += f" (mean of {len(values)})"
    elif deviation is not None and deviation in measured[0].measurements:
        text += f" ± {formatting.value(float(f'{measured[0].measurements[deviation]:.2g}'))}"
    return Cell(f"{text}, {failure}" if failure else text, fmean(values), failure is not None)


def _reach(columns: Sequence[str], found: Sequence[Sequence[SweepRow]]) -> str:
    reached = None
    for column, repeats in zip(columns, found, strict=True):
        if repeats and all(row.failure for row in repeats):
            return "none" if reached is None else f"up to {reached}"
        if repeats:
            reached = column
    return "all"
