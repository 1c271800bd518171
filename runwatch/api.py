"""Logs as snapshots, for notebooks and scripts."""

import os
import time
import warnings
from collections.abc import Mapping
from contextlib import closing
from typing import TypedDict, Unpack

from runwatch.core.debug import set_up_logging
from runwatch.core.errors import UsageError
from runwatch.core.snapshot import RunSnapshot
from runwatch.core.text import printable
from runwatch.engine.build import Request, assemble
from runwatch.engine.once import read_once
from runwatch.engine.options import Preferences

Source = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The flags of the same names."""

    total_steps: int | None
    gpu_memory: str | None
    deadline: str | None
    stall_after: str | float | None
    map: Mapping[str, str] | None
    pattern: str | None
    format: str | None


def read(source: Source, *later_attempts: Source, **options: Unpack[Options]) -> RunSnapshot:
    """The one run in a file, folder, glob or `HOST:PATH`. Further sources continue it (`--join`).

    Raises `UsageError` if a source cannot be read or holds several runs, or an option is wrong.
    """
    runs = _read((source, *later_attempts), options, join=bool(later_attempts))
    if len(runs) > 1:
        raise UsageError(printable(f"{os.fspath(source)} holds {len(runs)} runs; use read_all"))
    return runs[0]


def read_all(source: Source, *more: Source, **options: Unpack[Options]) -> list[RunSnapshot]:
    """Every run in the sources, as `runwatch --json` finds them.

    What cannot be read inside a folder or glob is named in a `RuntimeWarning`.
    """
    return _read((source, *more), options, join=False)


def _read(sources: tuple[Source, ...], options: Options, join: bool) -> list[RunSnapshot]:
    for name in options:
        if name not in Options.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
    set_up_logging()
    paths = [os.fspath(source) for source in sources]
    request = Request(paths, Preferences(options, time.time()), join=join)
    with closing(assemble(request).engine) as engine:
        outcome = read_once(engine)
    if errors := outcome.errors + outcome.mistakes:
        raise UsageError(printable(errors[0]))
    if not outcome.snapshots:
        raise UsageError(printable(outcome.unreadable[0]))
    for line in outcome.unreadable:
        warnings.warn(printable(line), RuntimeWarning, stacklevel=3)
    return list(outcome.snapshots)
