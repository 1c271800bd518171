"""What this machine and Slurm have said about one run's process."""

import math
from dataclasses import replace

from runwatch.core.formatting import GIB
from runwatch.core.process import HostUse, Limit, LimitSource, Process, ProcessState
from runwatch.core.series import Series
from runwatch.core.snapshot import DEATHS, RunSnapshot, State
from runwatch.engine.runs.samples import Samples
from runwatch.sources.found import Allocation, FoundRun
from runwatch.sources.host.wanted import Reading, Want

MEMORY_NAME = "~host GiB"
# After its log has ended, a job may still save its model for this long.
LINGER_SECONDS = 600.0


class ProcessRecord:
    def __init__(self) -> None:
        self.is_awaited = False  # it was asked about, and the first answer has yet to come
        self._has_answer = False
        self._reading: Reading | None = None
        self._allocation: Allocation | None = None  # the last that the job had
        self._records = 0
        self._progressed_at = -math.inf
        self._begin_samples(None)

    def _begin_samples(self, pid: int | None) -> None:
        self._pid = pid
        self._samples = Samples(max)
        self._measured_at = -math.inf
        self._in_order: Series | None = None
        self._by_step: Series | None = None

    @property
    def pids(self) -> frozenset[int]:
        return self._reading.pids if self._reading else frozenset()

    def want(self, found: FoundRun, run: RunSnapshot, now: float) -> Want | None:
        """None if there is nothing to learn, as of a log that ended long ago."""
        if run.records != self._records:
            self._records, self._progressed_at = run.records, now
        paths = tuple(part.written_path for part in found.parts if part.written_path)
        is_open = run.state in (State.RUNNING, State.STALLED)
        is_recent = now - (run.last_write_at or -math.inf) < LINGER_SECONDS
        is_known = self._reading and (self._reading.process.is_alive or run.state in DEATHS)
        if found.pid is None and not (paths and (is_open or is_recent or is_known)):
            self.is_awaited = False
            return None
        self.is_awaited = not self._has_answer
        return Want(paths, found.pid, run.last_write_at, self._progressed_at, self._has_answer)

    def take(self, reading: Reading | None) -> bool:
        """Whether that is news."""
        before, self._reading = self._reading, reading
        self._has_answer, self.is_awaited = True, False
        return reading != before

    def process(self, found: FoundRun, step: float | None) -> Process | None:
        """`step` is where the run stands, to which a new measurement belongs."""
        self._allocation = found.allocation or self._allocation
        has_ended = found.known_state and found.known_state.state in (*DEATHS, State.FINISHED)
        allocation = self._allocation if has_ended else found.allocation
        process = _with_allocation(self._reading and self._reading.process, allocation)
        if process is None:
            return None
        if has_ended and process.pid is None:
            process = replace(process, state=ProcessState.GONE)
        if process.pid != self._pid:
            self._begin_samples(process.pid)
        use = process.memory
        if use and use.measured_at > self._measured_at and process.state is ProcessState.RUNNING:
            self._measured_at = use.measured_at
            self._samples.add(use.used_bytes, step)
            self._in_order = self._samples.in_order(MEMORY_NAME)
            self._by_step = self._samples.by_step(MEMORY_NAME, 1 / GIB)
        return replace(process, memory_in_order=self._in_order, memory_gib=self._by_step)


def _with_allocation(process: Process | None, allocation: Allocation | None) -> Process | None:
    """Our own figure is better than Slurm's, but covers only this node."""
    if allocation is None:
        return process
    size, own = allocation.memory_bytes, process and process.memory
    if process and own:
        if size is None:
            return process
        share = size / allocation.nodes
        limit = Limit(share, share - own.used_bytes, LimitSource.SLURM)
        return replace(process, memory=replace(own, limits=(limit, *own.limits)))
    if (used := allocation.used_bytes) is None:
        return process
    limits = () if size is None else (Limit(size, size - used, LimitSource.SLURM),)
    use = HostUse(used, allocation.measured_at, limits, is_from_slurm=True)
    return replace(process or Process(None), memory=use)
