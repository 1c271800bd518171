"""Which metrics of several runs can be compared."""

from collections import Counter
from collections.abc import Sequence

from runwatch.core.axes import Axis
from runwatch.core.roles import Role
from runwatch.core.series import Series
from runwatch.core.snapshot import RunSnapshot

# Runs may call these by different names.
_SHARED_ROLES = (Role.LOSS, Role.EVAL_LOSS, Role.LR, Role.GRAD_NORM)


def metric_names(runs: Sequence[RunSnapshot]) -> list[str]:
    """Every metric once, as the first run to have it names it. Those of most runs come first."""
    names: dict[str | Role, list[str]] = {}
    for run in runs:
        roles = {run.roles[role].key: role for role in _SHARED_ROLES if role in run.roles}
        for name in run.metrics:
            names.setdefault(roles.get(name, name), []).append(name)
    return list(dict.fromkeys(alike[0] for alike in sorted(names.values(), key=len, reverse=True)))


def series_named(runs: Sequence[RunSnapshot], name: str) -> list[Series | None]:
    """Each run's series of that name, or of the role that the name has in any of them."""
    roles = (
        role
        for run in runs
        for role in _SHARED_ROLES
        if role in run.roles and run.roles[role].key == name
    )
    role = next(roles, None)
    return [(role and run.series_for(role)) or run.metrics.get(name) for run in runs]


def comparable_series(runs: Sequence[RunSnapshot], name: str, axis: Axis) -> list[Series | None]:
    """Steps cannot share an axis with tokens or epochs, so the commonest unit has it alone."""
    named = series_named(runs, name)
    if axis is not Axis.STEP and all(axis in series.axes.columns for series in named if series):
        return named
    pairs = [(run.progress.unit, series) for run, series in zip(runs, named, strict=True)]
    units = Counter(unit for unit, series in pairs if series)
    commonest = max(units, key=units.__getitem__, default=None)
    return [series if unit == commonest else None for unit, series in pairs]
