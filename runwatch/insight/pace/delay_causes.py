"""What the log says about why a stretch of the run was slow."""

from bisect import bisect_left
from collections import Counter
from enum import StrEnum

import numpy as np

from runwatch.core.arrays import differences
from runwatch.core.axes import Axis
from runwatch.core.history import History, Scaled
from runwatch.core.notes import NoteKind
from runwatch.core.series import Series
from runwatch.core.units import Unit
from runwatch.insight.common.stats import median
from runwatch.insight.pace.delays import Delays

MOST_NOTES_READ = 32
MOST_DELAYS_ASKED = 4
MOST_POINTS_COMPARED = 256
# A cause must account for this share of the time that was lost.
MIN_SHARE = 0.5
# A schedule explains a delay only if it falls due this rarely, in records; else it is chance.
MIN_SCHEDULE_RECORDS = 4
ROUND_STEPS = (100, 250, 1000, 10_000)
SCHEDULE_KEYS = {
    NoteKind.EVALUATION: ("eval_steps", "eval_interval", "eval_every", "val_check_interval"),
    NoteKind.CHECKPOINT: ("save_steps", "save_interval", "save_every", "checkpoint_interval"),
}


class DelayCause(StrEnum):
    """Each value follows a statement of the time that was lost."""

    EVALUATION = "for evaluation"
    CHECKPOINT = "for a checkpoint"
    BOTH = "for evaluation and a checkpoint"
    EPOCH = "between epochs"
    DATA = "waiting for data"
    OUTSIDE_UPDATES = "outside the updates"
    INSIDE_UPDATES = "in the updates themselves"

    @property
    def is_planned(self) -> bool:
        return self in (
            DelayCause.EVALUATION,
            DelayCause.CHECKPOINT,
            DelayCause.BOTH,
            DelayCause.EPOCH,
        )


def cause_of_delay(history: History, delay: np.void) -> DelayCause | None:
    kinds = _announced(history, delay) or _scheduled(history, delay)
    if NoteKind.EVALUATION in kinds:
        return DelayCause.BOTH if NoteKind.CHECKPOINT in kinds else DelayCause.EVALUATION
    if NoteKind.CHECKPOINT in kinds:
        return DelayCause.CHECKPOINT
    if _is_due(delay, history.steps_per_epoch):
        return DelayCause.EPOCH
    depth = float(delay["lost_seconds"] / (delay["lost_seconds"] + delay["due_seconds"]))
    return measured_cause(history, int(delay["row_before"]) + 1, int(delay["last_row"]), depth)


def looks_planned(delay: np.void, cause: DelayCause | None) -> bool:
    """With no cause, one long wait at a round step is most likely a job's first regular pause."""
    if cause is not None:
        return cause.is_planned
    return bool(delay["is_one_wait"]) and any(_is_due(delay, every) for every in ROUND_STEPS)


def _is_due(delay: np.void, every_steps: float | None) -> bool:
    """Whether the delay began at a multiple of so many steps, counted from 0 or from 1."""
    if every_steps is None or not every_steps >= MIN_SCHEDULE_RECORDS * delay["stride"] > 0:
        return False
    return bool(delay["step"] // every_steps > (delay["step_before"] - 2) // every_steps >= 0)


def common_cause(history: History, delays: Delays) -> DelayCause | None:
    """The cause that at least half of the latest of these delays share."""
    causes = Counter(cause_of_delay(history, delay) for delay in delays[-MOST_DELAYS_ASKED:])
    named = [cause for cause, times in causes.most_common() if 2 * times >= causes.total()]
    return next(filter(None, named), None)


def measured_cause(history: History, row: int, last_row: int, depth: float) -> DelayCause | None:
    """Where the log's other timers put the loss, in rows that ran `depth` below the pace."""
    if history.clock is None:
        return None
    pace = _seconds_per_step(Scaled(history.clock.seconds), row, last_row)
    if pace is None:
        return None
    lost = pace * depth
    waited = _rise(history.data_time, row, last_row)
    if waited is not None and waited >= MIN_SHARE * lost:
        return DelayCause.DATA
    working = _seconds_per_step(history.work_clock, row, last_row)
    worked = _seconds_per_step(history.work_clock, row - MOST_POINTS_COMPARED, row - 1)
    if working is None or worked is None:
        return None
    is_inside = working - worked >= MIN_SHARE * lost
    return DelayCause.INSIDE_UPDATES if is_inside else DelayCause.OUTSIDE_UPDATES


def has_bigger_steps(history: History, row: int, last_row: int, depth: float) -> bool:
    """Whether steps took longer only because each did more, as when the batch size ramps up."""
    series = history.clock.seconds if history.clock else None
    if series is None or history.step_unit is Unit.TOKEN or Axis.TOKENS not in series.axes.columns:
        return False
    onset, last = max(_index(series, row) - 1, 0), _index(series, last_row)
    points = np.array([0, onset, (onset + last) // 2, last])
    before, _, lately = differences(series.x(Axis.TOKENS, points)) / differences(
        series.x(at=points)
    )
    return bool(1 - before / lately >= MIN_SHARE * depth)


def _announced(history: History, delay: np.void) -> set[NoteKind]:
    row_before, last_row = int(delay["row_before"]), int(delay["last_row"])
    # What also happened just before, at no cost, explains nothing.
    routine = _activities(history, 2 * row_before - last_row, row_before)
    return (_activities(history, row_before, last_row) - routine) & SCHEDULE_KEYS.keys()


def _scheduled(history: History, delay: np.void) -> set[NoteKind]:
    return {
        kind
        for kind, keys in SCHEDULE_KEYS.items()
        if any(_is_due(delay, history.config.get(key)) for key in keys)
    }


def _activities(history: History, row_before: int, last_row: int) -> set[NoteKind]:
    """What the job did between two records. A result may be filed under the earlier of them."""
    first = bisect_left(history.notes, row_before + 1, key=lambda note: note.row)
    notes = history.notes[first : first + MOST_NOTES_READ]
    kinds = {note.kind for note in notes if note.row <= last_row}
    results = history.eval_loss
    if results is not None and _index(results, row_before) < _index(results, last_row):
        kinds.add(NoteKind.EVALUATION)
    return kinds


def _index(series: Series, row: int) -> int:
    return bisect_left(series.rows, row)


def _seconds_per_step(total: Scaled | None, row: int, last_row: int) -> float | None:
    if total is None:
        return None
    series = total.series
    first, last = max(_index(series, row) - 1, 0), _index(series, last_row + 1) - 1
    if last <= first or not (steps := series.x_at(last) - series.x_at(first)) > 0:
        return None
    return float(series.values[last] - series.values[first]) * total.scale / steps


def _rise(timer: Scaled | None, row: int, last_row: int) -> float | None:
    """How much more a timer of single steps showed in these rows than before them."""
    if timer is None:
        return None
    start, stop = _index(timer.series, row), _index(timer.series, last_row + 1)
    if not 0 < start < stop:
        return None
    values = timer.series.values
    during = values[start : min(stop, start + MOST_POINTS_COMPARED)]
    before = values[max(start - MOST_POINTS_COMPARED, 0) : start]
    return (float(during.mean()) - median(before)) * timer.scale
