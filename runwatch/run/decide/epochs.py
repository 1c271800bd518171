"""Whether a step counter starts again with each epoch, and how long an epoch then is."""

import numpy as np

from runwatch.core.arrays import Indices, differences, is_among, raised
from runwatch.core.names.made_up_keys import BAR, total_key
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import Quantity, Variant
from runwatch.core.notes import NoteKind
from runwatch.run.store.column import LARGEST_COUNT, SAMPLE, RawColumn, usual_rise
from runwatch.run.store.table import Table

_TURNS_JUDGED = 6
_NEARBY = 6
_FIRST_RECORDS = 2048
# A round that was logged up to this share of its length ran to its end.
_FULL = 0.75
_HARDLY_BEGUN = 0.1
_MOST_TOTALS = 12


def wraps_with_epochs(
    table: Table, key: str, epoch_key: str, lead: str | None, lengths: frozenset[float] | None
) -> bool:
    """`lead` is given where its records carry the step, and then only those are asked.

    `lengths` are those of the training's bars, where there are others.
    """
    step, epoch, asked = table.columns[key], table.columns[epoch_key], table.columns[lead or key]
    if not epoch.is_whole_numbers():
        return False
    total, wrapped = table.columns.get(total_key(key)), []
    for rise in epoch.turns()[0][:_TURNS_JUDGED]:
        index = asked.index(int(epoch.rows[rise]))
        reach = _FIRST_RECORDS if lengths else _NEARBY
        before = step.among(asked.rows[max(0, index - reach) : index])
        after = step.among(asked.rows[index : index + reach])
        if lengths and total:
            before, after = (r[is_among(total.latest(r), lengths)] for r in (before, after))
        if len(before) and len(after):
            is_alone = len(set(epoch.latest(before[-2:]).tolist())) == len(before[-2:])
            # With one record an epoch, only `n/N` shows that the number counts anything.
            counts = not is_alone or total is not None
            pair = np.concatenate((before[-1:], after[:1]))
            last, first = step.latest(pair) / (total.latest(pair) if total else 1)
            was_given_up = total and not is_alone and 0 < last < _HARDLY_BEGUN
            is_redrawn = key == BAR and 0 < first == last < _FULL  # around a record within the bar
            wrapped.append(counts and first <= last and not was_given_up and not is_redrawn)
    if wrapped:
        return 2 * sum(map(bool, wrapped)) > len(wrapped)
    has_gone_through_epochs = len(epoch.turns()[0]) > 1 and not step.turns()[1]
    return not has_gone_through_epochs and _is_likely_to_wrap(table, key, epoch_key)


def _is_likely_to_wrap(table: Table, key: str, epoch_key: str) -> bool:
    """In the first epoch, the N of `n/N` is an epoch's length unless something says otherwise."""
    total = table.columns.get(total_key(key))
    if total is None or meaning_of(key).variant is Variant.RUN_COUNTER:
        return False
    if total.values[-1] in [steps for _, steps in table.stated.totals(Quantity.TOTAL_STEPS)]:
        return False
    step = table.columns[key]
    if (falls := step.turns()[1]) and not total.varies:  # it has begun again already
        return bool(step.values[falls[0] - 1] >= _FULL * total.first_count)
    # A record in the middle of a bar, as the Trainer's, does not head an epoch or sum one up.
    first = table.columns[epoch_key].rows[:1]
    if (
        key == BAR
        and not step.is_in(first)[0]
        and 0 < step.latest(first) < _FULL * total.latest(first)
    ):
        return False
    if key == BAR and first[0] > step.rows[-1] and table.columns[epoch_key].first_count > 1:
        return False  # the bar ran through all of these epochs
    # Of two counters that are printed together, the outer one comes first.
    comes_first = next((each == key for each in table.key_order if each in (key, epoch_key)), False)
    is_together = 2 * len(table.columns[epoch_key]) >= len(total) > 1
    is_outer = comes_first and is_together and key != BAR  # whose label stands before it
    return not is_outer or total_key(epoch_key) in table.columns


