"""Words the times that a run resumed from an earlier step."""

from collections.abc import Sequence

from runwatch.core.formatting import count, duration
from runwatch.core.history import History, Restart
from runwatch.core.snapshot import Event, EventKind, Severity
from runwatch.insight.common.event_limit import fit_on_screen, total_lost_seconds
from runwatch.insight.common.stats import positive


def restart_events(history: History) -> list[Event]:
    def describe(rest: Sequence[Event]) -> str:
        downtime = total_lost_seconds(rest)
        return f"{len(rest)} earlier restarts" + (
            f", {duration(downtime)} down" if downtime else ""
        )

    events = [_event(restart, history.step_unit) for restart in history.restarts]
    return fit_on_screen(events, range(len(events)), describe)


def _event(restart: Restart, unit: str) -> Event:
    downtime = positive(restart.downtime_seconds)
    parts = [f"resumed after reaching {unit} {count(restart.reached)}"]
    if downtime:
        parts.append(f"{duration(downtime)} down")
    if redone := positive(restart.steps_redone):
        parts.append(f"{count(redone)} {unit}{'' if redone == 1 else 's'} redone")
    return Event(
        id=f"restart-{restart.row}",
        kind=EventKind.RESTART,
        severity=Severity.INFO,  # the run is going again, so there is nothing to do
        step=restart.step,
        place=restart.place,
        message=", ".join(parts),
        lost_seconds=downtime,
    )
