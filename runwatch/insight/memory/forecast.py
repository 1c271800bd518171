"""Where a run's memory is heading: when a leak will exhaust it, and how urgent that is."""

from bisect import bisect_left
from dataclasses import replace

from runwatch.core.formatting import count, gibibytes
from runwatch.core.history import History, Scaled
from runwatch.core.snapshot import Event, EventKind, Memory, Progress, Severity
from runwatch.insight.common.segments import LONGEST_BIN_POINTS, Memo
from runwatch.insight.common.stats import finite, positive
from runwatch.insight.common.trend import TrendFollower
from runwatch.insight.memory.leaks import Leak, find_leak

# With no way to tell whether it will run out, an even rise by this share deserves a warning.
WARNING_GROWTH = 0.1
# A forecast wakes someone only if it reaches at most this many times as far as the leak was seen.
CRITICAL_REACH = 10.0
# In so many records after a launch a rise may still be warm-up, and is believed only this far.
YOUNG_POINTS, YOUNG_REACH = 100, 2.0
# No warm-up adds this share at an even rate.
VAST_GROWTH = 0.25


class GrowthWatch:
    def __init__(self, kind: EventKind = EventKind.MEMORY_GROWTH) -> None:
        self._kind = kind
        self._trend = TrendFollower()
        self._leak: Memo[Leak | None] = Memo()

    def forecast(
        self, memory: Memory, history: History, progress: Progress
    ) -> tuple[Memory, list[Event]]:
        """`memory` with the growth that the log shows, and the event that tells of it."""
        if history.memory is None:
            return memory, []
        restarts, rows = history.restarts, history.memory.series.rows
        launch = bisect_left(rows, restarts[-1].row) if restarts else 0
        return self.follow(memory, history.memory, launch, len(restarts) + 1, progress)

    def follow(
        self, memory: Memory, scaled: Scaled, launch: int, attempt: int, progress: Progress
    ) -> tuple[Memory, list[Event]]:
        """`launch` is the point at which the present attempt began."""
        usage, scale = scaled.series, scaled.scale
        trend = self._trend.follow(usage)
        leak = self._leak.get(
            (trend.medians.tobytes(), trend.first_points[-1:].tobytes(), launch),
            lambda: find_leak(trend, usage, launch),
        )
        growth = positive(leak.growth_per_step * scale) if leak else None
        if leak is None or growth is None:
            return memory, []
        # It is the peaks that run out, but one from before the leak says nothing about it.
        latest = usage.values[int(trend.first_points[-1]) :][-LONGEST_BIN_POINTS:]
        used = (finite(latest.max()) or leak.latest_size) * scale
        steps_left = None
        if memory.capacity_bytes is not None:
            steps_left = finite(max(memory.capacity_bytes - used, 0.0) / growth)
        is_near = steps_left is not None and steps_left <= YOUNG_REACH * leak.even_steps
        is_vast = leak.growth_per_step * leak.even_steps >= VAST_GROWTH * leak.start_size
        is_believed = len(usage) - launch >= YOUNG_POINTS or is_near or is_vast
        memory = replace(memory, growth_bytes_per_step=growth)
        if steps_left is not None and is_believed:
            runs_out = usage.x_at(-1) + steps_left
            is_early = None if progress.end is None else runs_out < progress.end
            memory = replace(
                memory, runs_out_at_step=finite(runs_out), runs_out_before_end=is_early
            )
        event = Event(
            # Named by the attempt, because the step at which it began is an estimate that may move.
            id=f"{self._kind}-{attempt}",
            kind=self._kind,
            severity=_severity(memory, leak, steps_left, progress)
            if is_believed
            else Severity.INFO,
            step=usage.x_at(leak.point),
            place=usage.place(leak.point),
            message=_describe(memory, leak.start_size * scale, used, progress.unit),
        )
        return memory, [event]


def _severity(memory: Memory, leak: Leak, steps_left: float | None, progress: Progress) -> Severity:
    if memory.runs_out_before_end is False or (progress.fraction or 0.0) >= 1:
        return Severity.INFO
    is_in_reach = steps_left is not None and steps_left <= CRITICAL_REACH * leak.even_steps
    if memory.runs_out_before_end:
        return Severity.CRITICAL if is_in_reach else Severity.WARNING
    is_large = leak.growth_per_step * leak.even_steps >= WARNING_GROWTH * leak.start_size
    return Severity.WARNING if is_large or is_in_reach else Severity.INFO


def _describe(memory: Memory, start_bytes: float, used_bytes: float, unit: str) -> str:
    message = f"memory keeps rising, from {gibibytes(start_bytes)} to {gibibytes(used_bytes)}"
    if memory.runs_out_at_step is None:
        return message
    if memory.runs_out_before_end is False:
        return f"{message}; it will last to the end"
    when = ", before the end" if memory.runs_out_before_end else ""
    return f"{message}; runs out near {unit} {count(round(memory.runs_out_at_step))}{when}"
