"""A run's memory against the capacity of its accelerator."""

from dataclasses import replace
from typing import NamedTuple

from runwatch.core.history import History, Scaled
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.snapshot import Memory
from runwatch.insight.common.segments import Memo
from runwatch.insight.common.stats import positive
from runwatch.insight.memory.gpu_sizes import capacity_of

# One longer batch, or fragmentation, can take this share of a GPU.
THIN_HEADROOM = 0.05
# Rounding and units can put a true peak this far above a capacity; beyond it, a guess is wrong.
CAPACITY_SLACK = 1.02
MOST_MENTIONS_READ = 64


class Capacity(NamedTuple):
    size_bytes: float
    source: str
    is_inferred: bool = False


class MemoryGauge:
    def __init__(self) -> None:
        self._named: Memo[float | None] = Memo()

    def measure(self, history: History, options: Options, outside: Outside) -> Memory:
        usage, device = history.memory, outside.device
        peak = _peak_bytes(usage)
        is_from_device = peak is None and device is not None
        if peak is None and device is not None:
            usage = Scaled(device.used_bytes)
            peak = _peak_bytes(usage) or positive(device.gpu.used_bytes)
        memory = Memory(
            peak_bytes=peak,
            is_from_device=is_from_device,
            usage=usage.series if usage and peak else None,
            unmatched_gpus=outside.unmatched_gpus,
        )
        capacity = self._capacity(history, options, outside, peak or 0.0)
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

    def _capacity(
        self, history: History, options: Options, outside: Outside, peak_bytes: float
    ) -> Capacity | None:
        if size := positive(options.gpu_memory_bytes):
            return Capacity(size, "--gpu-memory")
        if size := positive(history.stated_capacity_bytes):
            return Capacity(size, history.capacity_source or "the log")
        if outside.device and (size := positive(outside.device.gpu.capacity_bytes)):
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
