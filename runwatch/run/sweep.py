"""Tells a table of configurations from a run, and which of its columns were varied."""

import math
import re
from collections.abc import Mapping, Sequence

from runwatch.core.names.patterns import is_training_loss, meaning_of
from runwatch.core.names.quantities import MEASURES, RATES, RESULTS, SETTINGS, TIMES, Quantity
from runwatch.core.names.words import words_of
from runwatch.core.snapshot import Sweep, SweepRow
from runwatch.core.units import time_unit_in

Cell = float | bool | str
Cells = Mapping[int, Cell]  # by row

_MEASURED = MEASURES | RESULTS
# Of several words, also in a script that puts no space between them.
_PHRASE = re.compile(r" |[^\W\x00-\x7f]{3}")
_OOM = re.compile(r"(?i)\boom\b|out.?of.?memory|resource.?exhausted")
_FAILURE = re.compile(r"(?i)\b(?:fail(?:ed|ure)?|error|timeout|crash(?:ed)?|killed)\b|error\b")
_VERDICT_WORDS = frozenset({"oom", "error", "failed", "status", "exception", "success", "ok"})
_DEVIATION_WORDS = frozenset({"std", "stdev", "stddev", "sd"})
_MEAN_WORDS = frozenset({"mean", "avg", "average"})
_LONGEST_NAME = 60
# With more repeats of each configuration than this, the rows are a series and not trials.
_MOST_TRIALS = 5


def as_sweep(columns: Mapping[str, Cells], lines: Sequence[int]) -> Sweep | None:
    count = len(lines)
    failures = {row: found for row in range(count) if (found := _failure(columns, row))}
    # A column that names each row tells them apart, but says less than the settings in it.
    shared = {key: cells for key, cells in columns.items() if not _is_own_name(cells, count)}
    parameters = _parameters(shared, count)
    if not parameters or _combinations(columns, parameters, count) * 2 < count:
        parameters = _parameters(columns, count)
    combinations = _combinations(columns, parameters, count)
    # A falling learning rate alone is a schedule.
    is_varied = any(
        meaning_of(key).quantity is not Quantity.LR or not _is_schedule(columns[key])
        for key in parameters
    )
    # Beside a training loss, a column of small whole numbers is more likely some counter.
    if any(is_training_loss(key) for key in columns):
        is_varied &= any(_is_named(key, columns[key]) for key in parameters)
    measurements = [
        key
        for key, cells in columns.items()
        if key not in parameters and not _is_verdict(key) and not _is_setting(key, cells)
        and any(isinstance(cell, float) for cell in cells.values())
    ]  # fmt: skip
    if not is_varied or not measurements or combinations < 2 or combinations * _MOST_TRIALS < count:
        return None
    deviations = _deviations(measurements)
    plain = [key for key in measurements if key not in deviations.values()]
    first = next((key for key in plain if meaning_of(key).quantity in TIMES | RATES), None)
    first = first or next((key for key in plain if meaning_of(key).quantity in _MEASURED), plain[0])
    rows = tuple(
        SweepRow(
            {key: _spelt(columns[key][row]) for key in parameters},
            {
                key: cell
                for key in measurements
                if isinstance(cell := columns[key].get(row), float) and math.isfinite(cell)
            },
            failures.get(row),
            lines[row] or None,
        )
        for row in range(count)
    )
    return Sweep(tuple(parameters), tuple(measurements), first, deviations, rows)


def _is_own_name(cells: Cells, count: int) -> bool:
    return len(set(cells.values())) == count and all(isinstance(c, str) for c in cells.values())


def _combinations(columns: Mapping[str, Cells], parameters: list[str], count: int) -> int:
    return len({tuple(columns[key][row] for key in parameters) for row in range(count)})


