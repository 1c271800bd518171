"""Everything known about one run at one moment. Unknown is None."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from runwatch.core.arrays import Indices, counting
from runwatch.core.axes import Place
from runwatch.core.cause import Cause
from runwatch.core.decisions import FallDecision, KindDecision, KindDecisions
from runwatch.core.frozen import Deferred, WithFrozenMappings
from runwatch.core.process import Process
from runwatch.core.result import Result, Score
from runwatch.core.roles import Role, RoleKey
from runwatch.core.series import Series
from runwatch.core.units import Unit


class Kind(StrEnum):
    TRAINING = "training"
    SWEEP = "sweep"
    TEXT = "text"


class State(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    STALLED = "stalled"
    DISCONNECTED = "disconnected"
    FINISHED = "finished"
    FAILED = "failed"
    OOM = "oom"
    CANCELLED = "cancelled"


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class EventKind(StrEnum):
    DIP = "dip"
    SLOWDOWN = "slowdown"
    PERIODIC_PAUSE = "periodic_pause"
    RESTART = "restart"
    NAN = "nan"
    LOSS_SPIKE = "loss_spike"
    DIVERGENCE = "divergence"
    MEMORY_GROWTH = "memory_growth"
    HOST_MEMORY_GROWTH = "host_memory_growth"
    OOM = "oom"
    ERROR = "error"
    CANCELLED = "cancelled"
    HANG = "hang"
    OVERFITTING = "overfitting"
    NOT_LEARNING = "not_learning"
    SCORE_COLLAPSE = "score_collapse"
    ENTROPY_COLLAPSE = "entropy_collapse"
    KL_BLOWUP = "kl_blowup"
    GRADIENT_EXPLOSION = "gradient_explosion"
    LOSS_SCALE_COLLAPSE = "loss_scale_collapse"
    LR_ZERO = "lr_zero"
    INPUT_BOUND = "input_bound"


# The states in which a job has died, each with the kind of event that tells of it.
DEATHS = {
    State.OOM: EventKind.OOM,
    State.CANCELLED: EventKind.CANCELLED,
    State.FAILED: EventKind.ERROR,
}


@dataclass(frozen=True)
class Event:
    """An incident. `message` stands alone, and leaves out the step at which it began."""

    id: str
    kind: EventKind
    severity: Severity
    step: float | None
    place: Place | None
    message: str
    count: int = 1  # how many incidents were merged into this one
    lost_seconds: float | None = None
    depth: float | None = None  # how far the rate fell, from 0 to 1
    metric: str | None = None  # that shows it, where its kind does not say
    stage: int = 0  # its index in the run's stages


@dataclass(frozen=True)
class Progress:
    """`position` and `end` lie on the step axis, which counts `unit`s."""

    unit: Unit = Unit.STEP
    position: float | None = None
    end: float | None = None
    total_source: str | None = None
    total_is_inferred: bool = False
    epoch: float | None = None
    total_epochs: float | None = None
    fraction: float | None = None
    elapsed_seconds: float | None = None
    own_unit: str | None = None  # the log's own word for what it counts: round, episode, file

    @property
    def unit_name(self) -> str:
        return self.own_unit or self.unit.value

    @property
    def step(self) -> float | None:
        """The position, unless the log counts only epochs or nothing at all."""
        return self.position if self.unit.is_a_step else None

    @property
    def total_steps(self) -> float | None:
        return self.end if self.unit.is_a_step else None


@dataclass(frozen=True)
class Eta:
    """Seconds from the last record. `low` to `high` holds the truth 8 times in 10."""

    seconds: float | None = None
    low: float | None = None
    high: float | None = None
    deadline: float | None = None  # Unix time
    cutoff_step: float | None = None  # where the deadline finds the run, unless it is done by then


@dataclass(frozen=True)
class Throughput:
    """Rates of steps are in the units of the step axis."""

    steps_per_second: float | None = None
    typical_steps_per_second: float | None = None
    tokens_per_second: float | None = None
    samples_per_second: float | None = None
    lost_seconds: float | None = None
    pause_seconds: float | None = None
    pause_share: float | None = None  # of the time that the run has trained
    downtime_seconds: float | None = None  # between attempts, and on steps that were done again
    goodput: float | None = None  # the share of the wall clock that is not downtime
    longest_usual_gap_seconds: float | None = None  # between records, regular pauses included
    is_timed_on_arrival: bool = False
    rates: Series | None = None  # steps per second, for each interval


@dataclass(frozen=True)
class Gpu:
    name: str
    used_bytes: float
    capacity_bytes: float


@dataclass(frozen=True)
class Memory:
    """Of one accelerator, or of the host."""

    peak_bytes: float | None = None
    capacity_bytes: float | None = None
    capacity_source: str | None = None
    capacity_is_inferred: bool = False
    headroom_bytes: float | None = None
    is_thin: bool = False
    growth_bytes_per_step: float | None = None  # set only while it keeps rising
    runs_out_at_step: float | None = None
    runs_out_before_end: bool | None = None
    is_from_device: bool = False  # the driver's figure, not the log's
    usage: Series | None = None  # for its shape; the unit is the log's
    unmatched_gpus: tuple[Gpu, ...] = ()  # of this machine, and no part of the verdict


@dataclass(frozen=True, eq=False)
class Stage(WithFrozenMappings):
    """One training: a fold, a seed, a trial or a phase, or a job started again from nothing."""

    name: str
    state: State
    reason: str
    state_is_inferred: bool
    place: Place | None  # of its first record
    progress: Progress
    throughput: Throughput
    memory: Memory
    roles: Mapping[Role, RoleKey]
    score: Score | None
    result: Result
    metrics: Mapping[str, Series]
    events: tuple[Event, ...]

    def series_for(self, role: Role) -> Series | None:
        role_key = self.roles.get(role)
        return self.metrics.get(role_key.key) if role_key else None


@dataclass(frozen=True)
class Job:
    """All stages together. `stage` counts from 1, and `eta_seconds` from the last record."""

    stage: int
    total_stages: int | None = None
    fraction: float | None = None
    eta_seconds: float | None = None
    stage_word: str = "stage"  # what the log calls them: fold, seed, trial


@dataclass(frozen=True)
class SweepRow(WithFrozenMappings):
    """A measurement that is missing from a failed row is one that it did not get to."""

    parameters: Mapping[str, str]
    measurements: Mapping[str, float]
    failure: str | None  # "OOM" or "failed"
    line: int | None


@dataclass(frozen=True)
class Sweep(WithFrozenMappings):
    """A table of configurations. Everything is in the file's order."""

    parameters: tuple[str, ...]
    measurements: tuple[str, ...]
    first_measurement: str | None  # the first time or rate
    deviations: Mapping[str, str]  # from a mean's name to its deviation's
    rows: tuple[SweepRow, ...]

    @property
    def failed_rows(self) -> int:
        return sum(row.failure is not None for row in self.rows)


