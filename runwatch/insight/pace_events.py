"""The events of a run's pace: dips, slowdowns and periodic pauses."""

from collections.abc import Sequence

import numpy as np

from runwatch.core.axes import Axes
from runwatch.core.history import History
from runwatch.core.phrases import count, duration
from runwatch.core.snapshot import Event, EventKind, Severity
from runwatch.insight.causes import Cause, cause_of_delay, common_cause, measured_cause
from runwatch.insight.delays import BLOCK_INTERVALS, NO_DELAYS, Delays
from runwatch.insight.merging import MOST_OF_A_KIND, fit_on_screen, total_lost_seconds
from runwatch.insight.pace import Pace
from runwatch.insight.pauses import Rhythm
from runwatch.insight.slowdowns import MIN_SLOWDOWN, Slowdown
from runwatch.insight.stats import median

MIN_DIP_DEPTH = 0.2
# From this many intervals on, a dip need be no deeper than a slowdown.
LONG_DIP_INTERVALS = 6
MIN_DIP_SECONDS = 2.0
# A dip must clear the margin of the noise by this factor, as every interval is a chance for one.
MIN_DIP_MARGINS = 1.4
# Where this share of the intervals has a stray delay, such delays are the run's own noise...
HABIT_SHARE, HABIT_COUNT = 0.03, 8
# ...and only one that is this many times their usual length stands out.
BEYOND_HABIT = 6.0
# A loss of time deserves a warning only if it is both this long and this share of the run.
WARNING_SECONDS, WARNING_SHARE = 60.0, 0.02
# A cool GPU and a warm cache can make the first minutes faster than the run will ever be.
SETTLING_SECONDS = 600.0


def pace_events(history: History, pace: Pace, axes: Axes) -> list[Event]:
    return [
        *_dip_events(history, pace, axes),
        *_slowdown_events(history, pace, axes),
        *_pause_events(history, pace, axes),
    ]


def _dips(pace: Pace) -> Delays:
    """The stray delays that are over, and well beyond the run's noise."""
    strays, total = pace.ledger.strays, pace.ledger.stray_count
    if pace.intervals < BLOCK_INTERVALS or not len(strays):
        return NO_DELAYS
    lost = strays["lost_seconds"]
    shortest = MIN_DIP_SECONDS
    if total >= max(HABIT_COUNT, HABIT_SHARE * pace.intervals):
        shortest = max(shortest, BEYOND_HABIT * median(lost[-2 * HABIT_COUNT :]))
    depth = np.where(strays["intervals"] < LONG_DIP_INTERVALS, MIN_DIP_DEPTH, MIN_SLOWDOWN)
    is_dip = (
        (lost >= np.maximum(MIN_DIP_MARGINS * strays["margin_seconds"], shortest))
        & (lost >= depth * (lost + strays["due_seconds"]))
        & (strays["last_row"] < pace.last_row)
    )
    return strays[is_dip]


def _dip_events(history: History, pace: Pace, axes: Axes) -> list[Event]:
    dips, costly_seconds = _dips(pace), _costly_seconds(pace)
    events = []
    # Only those that can get a line of their own, or a warning, are worth looking into.
    longest = np.sort(dips["lost_seconds"])[-MOST_OF_A_KIND:]
    for dip in dips:
        lost, step = float(dip["lost_seconds"]), float(dip["step"])
        seconds = lost + float(dip["due_seconds"])
        is_told = lost >= min(longest[0], costly_seconds)
        cause = cause_of_delay(history, dip) if is_told else None
        is_warning = lost >= costly_seconds and not (cause and cause.is_planned)
        message = f"rate fell {_percent(lost / seconds)} for {duration(seconds)}"
        events.append(
            Event(
                id=f"dip-{step:.15g}",
                kind=EventKind.DIP,
                severity=Severity.WARNING if is_warning else Severity.INFO,
                step=step,
                place=axes.place(int(dip["row"])),
                message=f"{message}, {_cost(lost, cause)}",
                lost_seconds=lost,
                depth=lost / seconds,
            )
        )
    return _fitted(events, "dips")


def _slowdown_events(history: History, pace: Pace, axes: Axes) -> list[Event]:
    events = []
    for number, slowdown in enumerate(pace.slowdowns, 1):
        cause = measured_cause(history, slowdown.row, slowdown.last_row, slowdown.depth)
        fall, length = _percent(slowdown.depth), duration(slowdown.seconds)
        if slowdown.is_over:
            message = f"ran {fall} slower for {length}, then recovered"
        else:
            message = f"running {fall} slower for the last {length}"
        events.append(
            Event(
                # Numbered, because the step at which it began is an estimate that may move.
                id=f"slowdown-{number}",
                kind=EventKind.SLOWDOWN,
                severity=_slowdown_severity(slowdown, pace),
                step=slowdown.step,
                place=axes.place(slowdown.row),
                message=f"{message}, {_cost(slowdown.lost_seconds, cause)}",
                lost_seconds=slowdown.lost_seconds,
                depth=slowdown.depth,
            )
        )
    return _fitted(events, "slowdowns")


def _slowdown_severity(slowdown: Slowdown, pace: Pace) -> Severity:
    if slowdown.is_over:
        matters = slowdown.lost_seconds >= _costly_seconds(pace)
    else:
        has_settled = slowdown.seconds_before >= SETTLING_SECONDS
        is_deep = slowdown.depth >= MIN_DIP_DEPTH
        matters = slowdown.seconds >= WARNING_SECONDS and (has_settled or is_deep)
    return Severity.WARNING if matters else Severity.INFO


def _pause_events(history: History, pace: Pace, axes: Axes) -> list[Event]:
    rhythms, lost = pace.ledger.rhythms, pace.ledger.pause_seconds
    if not rhythms:
        return []
    first = min((rhythm.first for rhythm in rhythms), key=lambda pause: int(pause["row"]))
    longest = max(rhythms, key=lambda rhythm: rhythm.lost_seconds)
    kinds = " and ".join(_describe_rhythm(history, rhythm) for rhythm in rhythms)
    due = float(longest.recent["due_seconds"].mean())
    return [
        Event(
            id="periodic_pause",
            kind=EventKind.PERIODIC_PAUSE,
            severity=Severity.INFO,
            step=float(first["step"]),
            place=axes.place(int(first["row"])),
            message=f"pauses {kinds}, {duration(lost)} in all",
            count=sum(rhythm.count for rhythm in rhythms),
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


def _fitted(events: list[Event], noun: str) -> list[Event]:
    def describe(rest: Sequence[Event]) -> str:
        return f"{len(rest)} smaller {noun}, {_cost(total_lost_seconds(rest), None)}"

    return fit_on_screen(events, [event.lost_seconds or 0.0 for event in events], describe)


def _costly_seconds(pace: Pace) -> float:
    return max(WARNING_SECONDS, WARNING_SHARE * pace.trained_seconds)


def _cost(lost_seconds: float, cause: Cause | None) -> str:
    return f"{duration(lost_seconds)} lost" + (f" {cause}" if cause else "")


def _percent(depth: float) -> str:
    """Never 100%: the run did move."""
    return f"{min(depth, 0.99):.0%}"
