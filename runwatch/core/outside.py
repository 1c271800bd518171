"""What is known about a run from outside its log."""

from dataclasses import dataclass

from runwatch.core.cause import CauseKind
from runwatch.core.process import Process
from runwatch.core.series import Series
from runwatch.core.settings import SettingsFile
from runwatch.core.snapshot import Gpu, State


@dataclass(frozen=True)
class KnownState:
    """A state that the source or the scheduler knows for a fact."""

    state: State
    reason: str
    cause: CauseKind | None = None  # of a death


@dataclass(frozen=True)
class Device:
    """The GPU that the job's processes use, and its used bytes each time it was asked."""

    gpu: Gpu
    used_bytes: Series


@dataclass(frozen=True)
class Outside:
    """Times are Unix times on this machine's clock."""

    now: float
    last_write_at: float | None = None
    known_state: KnownState | None = None  # pending, disconnected, or the scheduler's verdict
    has_ended: bool = False  # a pipe closed: nothing more can come
    deadline: float | None = None  # the scheduler's; the user's own comes first
    process: Process | None = None
    device: Device | None = None
    unmatched_gpus: tuple[Gpu, ...] = ()
    settings_files: tuple[SettingsFile, ...] = ()
    loading: float | None = None  # the share read, until the whole backlog is
