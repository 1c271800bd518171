"""The events of a run's pace: dips, slowdowns and periodic pauses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from runwatch.core.axes import Axes
from runwatch.core.formatting import count, duration
from runwatch.core.history import History
from runwatch.core.snapshot import Event, EventKind, Severity
from runwatch.insight.common.event_limit import MOST_OF_A_KIND, fit_on_screen, total_lost_seconds
from runwatch.insight.pace.delay_causes import (
    DelayCause,
    cause_of_delay,
    common_cause,
    measured_cause,
)
from runwatch.insight.pace.dips import find_dips, may_be_a_pause
from runwatch.insight.pace.pace import Pace
from runwatch.insight.pace.pauses import KEPT_LONGEST, Rhythm
from runwatch.insight.pace.slowdowns import Slowdown

# A loss of time deserves a warning only if it is both this long and this share of the run.
WARNING_SECONDS, WARNING_SHARE = 60.0, 0.02
MOST_RHYTHMS_NAMED = 2
# Pauses that used to be this many times as long would not add up to their total.
SHRUNK = 2.0


def pace_events(history: History, pace: Pace, axes: Axes) -> list[Event]:
    return [
        *_dip_events(history, pace, axes),
        *_slowdown_events(history, pace, axes),
        *_pause_events(history, pace, axes),
    ]


def _dip_events(history: History, pace: Pace, axes: Axes) -> list[Event]:
    dips = find_dips(pace)
    if len(dips) <= MOST_OF_A_KIND:
        return [_dip_event(dip, history, pace, axes) for dip in dips]
    ranking = np.argsort(-dips["lost_seconds"], kind="stable")
    longest = dips[ranking[: MOST_OF_A_KIND - 1]]
    rest = dips[np.sort(ranking[MOST_OF_A_KIND - 1 :])]
    lost = float(rest["lost_seconds"].sum())
    number = f"at least {len(rest)}" if len(dips) >= KEPT_LONGEST else len(rest)
    merged = replace(
        _dip_event(rest[0], history, pace, axes),
        severity=Severity.INFO,
        message=f"{number} smaller dips, {_cost(lost, None)}",
        count=len(rest),
        lost_seconds=lost,
    )
    return [*(_dip_event(dip, history, pace, axes) for dip in longest), merged]


def _dip_event(dip: np.void, history: History, pace: Pace, axes: Axes) -> Event:
    lost, step = float(dip["lost_seconds"]), float(dip["step"])
    seconds = lost + float(dip["due_seconds"])
    depth, cause = lost / seconds, cause_of_delay(history, dip)
    is_warning = lost >= _costly_seconds(pace) and not may_be_a_pause(dip, cause, pace)
    return Event(
        id=f"dip-{step:.15g}",
        kind=EventKind.DIP,
        severity=Severity.WARNING if is_warning else Severity.INFO,
        step=step,
        place=axes.place(int(dip["row"])),
        message=f"rate fell {_percent(depth)} for {duration(seconds)}, {_cost(lost, cause)}",
        lost_seconds=lost,
        depth=depth,
    )


def _slowdown_events(history: History, pace: Pace, axes: Axes) -> list[Event]:
    events = []
    for number, slowdown in enumerate(pace.slowdowns, 1):
        cause = measured_cause(history, slowdown.row, slowdown.last_row, slowdown.depth)
        fall, length = _percent(slowdown.depth), duration(slowdown.seconds)
        is_brief = slowdown.is_over and slowdown.seconds < WARNING_SECONDS
        if slowdown.is_over:
            message = f"rate fell {fall} for {length}, then recovered"
        else:
            message = f"rate fell {fall} and has stayed down for {length}"
        events.append(
            Event(
                # Numbered, because the step at which it began is an estimate that may move.
                id=f"slowdown-{number}",
                kind=EventKind.DIP if is_brief else EventKind.SLOWDOWN,
                severity=_slowdown_severity(slowdown, pace),
                step=slowdown.step,
                place=axes.place(slowdown.row),
                message=f"{message}, {_cost(slowdown.lost_seconds, cause)}",
                lost_seconds=slowdown.lost_seconds,
                depth=slowdown.depth,
            )
        )

    def describe(rest: Sequence[Event]) -> str:
        return f"{len(rest)} smaller slowdowns, {_cost(total_lost_seconds(rest), None)}"

    # One that still lasts keeps its line.
    weights = [each.lost_seconds if each.is_over else np.inf for each in pace.slowdowns]
    return fit_on_screen(events, weights, describe)


def _slowdown_severity(slowdown: Slowdown, pace: Pace) -> Severity:
    if slowdown.is_over:
        matters = slowdown.lost_seconds >= _costly_seconds(pace)
    else:
        matters = slowdown.seconds >= WARNING_SECONDS and not slowdown.may_be_settling
    return Severity.WARNING if matters else Severity.INFO


def _pause_events(history: History, pace: Pace, axes: Axes) -> list[Event]:
    rhythms, lost = pace.ledger.rhythms, pace.ledger.pause_seconds
    if not rhythms:
        return []
    first = min((rhythm.first for rhythm in rhythms), key=lambda pause: int(pause["row"]))
    # Pauses that have changed their length are one kind, which the latest describe.
    latest = {round(each.every_steps): each for each in sorted(rhythms, key=lambda r: r.last_step)}
    ranking = sorted(latest.values(), key=lambda rhythm: -rhythm.lost_seconds)
    longest = ranking[0]
    kinds = " and ".join(_describe_rhythm(history, each) for each in ranking[:MOST_RHYTHMS_NAMED])
    pauses = sum(rhythm.count for rhythm in rhythms)
    have_shrunk = lost > SHRUNK * pauses * max(each.pause_seconds for each in ranking)
    verb = "now pauses" if have_shrunk else "pauses"
    due = float(longest.recent["due_seconds"].mean())
    return [
        Event(
            id="periodic_pause",
            kind=EventKind.PERIODIC_PAUSE,
            severity=Severity.INFO,
            step=float(first["step"]),
            place=axes.place(int(first["row"])),
            message=f"{verb} {kinds}, {duration(lost)} in all",
            count=pauses,
            lost_seconds=lost,
            depth=longest.pause_seconds / (longest.pause_seconds + due),
        )
    ]


def _describe_rhythm(history: History, rhythm: Rhythm) -> str:
    every = rhythm.every_steps
    steps = count(round(every) if every >= 10 else round(every, 1))
    cause = common_cause(history, rhythm.recent)
    reason = f" {cause}" if cause else ""
    return f"{duration(rhythm.pause_seconds)}{reason} every {steps} {history.step_unit}s"


def _costly_seconds(pace: Pace) -> float:
    return max(WARNING_SECONDS, WARNING_SHARE * pace.trained_seconds)


def _cost(lost_seconds: float, cause: DelayCause | None) -> str:
    return f"{duration(lost_seconds)} lost" + (f" {cause}" if cause else "")


def _percent(depth: float) -> str:
    """Never 100%: the run did move."""
    return f"{min(depth, 0.99):.0%}"
