"""A figure that is measured again and again, in bounded memory."""

import math
from collections.abc import Callable

import numpy as np

from runwatch.core.series import Series

# Beyond this, neighbours are merged, so a week costs no more than an hour.
MAX_SAMPLES = 1024


class Samples:
    def __init__(self, merge: Callable[[list[float]], float]) -> None:
        self._merge = merge
        self._values: list[float] = []
        self._steps: list[float] = []
        self._open: list[float] = []  # what the last value stands for
        self._stride = 1

    def add(self, value: float, step: float | None = None) -> None:
        """`step` is the last that the run had logged by then."""
        if len(self._open) in (0, self._stride):
            if len(self._values) == MAX_SAMPLES:
                pairs = zip(self._values[::2], self._values[1::2], strict=True)
                self._values = [self._merge(list(pair)) for pair in pairs]
                self._steps, self._stride = self._steps[1::2], 2 * self._stride
            self._open = []
            self._values.append(value)
            self._steps.append(math.nan)
        self._open.append(value)
        self._values[-1] = self._merge(self._open)
        self._steps[-1] = math.nan if step is None else step

    def in_order(self, name: str) -> Series:
        return Series.of(name, range(len(self._values)), self._values)

    def by_step(self, name: str, scale: float) -> Series | None:
        """Since the step last fell. Samples between two logged steps are spread between them."""
        steps = np.array(self._steps)
        changes = np.diff(steps)
        start = int(np.flatnonzero(~(changes >= 0)).max(initial=-1)) + 1
        # Until the step first moves, the job may still be starting.
        moves = start + 1 + np.flatnonzero(changes[start:] > 0)
        if len(moves) < 2:
            return None
        kept = np.arange(moves[0], moves[-1] + 1)
        values = np.array(self._values)[kept] * scale
        return Series.of(name, np.interp(kept, moves, steps[moves]), values)
