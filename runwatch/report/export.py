"""`--export`: every point of every series, one to a row."""

import csv
import math
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import orjson

from runwatch.core.axes import Axis
from runwatch.core.errors import UsageError
from runwatch.core.series import Series
from runwatch.core.snapshot import RunSnapshot, Sweep
from runwatch.core.text import printable
from runwatch.insight.compare.stages import stages_as_runs
from runwatch.report.target import export_suffix, is_being_read

Value = str | float | None
Label = dict[str, str | None]
# The fields that all rows of a batch share, and those that hold one value for each row.
Batch = tuple[Label, dict[str, Sequence[float]]]

_AXIS_FIELDS = {Axis.STEP: "step", Axis.TIME: "seconds", Axis.EPOCH: "epoch", Axis.TOKENS: "tokens"}
_OWN_FIELDS = ("run", "metric", "value", "failure", *_AXIS_FIELDS.values())
# Points turned into Python objects at a time, which bounds the memory of an export.
_BATCH_POINTS = 50_000
# A spreadsheet evaluates a cell that begins with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@")


def export(snapshots: Sequence[RunSnapshot], path: Path) -> None:
    shown = printable(str(path))
    write = {".csv": _write_csv, ".jsonl": _write_json_lines}[export_suffix(path)]
    if is_being_read(path, snapshots):
        raise UsageError(f"will not export to {shown}: it is one of the logs being read")
    runs = list(_one_for_each_stage(snapshots))
    if not any(run.metrics or run.sweep for run in runs):
        raise UsageError("nothing to export: no metrics were found")
    fields = _fields(runs)
    # A sweep's parameter of that name keeps its column.
    stage_field = _unused("stage", fields)
    batches = (batch for run in runs for batch in _batches(run, stage_field))
    try:
        write(path, [*fields, stage_field], batches)
    except OSError as error:
        raise UsageError(f"cannot export to {shown}: {error.strerror or error}") from error


def _one_for_each_stage(runs: Sequence[RunSnapshot]) -> Iterator[RunSnapshot]:
    """Stages repeat their steps, so each earlier one gets a name that no other run has."""
    taken = {run.name for run in runs}
    for run in runs:
        for stage in stages_as_runs(run)[:-1]:
            name = _unused(f"{run.name} ({stage.name})", taken)
            taken.add(name)
            yield replace(stage, name=name)
        yield run


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _fields(runs: Sequence[RunSnapshot]) -> list[str]:
    sweeps = [run.sweep for run in runs if run.sweep]
    curves = [series for run in runs if not run.sweep for series in run.metrics.values()]
    found = {axis for series in curves for axis in series.axes.columns}
    axes = [field for axis, field in _AXIS_FIELDS.items() if axis in found]
    parameters = dict.fromkeys(_field_of(name) for sweep in sweeps for name in sweep.parameters)
    return ["run", "metric", *axes, *parameters, "value", *(["failure"] if sweeps else [])]


def _field_of(parameter: str) -> str:
    return f"{parameter}_" if parameter in _OWN_FIELDS else parameter


def _batches(run: RunSnapshot, stage_field: str) -> Iterator[Batch]:
    if run.sweep:
        yield from _sweep_batches(run.name, run.sweep)
        return
    clocks = (series.x_at(0, Axis.TIME) for series in run.metrics.values() if _is_timed(series))
    start = min(clocks, default=0.0)
    label: Label = {"run": run.name, stage_field: run.stages[-1].name if run.stages else None}
    for series in run.metrics.values():
        for first in range(0, len(series), _BATCH_POINTS):
            yield {**label, "metric": series.name}, _points(series, first, start)


def _is_timed(series: Series) -> bool:
    return len(series) > 0 and Axis.TIME in series.axes.columns


def _points(series: Series, first: int, start_time: float) -> dict[str, Sequence[float]]:
    part = slice(first, first + _BATCH_POINTS)
    columns = {"value": series.values[part].tolist()}
    for axis in series.axes.columns:
        places = series.x(axis, part)
        if axis is Axis.TIME:
            places = (places - start_time).round(6)
        is_whole = abs(places).max() < 2**53 and not (places % 1).any()
        columns[_AXIS_FIELDS[axis]] = (places.astype(int) if is_whole else places).tolist()
    return columns


def _sweep_batches(name: str, sweep: Sweep) -> Iterator[Batch]:
    for row in sweep.rows:
        label: Label = {_field_of(key): value for key, value in row.parameters.items()}
        label |= {"run": name, "failure": row.failure}
        for metric in sweep.measurements:
            if metric in row.measurements or row.failure:
                value = row.measurements.get(metric, math.nan)
                yield {**label, "metric": metric}, {"value": [value]}


def _rows(fields: list[str], batch: Batch) -> Iterator[tuple[Value, ...]]:
    label, columns = batch
    cells: list[Iterable[Value]] = [columns.get(name) or repeat(label.get(name)) for name in fields]
    return zip(*cells, strict=False)


def _write_csv(path: Path, fields: list[str], batches: Iterable[Batch]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_defused, fields))
        for label, columns in batches:
            safe: Label = {field: text and _defused(text) for field, text in label.items()}
            writer.writerows(_rows(fields, (safe, columns)))


def _defused(text: str) -> str:
    """Text that a spreadsheet will not evaluate. A signed number is left as it is."""
    if not text.lstrip().startswith(_FORMULA_STARTS):
        return text
    with suppress(ValueError):
        if math.isfinite(float(text)):
            return text
    return f"'{text}"


def _write_json_lines(path: Path, fields: list[str], batches: Iterable[Batch]) -> None:
    with path.open("wb") as file:
        for batch in batches:
            for row in _rows(fields, batch):
                record = dict(zip(fields, row, strict=True))
                # JSON has no infinity, and null would make it a NaN. pandas reads this back.
                if record["value"] in (math.inf, -math.inf):
                    record["value"] = str(record["value"])
                file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
