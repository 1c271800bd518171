"""Histories built straight from numbers, for testing insight without a parser."""

from dataclasses import replace

import numpy as np

from runwatch.core.arrays import counting
from runwatch.core.axes import Axes, Axis, Place, Stretch
from runwatch.core.formatting import GIB
from runwatch.core.history import Clock, History, Scaled
from runwatch.core.notes import Note
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.series import SeriesBuilder
from runwatch.core.snapshot import Progress
from runwatch.insight.analyst import Analyst

STRIDE = 10
NOW = 1_000_000.0
_SCALES = {"memory": GIB, "work_clock": 1, "step_time": 1, "data_time": 1, "logged_eta": 1}


def step_of(record):
    """Records count from 0. Record `n` is on line `n + 1`."""
    return (record + 1) * STRIDE


def jitter(records, share=0.02, seed=0):
    return np.random.default_rng(seed).lognormal(0, share, records)


def falling_loss(records, noise=0.01, seed=0):
    return (2 + 7 / np.arange(1, records + 1) ** 0.6) * jitter(records, noise, seed)


def note(kind, record, text=""):
    """A line just before this record."""
    return Note(kind, text, Place("log", record), record, step_of(record - 1))


def history(durations=None, *, resolution=0.001, breaks=(), steps=None, axes=None, **fields):
    """`durations` are the seconds before each record. Arrays in `fields` become series.

    Memory is in GiB. A masked array leaves its masked records out.
    """
    columns = {name: each for name, each in fields.items() if isinstance(each, np.ndarray)}
    if durations is not None:
        columns["clock"] = np.floor(np.cumsum(durations) / resolution + 1e-6) * resolution
    records = max(map(len, columns.values()), default=0)
    steps = step_of(np.arange(records)) if steps is None else steps
    places = {axis: np.array(x, float) for axis, x in {Axis.STEP: steps, **(axes or {})}.items()}
    shared = Axes(places, counting(1, records + 1), (Stretch(0, "log"),))
    for name, values in columns.items():
        rows = np.flatnonzero(~np.ma.getmaskarray(values)).astype(np.int32)
        builder = SeriesBuilder()
        builder.extend(rows, np.array(values, float)[rows])
        series = builder.series(name, shared)
        fields[name] = Scaled(series, _SCALES[name]) if name in _SCALES else series
    if durations is not None:
        fields["clock"] = Clock(fields["clock"], resolution, breaks)
    return History(**fields)


def study(run, records_left=None, *, analyst=None, options=None, **outside):
    """The findings for a run that has this many records still to write."""
    known = run.loss or run.clock.seconds if run.clock else run.loss
    known = known or next((s.series for s in (run.memory, run.step_time) if s), None)
    progress = Progress(position=known.x_at(-1) if known else None)
    if records_left is not None:
        progress = replace(progress, end=progress.position + records_left * STRIDE)
    return (analyst or Analyst()).study(
        run, progress, options or Options(), Outside(NOW, **outside)
    )


def events(run, *arguments, **options):
    return study(run, *arguments, **options).events


def kinds(run):
    return [event.kind for event in events(run)]
