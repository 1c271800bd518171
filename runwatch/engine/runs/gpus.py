"""What the GPU driver has said about one run."""

from dataclasses import dataclass, field

from runwatch.core.outside import Device
from runwatch.core.series import Series
from runwatch.core.snapshot import Gpu, Kind, RunSnapshot, State
from runwatch.sources.host.gpu import Sighting

# Beyond this, neighbours are merged into their maximum, so a week costs no more than an hour.
MAX_SAMPLES = 1024


@dataclass
class GpuRecord:
    device: Device | None = None
    unmatched: tuple[Gpu, ...] = ()
    _numbers: list[float] = field(default_factory=list)
    _used_bytes: list[float] = field(default_factory=list)

    def add(self, sighting: Sighting) -> bool:
        """Whether that is news. A job that has left its GPU keeps the last figures."""
        gpu = sighting.own
        if gpu is None:
            before, self.unmatched = self.unmatched, () if self.device else sighting.all
            return self.unmatched != before
        is_news = self.device is None or self.device.gpu != gpu
        if len(self._numbers) == MAX_SAMPLES:
            self._numbers = self._numbers[1::2]
            self._used_bytes = list(map(max, self._used_bytes[::2], self._used_bytes[1::2]))
        self._numbers.append(self._numbers[-1] + 1 if self._numbers else 0)
        self._used_bytes.append(gpu.used_bytes)
        self.device = Device(gpu, Series.of(gpu.name, self._numbers, self._used_bytes))
        self.unmatched = ()
        return is_news


def needs_gpu(run: RunSnapshot, record: GpuRecord) -> bool:
    """Whether the job may be alive, and its log leaves memory or capacity unknown."""
    if run.state not in (State.RUNNING, State.STALLED) or run.kind is Kind.SWEEP:
        return False
    return bool(record.device) or None in (run.memory.peak_bytes, run.memory.capacity_bytes)
