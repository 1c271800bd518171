"""Keeps the events of one kind few enough to read."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from runwatch.core.snapshot import Event

MOST_OF_A_KIND = 5


def fit_on_screen(
    events: Sequence[Event],
    weights: Sequence[float],
    describe: Callable[[Sequence[Event]], str],
) -> list[Event]:
    """The weightiest events stay. The others become one, with the id and step of their first."""
    if len(events) <= MOST_OF_A_KIND:
        return list(events)
    ranking = sorted(range(len(events)), key=lambda n: (-events[n].severity.rank, -weights[n]))
    kept = [events[n] for n in sorted(ranking[: MOST_OF_A_KIND - 1])]
    rest = [events[n] for n in sorted(ranking[MOST_OF_A_KIND - 1 :])]
    losses = [event.lost_seconds for event in rest if event.lost_seconds is not None]
    merged = replace(
        rest[0],
        severity=max((event.severity for event in rest), key=lambda severity: severity.rank),
        message=describe(rest),
        count=sum(event.count for event in rest),
        lost_seconds=sum(losses) if losses else None,
        depth=max((event.depth for event in rest if event.depth is not None), default=None),
    )
    return [*kept, merged]


def total_lost_seconds(events: Sequence[Event]) -> float:
    return sum(event.lost_seconds or 0.0 for event in events)
