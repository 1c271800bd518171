"""A job of several stages: how each earlier one ended, and how long until all are done."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from runwatch.core.history import History
from runwatch.core.snapshot import DEATHS, Job, Progress, State
from runwatch.insight.state.endings import Ending
from runwatch.insight.state.state import Judgement

# After a stage's end, another may begin for this long at least, and at most.
SHORTEST_HOLD_SECONDS, LONGEST_HOLD_SECONDS = 30.0, 600.0
_GAPS_TO_AN_END = 1.5
_NEARLY_DONE = 0.98


class StageSigns(NamedTuple):
    progress: Progress
    history: History
    ending: Ending
    closing_lines: int


def judge_earlier_stage(
    stage: StageSigns, is_next_planned: bool, has_twin: bool, stride: float
) -> Judgement:
    """`has_twin` says that another stage stopped at the very same place."""
    progress, ending = stage.progress, stage.ending
    if ending.state in DEATHS:
        return Judgement(ending.state, ending.reason)
    if ending.state is State.FINISHED:
        return Judgement(State.FINISHED, "the log says that it is over")
    left = None if progress.end is None else progress.end - (progress.position or 0)
    if (left is not None and left <= stride) or (progress.fraction or 0) >= _NEARLY_DONE:
        return Judgement(State.FINISHED, "it reached its end", progress.total_is_inferred)
    if is_next_planned or has_twin or stage.closing_lines:
        return Judgement(State.FINISHED, "the job went on to the next stage", is_inferred=True)
    return Judgement(State.CANCELLED, "another training began before its end", is_inferred=True)


def hold_seconds(stages: Sequence[StageSigns]) -> float:
    """How long a log of several stages must be quiet before its job is over."""
    gaps = [gap for gap in _gaps(stages) if gap <= LONGEST_HOLD_SECONDS]
    longest = _GAPS_TO_AN_END * max(gaps, default=0)
    return min(max(longest, SHORTEST_HOLD_SECONDS), LONGEST_HOLD_SECONDS)


def job_of(stages: Sequence[StageSigns], left: int | None, is_over: bool, eta: float | None) -> Job:
    """`left` stages have yet to begin, `is_over` and `eta` are of the last that has."""
    if left is None:
        return Job(len(stages))
    *done, last = stages
    total, position = len(stages) + left, last.progress.position or 0
    lengths = [each.progress.position or 0 for each in (stages if is_over else done)]
    # Stages that stop early are shorter than planned, and the coming ones will be too.
    usual = fmean(lengths) if lengths else last.progress.end
    if not usual:
        return Job(len(stages), total)
    length = position if is_over else min(max(usual, position), last.progress.end or float("inf"))
    share = 1.0 if is_over else min(position / length, 0.99) if length else 0.0
    seconds = None
    if pace := _seconds_per_step(stages):
        rest = 0.0 if is_over else (length - position) * pace
        rest = eta if eta is not None and not is_over and length == last.progress.end else rest
        gaps = [gap for gap in _gaps(stages) if gap <= LONGEST_HOLD_SECONDS]
        seconds = rest + left * ((usual * pace) + (max(fmean(gaps) - pace, 0) if gaps else 0))
    return Job(len(stages), total, (len(done) + share) / total, seconds)


def _seconds_per_step(stages: Sequence[StageSigns]) -> float | None:
    clocks = [each.history.clock.seconds for each in stages if each.history.clock]
    seconds = sum(float(each.values[-1] - each.values[0]) for each in clocks)
    steps = sum(each.x_at(-1) - each.x_at(0) for each in clocks)
    return seconds / steps if seconds > 0 and steps > 0 else None


def _gaps(stages: Sequence[StageSigns]) -> list[float]:
    """From each stage's last step to the next one's first, where one clock runs through both."""
    clocks = [each.history.clock for each in stages]
    return [
        max(float(new.seconds.values[0] - old.seconds.values[-1]), 0.0)
        for old, new in pairwise(clocks)
        if old and new and old.is_absolute and new.is_absolute
    ]
