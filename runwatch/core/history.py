"""A run as it was read, with its roles decided: the input of all insight."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from runwatch.core.arrays import Floats
from runwatch.core.axes import Place
from runwatch.core.notes import Note
from runwatch.core.result import Score
from runwatch.core.series import Series
from runwatch.core.units import Unit


@dataclass(frozen=True)
class Restart:
    """Training went on from `step`, first logged in `row`, after it had reached `reached`."""

    row: int
    step: float
    reached: float
    steps_redone: float
    downtime_seconds: float | None
    place: Place


@dataclass(frozen=True)
class Clock:
    """Seconds at each training step. Both rise; abandoned steps are gone.

    The interval that ends at or just after a row in `breaks` spans a relaunch or a jump of
    the clock, and says nothing about the pace.
    """

    seconds: Series
    resolution_seconds: float
    breaks: Sequence[int] = ()
    is_arrival_time: bool = False
    is_absolute: bool = False  # it runs on from one launch to the next


@dataclass(frozen=True)
class Scaled:
    """A series with the factor that turns it into bytes or seconds."""

    series: Series
    scale: float = 1.0


@dataclass(frozen=True)
class History:
    """While `revision` stays the same, series only grow (their last point may be replaced).

    All series here share their rows, so rows order points, notes and restarts alike.
    """

    revision: int = 0
    step_unit: Unit = Unit.STEP
    steps_per_epoch: float | None = None
    is_counted_by_bar: bool = False
    row_count: int = 0
    last_progress_row: int = -1  # the last at which training moved on
    last_stamps: Floats | None = None  # of the last step's line, and of all lines after it
    clock: Clock | None = None
    work_clock: Scaled | None = None  # a second running total, of the time spent in updates
    step_time: Scaled | None = None  # how long one step took, by the log
    data_time: Scaled | None = None  # how long one step waited for data
    logged_eta: Scaled | None = None  # only where it covers the whole run
    token_rate: Series | None = None  # tokens per second, by the log
    sample_rate: Series | None = None
    tokens_per_step: float | None = None
    samples_per_step: float | None = None
    loss: Series | None = None
    eval_loss: Series | None = None
    other_losses: Sequence[Series] = ()  # all but `loss`
    lr: Series | None = None
    grad_norm: Series | None = None
    loss_scale: Series | None = None
    entropy: Series | None = None  # of a policy
    kl: Series | None = None
    skipped_steps: Series | None = None  # the count so far
    score: Series | None = None
    best: Score | None = None
    best_checkpoint: str | None = None
    is_reinforcement: bool = False  # its loss says little, and need not fall
    memory: Scaled | None = None
    host_memory: Scaled | None = None
    stated_capacity_bytes: float | None = None
    capacity_source: str | None = None
    gpu_mentions: Sequence[str] = ()  # lines and fields that may name the GPU, in order
    settings: Mapping[str, str] = field(default_factory=dict)
    config: Mapping[str, float] = field(default_factory=dict)  # by lower_snake_case name
    notes: Sequence[Note] = ()
    restarts: Sequence[Restart] = ()
