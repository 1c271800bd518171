"""NaNs that the loss itself does not show: in another loss, or as a loss that is left blank."""

import math
from bisect import bisect_left

import numpy as np

from runwatch.core.history import History
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import Variant
from runwatch.core.series import Series
from runwatch.core.snapshot import Event, EventKind, Severity

# One batch with no targets makes a part of a loss NaN, and does no harm.
LASTING_RECORDS = 3
# A record of an evaluation or a summary may lack the loss, but not this many in a row.
BLANK_RECORDS = 10
MOST_POINTS_READ = 1024


def side_nan(history: History) -> Event | None:
    for series in history.other_losses:
        # One that was never finite is a term that this run does not use.
        is_lasting = not any(map(math.isfinite, series.values[-LASTING_RECORDS:].tolist()))
        if is_lasting and series.points and not _is_placeholder(series):
            return _in_other_loss(history, series)
    return _left_blank(history, history.loss) if history.loss else None


def _is_placeholder(series: Series) -> bool:
    """Some scripts print `val_loss nan` between one evaluation and the next."""
    is_finite = np.isfinite(series.values[-MOST_POINTS_READ:])
    return bool((is_finite[1:] & ~is_finite[:-1]).any())


def _in_other_loss(history: History, series: Series) -> Event:
    finite = np.flatnonzero(np.isfinite(series.values[-MOST_POINTS_READ:]))
    first = (
        max(len(series) - MOST_POINTS_READ, 0) + int(finite[-1]) + 1
        if len(finite)
        else series.points
    )
    # A sound total shows that the model is still sound. One of several losses does not.
    has_total = (
        history.loss is not None and meaning_of(history.loss.name).variant is not Variant.PART
    )
    is_grave = not (has_total or meaning_of(series.name).evaluation)
    return Event(
        id=f"nan-{series.name}",
        kind=EventKind.NAN,
        severity=Severity.CRITICAL if is_grave else Severity.WARNING,
        step=series.x_at(first),
        place=series.place(first),
        message=f"{series.name} is not finite",
    )


def _left_blank(history: History, loss: Series) -> Event | None:
    """pandas, orjson and JavaScript write a NaN as nothing."""
    for companion in (history.lr, history.grad_norm, history.clock and history.clock.seconds):
        if not companion or len(loss) < BLANK_RECORDS:
            continue
        last = bisect_left(companion.rows.data, loss.rows.item(-1))
        blanks = bisect_left(companion.rows.data, history.last_progress_row + 1) - last - 1
        if (
            blanks >= BLANK_RECORDS
            and np.array_equal(  # it was in step until then
                companion.rows[: last + 1][-BLANK_RECORDS:], loss.rows[-BLANK_RECORDS:]
            )
        ):
            return Event(
                id=f"nan-blank-{loss.rows[-1]}",
                kind=EventKind.NAN,
                severity=Severity.WARNING,
                step=companion.x_at(last + 1),
                place=companion.place(last + 1),
                message="the loss has been left blank, as some writers leave a NaN",
            )
    return None
