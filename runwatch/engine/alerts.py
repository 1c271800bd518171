"""Which changes in a run deserve an alert. Each is raised once."""

from dataclasses import dataclass

from runwatch.core.snapshot import DEATHS, Event, EventKind, RunSnapshot, Severity, State
from runwatch.core.watcher import RECOVERED, Alert

_CAUSES_OF_DEATH = frozenset(DEATHS.values())


@dataclass(frozen=True)
class Incident:
    alert: Alert
    snapshot: RunSnapshot


class AlertJudge:
    """For one run. A death gives one alert, whether the log or the scheduler tells of it first."""

    def __init__(self) -> None:
        self._raised: set[str] = set()
        self._state: State | None = None
        self._given_up: RunSnapshot | None = None  # as it was when it was called dead or stalled

    def alerts(self, run: RunSnapshot) -> list[Alert]:
        before = self._state
        if run.state is not State.DISCONNECTED:  # which says nothing about the job
            self._state = run.state
        events = [
            event
            for event in run.events
            if event.severity is Severity.CRITICAL and event.id not in self._raised
        ]
        self._raised.update(event.id for event in events)
        if before in DEATHS and self._state in DEATHS:
            events = [event for event in events if event.kind not in _CAUSES_OF_DEATH]
        alerts = [Alert(run.name, event.kind.value, event.message, event) for event in events]
        if self._state != before and _is_news(run.state, before, events):
            alerts.append(Alert(run.name, run.state.value, run.reason or run.state.value))
        return alerts + self._recovery(run)

    def _recovery(self, run: RunSnapshot) -> list[Alert]:
        """The alert was wrong if the same attempt goes on. A relaunch proves it right."""
        then = self._given_up
        if run.state in DEATHS or run.state is State.STALLED:
            self._given_up = run
        elif then and run.state is State.RUNNING:
            has_moved = run.progress.position not in (None, then.progress.position)
            if has_moved or _launches(run) != _launches(then):
                self._given_up = None
            if has_moved and _launches(run) == _launches(then):
                return [Alert(run.name, RECOVERED, f"it has gone on after: {then.reason}")]
        return []


def _launches(run: RunSnapshot) -> tuple[int, int, int]:
    restarts = sum(event.count for event in run.events if event.kind is EventKind.RESTART)
    return restarts, len(run.stages), len(run.sources)


def _is_news(state: State, before: State | None, events: list[Event]) -> bool:
    if state in DEATHS:
        return before not in DEATHS and not any(each.kind in _CAUSES_OF_DEATH for each in events)
    is_told = any(each.kind is EventKind.HANG for each in events)
    return state is State.FINISHED or (state is State.STALLED and not is_told)
