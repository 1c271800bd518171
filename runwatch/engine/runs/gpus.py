"""What the GPU driver has said about one run."""

from statistics import fmean

from runwatch.core.outside import Device
from runwatch.core.series import Series
from runwatch.core.snapshot import Gpu, Kind, RunSnapshot, State
from runwatch.engine.runs.samples import Samples
from runwatch.sources.host.gpu import Sighting

BUSY_NAME = "~GPU busy %"


class GpuRecord:
    def __init__(self) -> None:
        self.device: Device | None = None
        self.unmatched: tuple[Gpu, ...] = ()
        self.busy_share: float | None = None
        self.busy_percent: Series | None = None
        self._used_bytes = Samples(max)
        self._busy = Samples(fmean)

    def add(self, sighting: Sighting, run: RunSnapshot) -> bool:
        """Whether that is news. A job that has left its GPU keeps the last figures for memory."""
        gpu, before = sighting.own, (self.unmatched, self.busy_share)
        self.busy_share = sighting.busy_share
        if gpu is None:
            self.unmatched = sighting.all if _lacks_figures(run) and not self.device else ()
            return (self.unmatched, self.busy_share) != before
        is_news = self.device is None or self.device.gpu != gpu
        self._used_bytes.add(gpu.used_bytes)
        self.device, self.unmatched = Device(gpu, self._used_bytes.in_order(gpu.name)), ()
        if self.busy_share is not None:
            self._busy.add(self.busy_share, run.progress.position)
            self.busy_percent = self._busy.by_step(BUSY_NAME, 100)
        return is_news or self.busy_share is not None


def needs_gpu(run: RunSnapshot, has_processes: bool) -> bool:
    """Whether the job may be alive, and the driver may have something to add."""
    if run.state not in (State.RUNNING, State.STALLED) or run.kind is Kind.SWEEP:
        return False
    return has_processes or _lacks_figures(run)


def _lacks_figures(run: RunSnapshot) -> bool:
    return None in (run.memory.peak_bytes, run.memory.capacity_bytes)