def wraps_by_itself(table: Table, key: str, lead: str) -> bool:
    """With no epoch in the log: each round is as long as the last, and the loss goes on."""
    step, total = table.columns[key], table.columns.get(total_key(key))
    if not step.turns()[1]:
        return False
    rows = step.among(table.columns[lead].rows[:_FIRST_RECORDS])
    falls = raised(differences(step.latest(rows)) < 0) + 1
    if not len(falls) and len(rows) in (0, _FIRST_RECORDS):
        rows, falls = step.rows, np.array(step.turns()[1], np.intp)
    falls = falls[falls > 1][:_TURNS_JUDGED]
    if not len(falls):
        return False
    ends, starts = step.latest(rows[falls - 1]), step.latest(rows[falls])
    stride = np.abs(ends - step.latest(rows[falls - 2]))
    is_wrap = starts <= step.latest(rows[:1]) + stride
    if total is None:
        is_wrap &= (ends == ends[0]) & (
            len(falls) > 1 or meaning_of(key).variant is Variant.BATCH_COUNTER
        )
    else:
        lengths = total.latest(rows[falls - 1])
        is_wrap &= (ends >= np.minimum(_FULL * lengths, lengths - stride)) & (
            total.latest(rows[-1:]) <= lengths.max()
        )
    if meaning_of(key).variant is Variant.BATCH_COUNTER:
        return 2 * int(is_wrap.sum()) > len(falls)
    return bool(is_wrap.all()) and goes_on(table.columns[lead], int(rows[falls[0]]))


def goes_on(loss: RawColumn, row: int) -> bool:
    """A new run starts with the loss that the old one started with; a new epoch does not."""
    index = loss.index(row)
    spans = loss.values[:2], loss.values[max(0, index - 3) : index], loss.values[index : index + 2]
    if not all(map(len, spans)):
        return False
    initial, before, after = (float(span.mean()) for span in spans)
    return abs(after - before) < abs(after - initial)


def has_restless_total(table: Table, key: str) -> bool:
    """An `n/N` whose N is ever another is a tally, as of games won and lost."""
    total = table.columns.get(total_key(key))
    return (
        total is not None and key != BAR and len({*total.values[:SAMPLE].tolist()}) > _MOST_TOTALS
    )


def validation_lengths(table: Table, key: str, within_epochs: bool) -> frozenset[float]:
    """Each shorter N of `n/N` that is validation's, though its lines do not say so."""
    if has_restless_total(table, key):
        return frozenset()
    step, total = table.columns[key], table.columns[total_key(key)]
    rises, falls = (np.array(turns, np.intp) for turns in total.turns())
    before = total.values[falls - 1]
    is_announced = [table.follows(int(row), NoteKind.EVALUATION) for row in total.rows[falls]]
    if within_epochs:
        takes_turns = step.latest(total.rows[falls - 1]) >= _FULL * before
    else:
        takes_turns = is_among(before, total.values[rises])
    is_validation = takes_turns | np.array(is_announced, np.bool_)
    for key in table.keys(Quantity.LR):  # which only the training has
        is_validation &= ~table.columns[key].is_in(total.rows[falls])
    lengths = total.values[falls[is_validation]]
    return frozenset(lengths.tolist()) - _lengths_across_epochs(table, step, total)


def _lengths_across_epochs(table: Table, step: RawColumn, total: RawColumn) -> set[float]:
    """A count that goes on while the epoch rises is that of a whole launch."""
    lengths: set[float] = set()
    for epochs in (table.columns[key] for key in table.training_keys(Quantity.EPOCH)):
        rises = np.array(epochs.turns()[0][-SAMPLE:] if epochs.is_whole_numbers() else [], np.intp)
        rows = step.among(epochs.rows[rises])
        befores = step.rows[np.maximum(step.rows.searchsorted(rows) - 1, 0)]
        counts_on = step.latest(rows) > step.latest(befores)
        counts_on &= total.latest(rows) == total.latest(befores)
        lengths.update(total.latest(rows)[counts_on].tolist())
    return lengths


def stated_length(table: Table, key: str, rows: Indices, others: frozenset[float]) -> float | None:
    """The N of the latest `n/N`, since a new launch may change it."""
    total = table.columns[total_key(key)]
    lengths = (n for n in reversed(total.latest(rows[-2 * SAMPLE :]).tolist()) if n not in others)
    return next((length for length in lengths if 1 <= length <= LARGEST_COUNT), None)


def estimated_length(step: RawColumn, rows: Indices) -> float:
    """From the first epochs' last steps, with the gap across their end as long as any other."""
    values = step.latest(rows)
    values = values[values <= LARGEST_COUNT]
    falls = np.array(step.turns()[1], np.intp)
    ends, starts = step.values[falls - 1], step.values[falls]
    lengths = np.maximum(ends, ends + usual_rise(values) - starts)
    return float(max(1.0, *lengths[lengths <= LARGEST_COUNT], values.max(initial=0)))
