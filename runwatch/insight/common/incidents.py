"""The event for a lasting state of affairs, of which a stage has at most one."""

from runwatch.core.series import Series
from runwatch.core.snapshot import Event, EventKind, Severity

_CRITICAL = (
    EventKind.NOT_LEARNING,
    EventKind.LR_ZERO,
    EventKind.SCORE_COLLAPSE,
    EventKind.ENTROPY_COLLAPSE,
    EventKind.LOSS_SCALE_COLLAPSE,
)


def lasting(kind: EventKind, series: Series, point: int, message: str) -> Event:
    """Its id leaves out the point at which it began, because that is an estimate that may move."""
    severity = Severity.CRITICAL if kind in _CRITICAL else Severity.WARNING
    step, place = series.x_at(point), series.place(point)
    return Event(kind.value, kind, severity, step, place, message, metric=series.name)
