"""MLflow keeps each value apart. Those of one step become one record."""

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
        self._reached = 0
        self._last_steps: dict[str, int] = {}

    def add(self, value: Value) -> None:
        if value.key.startswith(_SYSTEM):
            return
        if value.step != self._step or value.key in self._values:
            self.flush(has_steps=value.step > 0)
        if not self._values:
            self._step, self._milliseconds = value.step, value.milliseconds
        self._values[value.key] = value.value

    def flush(self, has_steps: bool = False) -> None:
        """A value with no step has 0, which counts only at the start of a run that `has_steps`."""
        if not self._values:
            return
        values, step, self._values = self._values, self._step, {}
        has_fallen = any(self._last_steps.get(key, step) > step for key in values)
        # Far behind, and not by going back: these keys count epochs, or nothing.
        is_aside = 2 * step < self._reached and not (has_fallen and step)
        is_counted = not is_aside and (step > 0 or (has_steps and not self._last_steps))
        self._last_steps |= dict.fromkeys(values, step)
        if is_counted:
            self._reached = step if has_fallen else max(step, self._reached)
        self._transcript.record(values, step if is_counted else None, self._milliseconds / 1000)
