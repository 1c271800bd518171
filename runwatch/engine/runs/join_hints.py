"""Finds runs that look like successive attempts of one, to suggest `--join`."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from posixpath import dirname
from typing import NamedTuple

from runwatch.core.roles import Role
from runwatch.core.snapshot import RunSnapshot

# A resumed job logs its first step within this many logging intervals of the last one before.
MAX_GAP_INTERVALS = 2


class _Stretch(NamedTuple):
    first: float
    last: float
    interval: float
    run: RunSnapshot


def join_hints(runs: Iterable[tuple[str, RunSnapshot]]) -> dict[str, str]:
    """A hint by run key. Each run comes with the path of its main file."""
    kin: defaultdict[tuple[str, str], list[_Stretch]] = defaultdict(list)
    for label, run in runs:
        series = run.series_for(Role.LOSS) or next(iter(run.metrics.values()), None)
        if series and len(series) > 1 and run.progress.step is not None and run.loading is None:
            first, last = series.x_at(0), series.x_at(-1)
            stretch = _Stretch(first, last, (last - first) / (len(series) - 1), run)
            kin[dirname(label), series.name].append(stretch)
    hints = {}
    for stretches in kin.values():
        for earlier, later in pairwise(sorted(stretches, key=lambda each: each[:2])):
            if _goes_on(earlier, later):
                hints[earlier.run.key] = hints[later.run.key] = (
                    f"the steps of {earlier.run.name} go on in {later.run.name}:"
                    " --join reads them as one run"
                )
    return hints


def _goes_on(earlier: _Stretch, later: _Stretch) -> bool:
    reach = MAX_GAP_INTERVALS * max(earlier.interval, later.interval)
    return earlier.first + reach < later.first <= earlier.last + reach and later.last > earlier.last
