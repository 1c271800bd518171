"""MLflow keeps each value apart. Those of one step become one record."""

from collections import Counter
from typing import NamedTuple

from runwatch.core.transcript import Outcome
from runwatch.sources.trackers.transcript import Transcript

OUTCOMES = {"FINISHED": Outcome.FINISHED, "FAILED": Outcome.FAILED, "KILLED": Outcome.STOPPED}
# What MLflow measures of the machine, by a count of its own.
_SYSTEM = "system/"


class Value(NamedTuple):
    """They sort in the order in which they were logged."""

    milliseconds: int
    step: int
    key: str
    value: float


class Gatherer:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._values: dict[str, float] = {}
        self._step = self._milliseconds = 0
        self._has_steps = False
        self._counts: Counter[str] = Counter()  # of the values with no step, by key

    def add(self, value: Value) -> None:
        if value.key.startswith(_SYSTEM):
            return
        if value.step != self._step or value.key in self._values:
            self.flush()
        if not self._values:
            self._step, self._milliseconds = value.step, value.milliseconds
        self._values[value.key] = value.value

    def flush(self) -> None:
        if self._values:
            self._transcript.record(self._values, self._own_step(), self._milliseconds / 1000)
            self._values = {}

    def _own_step(self) -> int | None:
        """A value with no step has 0. Where that is the habit, they are counted, as W&B does."""
        if self._step:
            self._has_steps = True
            return self._step
        count = max(self._counts[key] for key in self._values)
        if self._has_steps and count < 2:
            return None
        self._counts.update(self._values.keys())
        return count
