"""When a run will end: its steps at the coming pace, plus the pauses still to come."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from runwatch.core.history import History
from runwatch.core.snapshot import Eta, Progress
from runwatch.insight.causes import cause_of_delay
from runwatch.insight.pace import Pace
from runwatch.insight.stats import finite, positive

BLIND_RANGE = 0.25


def estimate_eta(history: History, progress: Progress, pace: Pace, rate: float | None) -> Eta:
    if progress.position is None or progress.end is None:
        return Eta()
    left = max(progress.end - progress.position, 0.0)
    steps = float(pace.laps.steps.sum())
    if steps > 0:
        seconds = left * pace.trained_seconds / steps
    elif rate:
        seconds = left / rate
    else:
        return Eta()
    return Eta(seconds, seconds * 0.97, seconds * 1.04) if finite(seconds) is not None else Eta()


def with_deadline(
    eta: Eta, progress: Progress, deadline: float | None, last_write_at: float
) -> Eta:
    return replace(eta, deadline=deadline)
