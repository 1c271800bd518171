"""Whether a step counter starts again with each epoch, and how long an epoch then is."""

import numpy as np

from runwatch.core.column import Indices
from runwatch.core.vocabulary import Quantity, meaning_of, total_key
from runwatch.run.table import Table

_TURNS_JUDGED = 6
_NEARBY = 6
_BATCH_RANK = 2  # of names such as `batch`, which seldom count a whole run


def wraps_with_epochs(table: Table, key: str, epoch_key: str | None, lead: str | None) -> bool:
    """`lead` is given where its records carry the step, and then only those are asked."""
    if epoch_key is None or not table.columns[epoch_key].is_whole_numbers():
        return False
    step, epoch = table.columns[key], table.columns[epoch_key]
    asked = table.columns[lead or key]
    wrapped = []
    for rise in epoch.turns()[0][:_TURNS_JUDGED]:
        index = asked.index(int(epoch.rows[rise]))
        before, after = (
            asked.rows[max(0, index - _NEARBY) : index],
            asked.rows[index : index + _NEARBY],
        )
        before, after = before[step.is_in(before)], after[step.is_in(after)]
        if len(before) and len(after):
            last, first = step.latest(before[-1:])[0], step.latest(after[:1])[0]
            is_alone = len(before) < 2 or epoch.latest(before[-2:-1]) != epoch.latest(before[-1:])
            # With one record an epoch, only `n/N` shows that the number counts anything.
            wrapped.append(first <= last and (not is_alone or total_key(key) in table.columns))
    return 2 * sum(wrapped) > len(wrapped) if wrapped else _is_likely_to_wrap(table, key)


def _is_likely_to_wrap(table: Table, key: str) -> bool:
    """In the first epoch, the N of `n/N` is an epoch's length unless it is the planned steps."""
    total = table.columns.get(total_key(key))
    if total is None or meaning_of(key).rank == 0:
        return False
    planned = [steps for _, steps in table.stated.totals(Quantity.TOTAL_STEPS)]
    return total.values[-1] not in planned


def wraps_by_itself(table: Table, key: str, lead: str | None) -> bool:
    """With no epoch in the log: each round is as long as the last, and the loss goes on."""
    step, total = table.columns[key], table.columns.get(total_key(key))
    falls = np.array(step.turns()[1][:_TURNS_JUDGED], np.intp)
    falls = falls[falls > 1]
    if not len(falls) or lead is None:
        return False
    ends, starts = step.values[falls - 1], step.values[falls]
    stride = np.abs(ends - step.values[falls - 2])
    is_wrap = (starts <= step.values[0] + stride) & (ends == ends[0])
    if total is not None:
        lengths = total.latest(step.rows[falls - 1])
        is_wrap &= (ends >= lengths - np.maximum(stride, 1)) & (
            total.latest(step.rows[falls]) == lengths
        )
    if meaning_of(key).rank == _BATCH_RANK:
        return bool(
            2 * is_wrap.sum() > len(falls)
            or (total is not None and _has_full_rounds(table, key, falls))
        )
    loss = table.columns[lead]
    index = loss.index(int(step.rows[falls[0]]))
    spans = (
        loss.values[:2],
        loss.values[max(0, index - 3) : index],
        loss.values[index : index + 2],
    )
    if not all(map(len, spans)) or (total is None and len(falls) < 2):
        return False
    initial, before, after = (float(span.mean()) for span in spans)
    return bool(is_wrap.all()) and abs(after - before) < abs(after - initial)


def _has_full_rounds(table: Table, key: str, falls: np.ndarray) -> bool:
    """Bars for training and for validation take turns, and each runs to its end."""
    step, total = table.columns[key], table.columns[total_key(key)]
    lengths = total.latest(step.rows[falls - 1])
    is_full = step.values[falls - 1] >= lengths
    return bool((is_full & (lengths == lengths.max())).any()) and total.values[-1] in lengths


def epoch_length(table: Table, key: str, rows: Indices) -> float:
    """Estimated from the last step of the first epochs, for a log that does not state it."""
    step = table.columns[key]
    values = step.latest(rows)
    values = values[np.isfinite(values)]
    rises = np.sort(np.diff(values)[np.diff(values) > 0])
    stride = float(rises[len(rises) // 2]) if len(rises) else 1.0
    falls = np.array(step.turns()[1], np.intp)
    ends, starts = step.values[falls - 1], step.values[falls]
    # The gap across the end of an epoch is taken to be as long as any other.
    lengths = np.maximum(ends, ends + stride - starts)
    return float(max(1.0, *lengths[np.isfinite(lengths)], values.max(initial=0)))
