"""The parts that a log's keys can play."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    STEP = "step"
    LOSS = "loss"
    EVAL_LOSS = "eval_loss"
    SCORE = "score"
    LR = "lr"
    CLOCK = "clock"
    MEMORY = "memory"
    EPOCH = "epoch"
    TOKENS = "tokens"
    GRAD_NORM = "grad_norm"


@dataclass(frozen=True)
class RoleKey:
    """The key that plays a role, and why. `scale` turns its values into bytes or seconds."""

    key: str
    reason: str
    unit: str | None = None
    scale: float = 1.0
    is_given: bool = False  # by the user
    higher_is_better: bool | None = None  # of a score, where the log has shown it
