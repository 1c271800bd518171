"""Turns a clock's values into one rising count of seconds."""

import math

import numpy as np

from runwatch.core.arrays import Flags, Floats, differences, has_any
from runwatch.run.decide.clock import ClockKind, Timing
from runwatch.run.store.column import LARGEST_COUNT

# Ranks and machines disagree by less than this, which is no jump of the clock.
_JITTER_SECONDS = 5.0
_SLOW_SAMPLE = 1.5


class Stopwatch:
    """Its seconds never fall. Where the log's clock did, it marks a break."""

    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._reading = self._position = math.nan
        self._offset = 0.0
        self._seconds = -math.inf

    def read(self, values: Floats, positions: Floats) -> tuple[Floats, Flags]:
        if self._timing.is_running:
            return self._follow(values * self._timing.scale)
        return self._add_up(values, positions), np.zeros(len(values), np.bool_)

    def _follow(self, readings: Floats) -> tuple[Floats, Flags]:
        before = np.concatenate(([self._reading], readings[:-1]))
        self._reading = float(readings[-1])
        is_stamp = self._timing.kind is not ClockKind.ELAPSED
        fell = readings < (
            before - _JITTER_SECONDS
            if is_stamp
            else np.maximum(before - _JITTER_SECONDS, before / 2)
        )
        if has_any(fell) or self._offset:
            # A timer that started again from zero has been running for as long as it shows.
            is_fresh = (readings < before / 2) & (not is_stamp)
            offsets = self._offset + np.cumsum(np.where(fell, before - readings * ~is_fresh, 0))
            self._offset, readings = float(offsets[-1]), readings + offsets
        seconds = np.maximum.accumulate(np.maximum(readings, self._seconds))
        self._seconds = float(seconds[-1])
        return seconds, fell

    def _add_up(self, values: Floats, positions: Floats) -> Floats:
        steps = np.maximum(differences(positions, self._position), 0)
        steps[np.isnan(steps)] = 1
        self._position = float(positions[-1])
        each = 1 / values if self._timing.kind is ClockKind.RATE else values * self._timing.scale
        each = np.where((each > 0) & (each <= LARGEST_COUNT), each, 0.0)
        spent = each * (steps > 0 if self._timing.kind is ClockKind.PER_RECORD else steps)
        if self._timing.is_sample:
            # One slow step says nothing about the steps that were not logged.
            before = np.concatenate(([self._reading], each[:-1]))
            self._reading = float(each[-1])
            spent -= np.where(each > _SLOW_SAMPLE * before, each - before, 0) * np.maximum(
                steps - 1, 0
            )
        seconds = np.cumsum(np.concatenate(([self._offset], spent)))[1:]
        self._offset = float(seconds[-1])
        return seconds
