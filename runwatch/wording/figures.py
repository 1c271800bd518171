"""Figures that several places show, so that each is written one way."""

import math
from typing import NamedTuple, TypeVar

from runwatch.core import formatting
from runwatch.core.arrays import Floats
from runwatch.core.series import Series
from runwatch.core.snapshot import Progress, RunSnapshot, State

_RATE_UNITS = {"token": "tok"}
_LONG_TIMES = (("h", 3600), ("min", 60))
_LEAST_LONG_TIME = 2  # `90 s` reads better than `1.5 min`
_Pace = TypeVar("_Pace", float, Floats)


class PaceUnit(NamedTuple):
    """`seconds` is the length of its unit of time, if it is a time for each step."""

    name: str
    seconds: int | None

    def of(self, per_second: _Pace) -> _Pace:
        return per_second if self.seconds is None else 1 / self.seconds / per_second


def about(is_inferred: bool) -> str:
    return "~" if is_inferred else ""


def compact(number: float) -> str:
    """Three significant digits, and a suffix from ten thousand up."""
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if max(size * 0.9995, 1e4) <= abs(number) < 1e15:
            return f"{number / size:.3g}{suffix}"
    return formatting.value(float(f"{number:.3g}"))


def value(number: float) -> str:
    return "NaN" if math.isnan(number) else formatting.value(number)


def rough(number: float) -> str:
    """A deviation or a gap, of which two digits are all that can be known."""
    return formatting.value(float(f"{number:.2g}"))


def tabular(number: float) -> str:
    """A value that keeps its last zeros, so that a column of them lines up."""
    return f"{number:#.4g}" if 0.01 <= abs(number) < 999.95 else value(number)


def percent(share: float) -> str:
    """Never 100% of something that is not quite whole."""
    return f"{min(share, 0.99) if share < 1 else share:.0%}"


def latest(series: Series) -> str:
    """The last value as it was logged, be that NaN."""
    return value(float(series.values[-1])) if len(series) else ""


def latest_score(run: RunSnapshot) -> float | None:
    """Be that NaN, which the score itself passes over."""
    if run.score is None:
        return None
    series = run.metrics.get(run.score.key)
    return float(series.values[-1]) if series and not is_finite(series) else run.score.latest


def is_finite(series: Series) -> bool:
    """Whether the last value is."""
    return math.isfinite(series.values[-1])


def plural_of(unit: str) -> str:
    """Units are the log's own words: steps, batches, queries."""
    if unit.endswith("y") and unit[-2:-1] not in "aeiou":
        return unit[:-1] + "ies"
    return unit + ("es" if unit.endswith(("s", "x", "sh", "tch")) else "s")


def at_step(step: float, unit: str) -> str:
    return f"{unit} {formatting.count(step)}"


def position(progress: Progress) -> str | None:
    """`12,400 / ~20,000`, or as much of it as is known."""
    if progress.position is None:
        return None
    done = formatting.count(progress.position)
    if progress.end is None:
        return done
    return f"{done} / {about(progress.total_is_inferred)}{formatting.count(progress.end)}"


def pace_unit(per_second: float, unit: str) -> PaceUnit:
    """The one in which this pace is the easiest figure."""
    if per_second >= 1:
        return PaceUnit(f"{_RATE_UNITS.get(unit, plural_of(unit))}/s", None)
    word, seconds = next(
        (each for each in _LONG_TIMES if per_second * each[1] * _LEAST_LONG_TIME <= 1), ("s", 1)
    )
    return PaceUnit(f"{word}/{unit}", seconds)


def rate(per_second: float, unit: str, like: float | None = None) -> str:
    """Steps a second, or the time a step if that is the easier figure for it, or for `like`."""
    shown_in = pace_unit((like or per_second) if per_second else 1, unit)
    return f"{compact(shown_in.of(per_second))} {shown_in.name}"


def usual_pace(run: RunSnapshot) -> float | None:
    """It chooses the unit, which would otherwise change with every dip."""
    return run.throughput.typical_steps_per_second or run.throughput.steps_per_second


def pace(run: RunSnapshot) -> float | None:
    """The present pace of a live run, and the typical pace of any other."""
    present, typical = run.throughput.steps_per_second, run.throughput.typical_steps_per_second
    return (present or typical) if run.state is State.RUNNING else (typical or present)


def speed(run: RunSnapshot, like: float | None = None) -> str | None:
    per_second, like = pace(run), like or usual_pace(run)
    return rate(per_second, run.progress.unit_name, like) if per_second else None


def seconds_left(run: RunSnapshot, now: float, forecast: float | None) -> float | None:
    """What remains of a forecast made at the last record. Only a live run has one."""
    if forecast is None or run.state is not State.RUNNING or not math.isfinite(forecast):
        return None
    waited = 0.0 if run.last_write_at is None else max(0.0, now - run.last_write_at)
    return max(0.0, forecast - waited)