def _parameters(columns: Mapping[str, Cells], count: int) -> list[str]:
    """The settings that vary, without those that merely follow from earlier ones."""
    chosen: list[str] = []
    groups: list[tuple[Cell, ...]] = [()] * count
    for key, cells in columns.items():
        if len(cells) < count or _is_verdict(key) or not _may_be_parameter(key, cells):
            continue
        finer = [(*group, cells[row]) for row, group in enumerate(groups)]
        known = len(set(groups))
        is_named = (
            meaning_of(key).quantity in (*SETTINGS, Quantity.LR) and len(set(cells.values())) > 1
        )
        if len(set(finer)) > known or (
            known == count and is_named and "params" not in words_of(key)
        ):
            chosen.append(key)
            groups = finer
    return chosen


def _may_be_parameter(key: str, cells: Cells) -> bool:
    values, quantity = list(cells.values()), meaning_of(key).quantity
    distinct = len(set(values))
    is_timed = quantity is not Quantity.TIME or time_unit_in(key) or words_of(key)[-1] == "time"
    if quantity in _MEASURED and is_timed and not all(isinstance(v, str | bool) for v in values):
        return False
    if any(isinstance(value, str) for value in values):
        texts = [value for value in values if isinstance(value, str)]
        return (
            max(map(len, texts)) <= _LONGEST_NAME
            and not any(map(_OOM.search, texts))
            and quantity not in TIMES
        )
    if quantity in SETTINGS or quantity is Quantity.LR:
        return all(math.isfinite(float(value)) for value in values)
    is_whole = all(float(value).is_integer() for value in values)
    return is_whole and (2 * distinct <= len(values) or _doubles(values))


def _is_named(key: str, cells: Cells) -> bool:
    is_worded = any(isinstance(cell, str | bool) for cell in cells.values())
    return is_worded or meaning_of(key).quantity in (*SETTINGS, Quantity.LR)


def _doubles(values: list[Cell]) -> bool:
    """Sizes such as 128, 256, 512."""
    return len(values) > 2 and all(
        float(v) >= 1 and math.log2(float(v)).is_integer() for v in values
    )


def _is_schedule(cells: Cells) -> bool:
    values = [float(cell) for cell in cells.values() if not isinstance(cell, str)]
    is_round = all(float(f"{value:.1g}") == value for value in values)
    return not is_round or len(set(values)) < len(values)


def _is_setting(key: str, cells: Cells) -> bool:
    quantity = meaning_of(key).quantity
    return quantity in SETTINGS or (
        quantity not in _MEASURED and len(cells) > 2 and len(set(cells.values())) == 1
    )


def _is_verdict(key: str) -> bool:
    words = words_of(key)
    return (
        len(words) <= 2 and not _VERDICT_WORDS.isdisjoint(words) and not meaning_of(key).evaluation
    )


def _failure(columns: Mapping[str, Cells], row: int) -> str | None:
    found = None
    for key, cells in columns.items():
        cell, words = cells.get(row), words_of(key)
        says_oom = "oom" in words and (cell == 1.0 or str(cell).lower() in ("true", "yes"))
        if says_oom or (isinstance(cell, str) and _OOM.search(cell)):
            return "OOM"
        if not _is_verdict(key):
            is_failure = isinstance(cell, str) and _FAILURE.search(cell)
            if is_failure and any(isinstance(other, float) for other in cells.values()):
                found = "failed"
        elif {"success", "ok"} & {*words}:
            found = "failed" if str(cell).lower() == "false" else found
        elif cell is True or (
            isinstance(cell, str)
            and (_FAILURE.search(cell) or ("error" in words and _PHRASE.search(cell)))
        ):
            found = "failed"
    return found


def _deviations(measurements: list[str]) -> dict[str, str]:
    def stem(key: str) -> tuple[str, ...]:
        return tuple(word for word in words_of(key) if word not in _DEVIATION_WORDS | _MEAN_WORDS)

    spreads = {stem(key): key for key in measurements if _DEVIATION_WORDS & {*words_of(key)}}
    means = (key for key in measurements if key not in spreads.values())
    return {key: spreads[stem(key)] for key in means if stem(key) in spreads}


def _spelt(cell: Cell) -> str:
    return str(cell) if isinstance(cell, str | bool) else f"{cell:.10g}"
