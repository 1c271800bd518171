"""Curves of very different sizes on one chart, each stretched over the height of the last."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from runwatch.core.arrays import Floats
from runwatch.plot.reduction import Columns, heights_in_view

# A curve with less than this share of a common axis would look flat.
_LEAST_SHARE = 0.03

_Height = TypeVar("_Height", float, Floats)


class Stretch(NamedTuple):
    """From one range of heights to another."""

    own: tuple[float, float]
    onto: tuple[float, float]

    def height(self, value: _Height) -> _Height:
        gain = (self.onto[1] - self.onto[0]) / (self.own[1] - self.own[0])
        return self.onto[0] + (value - self.own[0]) * gain

    def curve(self, curve: Columns) -> Columns:
        low, high, raw, smooth = map(self.height, (curve.low, curve.high, curve.raw, curve.smooth))
        return replace(curve, low=low, high=high, raw=raw, smooth=smooth)


def stretches(curves: Sequence[Columns], opening_share: float) -> list[Stretch]:
    """One for each curve, or none if a common axis shows the shapes of all."""
    ranges = [heights_in_view([curve], opening_share) for curve in curves]
    known = list(filter(None, ranges))
    if len(known) < 2:
        return []
    common = max(high for _, high in known) - min(low for low, _ in known)
    if not any(0 < high - low < common * _LEAST_SHARE for low, high in known):
        return []
    roomy = [_with_room(*(found or (0.0, 0.0))) for found in ranges]
    return [Stretch(own, roomy[-1]) for own in roomy]


def _with_room(low: float, high: float) -> tuple[float, float]:
    """A constant runs through the middle."""
    margin = 0.0 if high > low else abs(high) / 10 or 1.0
    return low - margin, high + margin
