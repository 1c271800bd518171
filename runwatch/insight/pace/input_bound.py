"""Most of each step is spent waiting for data."""

from runwatch.core.formatting import value
from runwatch.core.history import History
from runwatch.core.snapshot import Event, EventKind, Progress
from runwatch.insight.common.incidents import lasting
from runwatch.insight.common.outline import outline

FEWEST_POINTS = 20
LEAST_SHARE = 0.5
# The first part fills a cache. Each of the later ones must be waiting.
PARTS = 4


def input_bound(history: History, progress: Progress) -> Event | None:
    data, whole = history.data_time, history.step_time
    if not (data and whole) or min(data.series.points, whole.series.points) < FEWEST_POINTS:
        return None
    waits, steps = (outline(each.series, PARTS).levels[-2:] * each.scale for each in (data, whole))
    if len(waits) != len(steps) or not ((waits >= LEAST_SHARE * steps) & (waits <= steps)).all():
        return None
    if not len(steps) or not steps[-1] > 0:
        return None
    message = (
        f"{waits[-1] / steps[-1]:.0%} of each step is spent waiting for data:"
        f" {value(waits[-1])} s of {value(steps[-1])} s"
    )
    return lasting(EventKind.INPUT_BOUND, data.series, len(data.series) // 2, message)