@dataclass(frozen=True, eq=False)
class SourceInfo:
    """One file of a run. Its text can be read again at `path`, which starts at `first_line`."""

    name: str
    path: str | None = None
    first_line: int = 1
    encoding: str = "utf-8"
    record_lines: Indices = field(default_factory=lambda: counting(0, 0))  # sorted
    is_pipe: bool = False  # its writer would block if we stopped reading
    is_binary: bool = False  # it has records, but no text to show


@dataclass(frozen=True)
class Skip:
    place: Place
    reason: str
    text: str


_NO_KINDS = Deferred(KindDecisions((), 0))


@dataclass(frozen=True, eq=False)
class RunSnapshot(WithFrozenMappings):
    """All text in it is free of control characters, except the paths in `sources`."""

    key: str  # tells runs apart, and never changes
    name: str
    format: str | None = None
    sources: tuple[SourceInfo, ...] = ()
    kind: Kind = Kind.TEXT
    state: State = State.PENDING
    reason: str = ""
    state_is_inferred: bool = False
    cause: Cause | None = None  # of its death
    last_write_at: float | None = None  # Unix time
    stalls_at: float | None = None  # when more silence would change the state
    records: int = 0
    skipped_lines: int = 0
    skips: tuple[Skip, ...] = ()  # the first few
    progress: Progress = Progress()
    eta: Eta = Eta()
    throughput: Throughput = Throughput()
    memory: Memory = Memory()
    host_memory: Memory = Memory()  # of the process tree, since we began to watch it
    process: Process | None = None
    roles: Mapping[Role, RoleKey] = field(default_factory=dict)
    score: Score | None = None
    result: Result = field(default_factory=Result)
    # `records`, `skipped_lines` and `events` cover all of these; other figures describe the last.
    stages: tuple[Stage, ...] = ()
    job: Job | None = None  # where the log has, or plans, several stages
    # The most telling first; constants and repeated counters last.
    metrics: Mapping[str, Series] = field(default_factory=dict)
    # Numbers that recur outside the records. Each is worked out when it is first looked up.
    spare_metrics: Mapping[str, Series] = field(default_factory=dict)
    events: tuple[Event, ...] = ()  # in the order in which they began
    sweep: Sweep | None = None
    config: Mapping[str, str] = field(default_factory=dict)  # its settings, but never a secret
    stage_configs: tuple[Mapping[str, str], ...] = ()  # for each stage, where there are several
    kind_decisions: Deferred[KindDecisions] = _NO_KINDS
    falls: tuple[FallDecision, ...] = ()
    hints: tuple[str, ...] = ()  # advice, and trouble of ours rather than the job's
    mistakes: tuple[str, ...] = ()  # settings that do not fit this log
    loading: float | None = None  # the share read, until the whole backlog is

    def series_for(self, role: Role) -> Series | None:
        role_key = self.roles.get(role)
        return self.metrics.get(role_key.key) if role_key else None

    @property
    def line_kinds(self) -> tuple[KindDecision, ...]:
        """Of free text: its records, and what else recurs."""
        return self.kind_decisions().recurring

    @property
    def rare_lines(self) -> int:
        """Lines with numbers, but of kinds that do not recur."""
        return self.kind_decisions().rare_lines

    @property
    def scarcest_memory(self) -> Memory:
        """The accelerator's, unless its headroom is unknown, or only the host's is thin."""
        is_host_worse = self.host_memory.is_thin and not self.memory.is_thin
        return (
            self.host_memory if is_host_worse or self.memory.headroom_bytes is None else self.memory
        )

    def is_of_last_stage(self, event: Event) -> bool:
        return event.stage >= len(self.stages) - 1

    @property
    def last_stage_events(self) -> tuple[Event, ...]:
        """Those that belong with its curves and its figures."""
        return tuple(filter(self.is_of_last_stage, self.events))

    @property
    def worst_event(self) -> Event | None:
        """The most severe event of the last stage, and of those the latest."""
        events = reversed(self.last_stage_events)
        return max(events, key=lambda event: event.severity.rank, default=None)

    @property
    def is_between_stages(self) -> bool:
        """Whether the job runs on, though its last stage is over."""
        is_over = bool(self.stages) and self.stages[-1].state is State.FINISHED
        return is_over and self.state is State.RUNNING
