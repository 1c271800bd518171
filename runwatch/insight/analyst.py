"""Everything that a run's history says about its pace, its end, its memory and its loss."""

import math
from dataclasses import dataclass

import numpy as np

from runwatch.core.history import History
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.snapshot import Eta, Event, Memory, Progress, Throughput
from runwatch.insight.common.segments import Memo
from runwatch.insight.eta.estimate import estimate_eta, with_deadline
from runwatch.insight.learning.blowups import gradient_explosion, kl_blowup
from runwatch.insight.learning.collapses import entropy_collapse, score_collapse
from runwatch.insight.learning.loss import LossWatch
from runwatch.insight.learning.loss_scale import loss_scale_collapse
from runwatch.insight.learning.lr_zero import lr_zero
from runwatch.insight.learning.nans import NanWatch
from runwatch.insight.learning.not_learning import not_learning
from runwatch.insight.learning.overfitting import overfitting
from runwatch.insight.memory.forecast import GrowthWatch
from runwatch.insight.memory.logged_host import HostLeakWatch
from runwatch.insight.memory.usage import MemoryGauge
from runwatch.insight.pace.delay_causes import has_bigger_steps
from runwatch.insight.pace.events import pace_events
from runwatch.insight.pace.input_bound import input_bound
from runwatch.insight.pace.pace import Pace, Timekeeper
from runwatch.insight.pace.throughput import current_throughput, with_history
from runwatch.insight.state.restarts import restart_events, with_downtime

# Each reads a bounded sample, and finds one lasting state of affairs or none.
_DETECTORS = (
    overfitting,
    not_learning,
    lr_zero,
    gradient_explosion,
    kl_blowup,
    loss_scale_collapse,
    score_collapse,
    entropy_collapse,
    input_bound,
)


@dataclass(frozen=True)
class Findings:
    throughput: Throughput
    eta: Eta
    memory: Memory
    events: tuple[Event, ...]


class Analyst:
    """One per run. What it remembers saves work, and never changes what it finds."""

    def __init__(self) -> None:
        self._timekeeper: Memo[Timekeeper] = Memo()
        self._nans: Memo[NanWatch] = Memo()
        self._loss: Memo[LossWatch] = Memo()
        self._growth: Memo[GrowthWatch] = Memo()
        self._host_leak: Memo[HostLeakWatch] = Memo()
        self._gauge = MemoryGauge()
        self._restarts: Memo[list[Event]] = Memo()

    # A log can hold any number. What overflows comes out as not finite, and is dropped as such.
    @np.errstate(all="ignore")
    def study(
        self, history: History, progress: Progress, options: Options, outside: Outside
    ) -> Findings:
        revision, deadline = history.revision, options.deadline or outside.deadline
        throughput = current_throughput(history)
        memory = self._gauge.measure(history, options, outside)
        if outside.loading is not None:
            return Findings(throughput, Eta(deadline=deadline), memory, ())

        pace = self._pace(history)
        memory, events = self._growth.get(revision, GrowthWatch).forecast(memory, history, progress)
        events += self._nans.get(revision, NanWatch).events(history)
        events += self._loss.get(revision, LossWatch).events(history)
        events += self._host_leak.get(revision, HostLeakWatch).events(history)
        events += filter(None, (detect(history, progress) for detect in _DETECTORS))
        events += self._restarts.get(
            (revision, len(history.restarts), tuple(history.restarts[-1:])),
            lambda: restart_events(history),
        )
        if history.clock is not None:
            events += pace_events(history, pace, history.clock.seconds.axes)
        events.sort(key=lambda event: -math.inf if event.step is None else event.step)

        eta = estimate_eta(history, progress, pace, throughput.steps_per_second)
        eta = with_deadline(eta, progress, deadline, outside.last_write_at or outside.now)
        throughput = with_downtime(with_history(throughput, pace), history, progress)
        return Findings(throughput, eta, memory, tuple(events))

    def _pace(self, history: History) -> Pace:
        clock = history.clock
        if clock is None:
            return Pace()
        key = history.revision, clock.resolution_seconds, tuple(clock.breaks)
        pace = self._timekeeper.get(key, lambda: Timekeeper(clock)).follow(clock)
        slowdowns = tuple(
            each
            for each in pace.slowdowns
            if not has_bigger_steps(history, each.row, each.last_row, each.depth)
        )
        return pace._replace(slowdowns=slowdowns)
