"""The times that a run resumed from an earlier step, and what they cost."""

from collections.abc import Sequence
from dataclasses import replace

from runwatch.core.formatting import count, duration
from runwatch.core.history import History, Restart
from runwatch.core.snapshot import Event, EventKind, Progress, Severity, Throughput
from runwatch.insight.common.event_limit import fit_on_screen, total_lost_seconds
from runwatch.insight.common.stats import finite, positive


def restart_events(history: History) -> list[Event]:
    def describe(rest: Sequence[Event]) -> str:
        downtime = total_lost_seconds(rest)
        return f"{len(rest)} earlier restarts" + (
            f", {duration(downtime)} down" if downtime else ""
        )

    events = [_event(restart, history.step_unit) for restart in history.restarts]
    return fit_on_screen(events, range(len(events)), describe)


def with_downtime(throughput: Throughput, history: History, progress: Progress) -> Throughput:
    """Unknown where no clock ran through an outage."""
    outages = [restart.downtime_seconds for restart in history.restarts]
    rate, elapsed, clock = (
        throughput.typical_steps_per_second,
        progress.elapsed_seconds,
        history.clock,
    )
    if None in outages or not (rate and clock):
        return throughput
    outage = sum(max(each or 0, 0) for each in outages)
    downtime = outage + sum(restart.steps_redone for restart in history.restarts) / rate
    wall = (elapsed or float(clock.seconds.values[-1] - clock.seconds.values[0])) + (
        0 if clock.is_absolute else outage
    )
    goodput = max(1 - downtime / wall, 0.0) if wall > 0 else None
    return replace(throughput, downtime_seconds=finite(downtime), goodput=finite(goodput))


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
