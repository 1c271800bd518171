"""What it means when the step falls: a restart, a rank that lags, or one garbled line."""

import math
from dataclasses import dataclass, field

import numpy as np

from runwatch.core.arrays import Flags, Floats, has_all


class MisjudgedError(Exception):
    """What was taken for a restart has turned out to be one garbled line."""


@dataclass
class Verdicts:
    is_dropped: Flags
    restarts: list[tuple[int, float]] = field(default_factory=list)  # index, and the step reached


class FallJudge:
    """Follows the steps of the records that are the run's points."""

    def __init__(self, slack: float) -> None:
        self._slack = slack
        self._reached = self._before_that = -math.inf
        self._by_rank: dict[float, float] = {}
        self._unconfirmed: tuple[float, float] | None = None

    def ends_in_a_fall(self, steps: Floats) -> bool:
        return len(steps) > 1 and bool(steps[-1] < steps[-2])

    def judge(self, steps: Floats, ranks: Floats | None) -> Verdicts:
        verdicts = Verdicts(np.zeros(len(steps), np.bool_))
        if not len(steps):
            return verdicts
        if self._unconfirmed and _was_garbled(*self._unconfirmed, float(steps[0])):
            raise MisjudgedError
        self._unconfirmed = None
        if ranks is None and steps[0] >= self._reached and has_all(steps[1:] >= steps[:-1]):
            self._before_that = float(steps[-2]) if len(steps) > 1 else self._reached
            self._reached = float(steps[-1])
        else:
            self._judge_each(steps.tolist(), ranks, verdicts)
        return verdicts

    def _judge_each(self, steps: list[float], ranks: Floats | None, verdicts: Verdicts) -> None:
        by_rank = self._by_rank
        labels = [None] * len(steps) if ranks is None else ranks.tolist()
        for index, (step, rank) in enumerate(zip(steps, labels, strict=True)):
            is_dropped = False
            if step < self._reached:
                own = self._reached if rank is None else by_rank.get(rank, -math.inf)
                following = steps[index + 1] if index + 1 < len(steps) else math.nan
                if step >= own - self._slack or _was_garbled(step, self._reached, following):
                    verdicts.is_dropped[index] = is_dropped = True
                else:
                    self._go_back(index, step, math.isnan(following), verdicts)
            if not is_dropped:
                self._before_that, self._reached = self._reached, step
            if rank is not None:
                by_rank[rank] = step

    def _go_back(self, index: int, step: float, is_last: bool, verdicts: Verdicts) -> None:
        # A step between the two before it shows that the higher of them was the garbled one.
        if not (
            0 < step - self._before_that < (self._reached - step) / 2 and self._before_that > 0
        ):
            verdicts.restarts.append((index, self._reached))
            self._unconfirmed = (step, self._reached) if is_last else None
        self._by_rank.clear()


def _was_garbled(step: float, reached: float, following: float) -> bool:
    """The next record goes on from where the run was, not from the step in between."""
    return (
        following >= reached and reached - step > 2 * (following - reached) and following > reached
    )
