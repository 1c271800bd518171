"""A run's memory against the capacity of its accelerator, and where it is heading."""

from dataclasses import replace
from typing import NamedTuple

from runwatch.core.history import History, Scaled
from runwatch.core.phrases import count, gibibytes
from runwatch.core.settings import Settings
from runwatch.core.snapshot import Event, EventKind, Memory, Progress, Severity
from runwatch.core.surroundings import Surroundings
from runwatch.insight.chapters import Fold, Memo
from runwatch.insight.gpus import capacity_of
from runwatch.insight.leaks import Leak, find_leak
from runwatch.insight.stats import finite, positive
from runwatch.insight.trend import NO_TREND

# One longer batch, or fragmentation, can take this share of a GPU.
THIN_HEADROOM = 0.05
# Rounding and units can put a true peak this far above a capacity; beyond it, a guess is wrong.
CAPACITY_SLACK = 1.02
# With no way to tell whether it will run out, growth by this share deserves a warning.
WARNING_GROWTH = 0.1
MOST_MENTIONS_READ = 64


class Capacity(NamedTuple):
    size_bytes: float
    source: str
    is_inferred: bool = False


class MemoryWatch:
    def __init__(self) -> None:
        self._named: Memo[float | None] = Memo()
        self._trend = Fold(NO_TREND)
        self._leak: Memo[Leak | None] = Memo()

    def measure(self, history: History, settings: Settings, surroundings: Surroundings) -> Memory:
        usage, device = history.memory, surroundings.device
        peak = _peak_bytes(usage)
        is_from_device = peak is None and device is not None
        if peak is None and device is not None:
            usage = Scaled(device.used_bytes)
            peak = _peak_bytes(usage) or positive(device.gpu.used_bytes)
        memory = Memory(
            peak_bytes=peak,
            is_from_device=is_from_device,
            usage=usage.series if usage and peak else None,
            unmatched_gpus=surroundings.unmatched_gpus,
        )
        capacity = self._capacity(history, settings, surroundings, peak or 0.0)
        if capacity is None:
            return memory
        headroom = None if peak is None else max(capacity.size_bytes - peak, 0.0)
        return replace(
            memory,
            capacity_bytes=capacity.size_bytes,
            capacity_source=capacity.source,
            capacity_is_inferred=capacity.is_inferred,
            headroom_bytes=headroom,
            is_thin=headroom is not None and headroom < THIN_HEADROOM * capacity.size_bytes,
        )

    def forecast(
        self, memory: Memory, history: History, progress: Progress
    ) -> tuple[Memory, list[Event]]:
        """The same with the growth that the log shows, and the event that tells of it."""
        if history.memory is None:
            return memory, []
        usage, scale = history.memory.series, history.memory.scale
        trend = self._trend.over(len(usage), lambda known, part: known.extended(usage, part))
        leak = self._leak.get(trend.medians.tobytes(), lambda: find_leak(trend, usage))
        growth = positive(leak.growth_per_step * scale) if leak else None
        if leak is None or growth is None:
            return memory, []
        # It is the peaks that run out, but one from before the leak says nothing about it.
        recent_peak = finite(usage.values[int(trend.first_points[-1]) :][-1024:].max())
        used = (recent_peak or leak.latest_size) * scale
        memory = replace(memory, growth_bytes_per_step=growth)
        if memory.capacity_bytes is not None:
            steps_left = max(memory.capacity_bytes - used, 0.0) / growth
            runs_out = finite(usage.x_at(len(usage) - 1) + steps_left)
            is_early = None if runs_out is None or progress.end is None else runs_out < progress.end
            memory = replace(memory, runs_out_at_step=runs_out, runs_out_before_end=is_early)
        event = Event(
            # Named by the attempt, because the step at which it began is an estimate that may move.
            id=f"memory_growth-{len(history.restarts) + 1}",
            kind=EventKind.MEMORY_GROWTH,
            severity=_severity(memory, leak, progress),
            step=usage.x_at(leak.point),
            place=usage.place(leak.point),
            message=_describe(memory, leak.start_size * scale, used, history.step_unit),
        )
        return memory, [event]

    def _capacity(
        self, history: History, settings: Settings, surroundings: Surroundings, peak_bytes: float
    ) -> Capacity | None:
        if size := positive(settings.gpu_memory_bytes):
            return Capacity(size, "--gpu-memory")
        if size := positive(history.stated_capacity_bytes):
            return Capacity(size, history.capacity_source or "the log")
        if surroundings.device and (size := positive(surroundings.device.gpu.capacity_bytes)):
            return Capacity(size, "the GPU's driver")
        mentions = tuple(history.gpu_mentions[:MOST_MENTIONS_READ])
        size = self._named.get(
            mentions, lambda: next(filter(None, map(capacity_of, mentions)), None)
        )
        if size and peak_bytes <= CAPACITY_SLACK * size:
            return Capacity(size, "the GPU's name", is_inferred=True)
        return None


def _peak_bytes(usage: Scaled | None) -> float | None:
    return positive((usage.series.max or 0.0) * usage.scale) if usage else None


def _severity(memory: Memory, leak: Leak, progress: Progress) -> Severity:
    if memory.runs_out_before_end is not None:
        return Severity.CRITICAL if memory.runs_out_before_end else Severity.INFO
    is_done = progress.fraction is not None and progress.fraction >= 1
    is_large = leak.latest_size >= (1 + WARNING_GROWTH) * leak.start_size
    return Severity.WARNING if (is_large or memory.is_thin) and not is_done else Severity.INFO


def _describe(memory: Memory, start_bytes: float, used_bytes: float, unit: str) -> str:
    message = f"memory keeps rising, from {gibibytes(start_bytes)} to {gibibytes(used_bytes)}"
    if memory.runs_out_at_step is None:
        return message
    if memory.runs_out_before_end is False:
        return f"{message}; it will last to the end"
    when = ", before the end" if memory.runs_out_before_end else ""
    return f"{message}; runs out near {unit} {count(round(memory.runs_out_at_step))}{when}"
