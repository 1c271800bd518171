"""What the job's process tells. Times are Unix times."""

from dataclasses import dataclass
from enum import StrEnum

from runwatch.core.series import Series

# A job's last lines are read within this long of its end.
LAST_WORDS_SECONDS = 2.5
# Of one core. Threads that only poll and wait stay well below it.
BUSY_SHARE = 0.1


class ProcessState(StrEnum):
    RUNNING = "running"
    SUSPENDED = "suspended"
    GONE = "gone"


class LimitSource(StrEnum):
    MACHINE = "the machine"
    CGROUP = "its cgroup"
    SLURM = "Slurm"


@dataclass(frozen=True)
class Limit:
    """`free_bytes` is what is left of it, after all who share it."""

    size_bytes: float
    free_bytes: float
    source: LimitSource


@dataclass(frozen=True)
class HostUse:
    """The memory of a job's whole process tree."""

    used_bytes: float
    measured_at: float
    limits: tuple[Limit, ...] = ()
    is_from_slurm: bool = False  # which may count cached files, or shared pages many times

    @property
    def limit(self) -> Limit | None:
        return min(self.limits, key=lambda each: each.size_bytes, default=None)

    @property
    def free_bytes(self) -> float | None:
        return min((max(each.free_bytes, 0.0) for each in self.limits), default=None)


@dataclass(frozen=True)
class Process:
    """One that is gone keeps its last figure for memory."""

    pid: int | None  # None on another node, where only Slurm sees it
    state: ProcessState = ProcessState.RUNNING
    cpu_share: float | None = None  # 1 for each core that its tree keeps busy
    memory: HostUse | None = None
    gone_at: float | None = None
    exit_status: int | None = None  # as in `core/exits.py`
    is_oom_kill: bool = False
    gpu_share: float | None = None  # of the time, in which its GPUs were busy
    # Since we began to watch. The first has a point for each measurement, the others lie on the
    # run's step axis.
    memory_in_order: Series | None = None
    memory_gib: Series | None = None
    gpu_percent: Series | None = None

    @property
    def is_alive(self) -> bool:
        return self.state is not ProcessState.GONE
