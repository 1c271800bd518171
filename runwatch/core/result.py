"""What a training has achieved."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from runwatch.core.frozen import WithFrozenMappings


@dataclass(frozen=True)
class Score:
    """What the run is trying to raise or lower."""

    key: str
    latest: float
    best: float
    higher_is_better: bool
    best_step: float | None = None  # as the log counts, like the epoch
    best_epoch: float | None = None


@dataclass(frozen=True)
class Result(WithFrozenMappings):
    checkpoint: str | None = None  # the path that holds the best score
    patience_left: int | None = None  # evaluations with no improvement until it stops
    stopped_early: bool | None = None
    final: Mapping[str, float] = field(default_factory=dict)  # on test data, after the training
