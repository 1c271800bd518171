"""Round limits for an axis, and ticks that are short and all different."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from runwatch.core import formatting

_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)
_ROUND_HOURS = (1, 2, 3, 6, 12, 24)
_DAY_SECONDS = 86_400
_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
# Doubles hold about 16 digits; a range narrower than this share of its size is rounding noise.
_FINEST_SHARE = 1e-9
_FINEST_RANGE = 1e-290
_ENOUGH_ROW_TICKS, _MOST_ROW_TICKS, _STEPS_TRIED = 4, 9, 5
# One more tick is worth a curve that is this much flatter.
_COST_OF_A_LACKING_TICK = 1.15

Tick = tuple[float, str]


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: Sequence[Tick] = ()

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is `least` or more."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999)


def limits(low: float, high: float, grains: int) -> tuple[float, float]:
    """Widened to round numbers, so that a new point seldom moves the whole picture."""
    low, high = _widened(low, high)
    grain = round_step((high - low) / grains)
    return math.floor(low / grain + 1e-9) * grain, math.ceil(high / grain - 1e-9) * grain


def ticks(low: float, high: float, most: int, least_step: float = 0.0) -> list[Tick]:
    step = round_step(max((high - low) / max(most, 1), least_step))
    while len(values := _multiples(step, low, high)) < 2 and step > least_step:
        step = round_step(step * 0.4)
    return list(zip(values, _labels(values, step), strict=True))


def row_scale(low: float, high: float, rows: int, overhang: float) -> Scale:
    """The tightest scale over `rows` whose ticks are equally many rows apart, each in mid-row.

    A row can show values up to `overhang` of its height above and below its middle.
    """
    low, high = _widened(low, high)
    least_apart = max(min(2, rows - 2), -(-rows // _MOST_ROW_TICKS), 1)
    step, candidates = round_step((high - low) / rows), []
    for _ in range(_STEPS_TRIED):
        for apart in range(least_apart, 3 * least_apart):
            pitch = step / apart
            bottom, top = math.floor(low / pitch + overhang), math.ceil(high / pitch - overhang)
            spare = rows - 1 - (top - bottom)
            if spare >= 0:
                bottom -= min(spare // 2, bottom) if low >= 0 else spare // 2
                count = (bottom + rows - 1) // apart - (bottom - 1) // apart
                lacking = max(0, min(rows // 3, _ENOUGH_ROW_TICKS) - count)
                cost = pitch * _COST_OF_A_LACKING_TICK**lacking
                candidates.append((count < 2, cost, pitch, step, bottom))
        step = round_step(step * 1.5)
    *_, pitch, step, bottom = min(candidates)
    top = bottom + rows - 1
    values = _multiples(step, bottom * pitch, top * pitch)
    marks = list(zip(values, _labels(values, step), strict=True))
    return Scale((bottom - overhang) * pitch, (top + overhang) * pitch, marks)


def time_ticks(low: float, high: float, most: int) -> list[Tick]:
    least = (high - low) / max(most, 1)
    steps = (*_ROUND_SECONDS, *(hours * 3600 for hours in _ROUND_HOURS))
    step = next((step for step in steps if step >= least), None)
    values = _multiples(step or round_step(least / _DAY_SECONDS) * _DAY_SECONDS, low, high)
    return [(value, elapsed(value)) for value in values]


def log_ticks(low: float, high: float, most: int) -> list[Tick]:
    """Ticks for an axis of logarithms, labelled with the values themselves."""
    if high - low < 1:
        return [(math.log10(at), label) for at, label in ticks(10**low, 10**high, most) if at > 0]
    per_decade = most / (high - low)
    factors = (1, 2, 5) if per_decade >= 3 else (1, 3) if per_decade >= 2 else (1,)
    stride = math.ceil(1 / per_decade)
    powers = range(math.floor(low) // stride * stride, math.floor(high) + 1, stride)
    places = [power + math.log10(factor) for power in powers for factor in factors]
    return [(at, _shortest(10**at)) for at in places if low <= at <= high]


def elapsed(seconds: float) -> str:
    """`1h30m`: every unit that is not zero."""
    rest, parts = round(abs(seconds)), []
    if rest > 1e10:
        return f"{seconds:.3g}s"
    for size, unit in ((_DAY_SECONDS, "d"), (3600, "h"), (60, "m"), (1, "s")):
        whole, rest = divmod(rest, size)
        parts += [f"{whole}{unit}"] if whole else []
    return ("-" if seconds < 0 else "") + "".join(parts) if parts else "0s"


def _widened(low: float, high: float) -> tuple[float, float]:
    """A constant is given some room on both sides."""
    size = max(abs(low), abs(high))
    if high - low > max(size * _FINEST_SHARE, _FINEST_RANGE):
        return low, high
    margin = size / 10 if size > _FINEST_RANGE else 1.0
    return low - margin, high + margin


def _multiples(step: float, low: float, high: float) -> list[float]:
    first, last = math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6)
    return [float(number * step) for number in range(first, last + 1)]


def _labels(values: Sequence[float], step: float) -> list[str]:
    size = max(map(abs, values), default=0.0)
    decimals = -math.floor(math.log10(step) + 1e-9)
    if size >= 1e15 or 0 < size < 5e-3:
        digits = max(0, math.floor(math.log10(size) + 1e-9) + decimals)
        return [_scientific(value, digits) for value in values]
    for unit, suffix in _SUFFIXES:
        if size >= max(unit, 5e3) and step >= unit / 100 * 0.999:
            return [f"{value / unit:,.10g}{suffix}" if value else "0" for value in values]
    return [f"{value:,.{max(decimals, 0)}f}" for value in values]


def _scientific(value: float, digits: int) -> str:
    mantissa, _, exponent = f"{value:.{digits}e}".partition("e")
    return f"{float(mantissa):.15g}e{int(exponent)}" if value else "0"


def _shortest(value: float) -> str:
    rounded = float(f"{value:.1e}")
    return _labels([rounded], rounded)[0] if rounded >= 1000 else formatting.value(rounded)
