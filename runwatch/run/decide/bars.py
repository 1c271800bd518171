"""Which progress bars are the training's, and whether they can give its records their steps."""

from collections import Counter

import numpy as np

from runwatch.core.names.made_up_keys import BAR, BAR_ELAPSED, total_key
from runwatch.core.names.quantities import RESULTS
from runwatch.core.notes import ENDS
from runwatch.run.store.column import RawColumn
from runwatch.run.store.table import Table

# One buffer of a redirected stdout holds fewer records than this.
_LONGEST_BURST = 256
_NEARLY_FULL = 0.9
_BARS_COMPARED = 4096


def bar_can_place(table: Table, lead: RawColumn, epoch: RawColumn | None) -> bool:
    done, total = table.columns[BAR], table.columns.get(total_key(BAR))
    if done.rows[0] > lead.rows[-1] or len(lead) - lead.index(done.rows[-1]) > _LONGEST_BURST:
        return False
    if total is None or (epoch is not None and epoch.covers(done.sampled_rows())):
        return True
    rows = lead.sampled_rows()
    if len(rows) == 1 and (epoch is None or not epoch.is_whole_numbers()):
        return True
    # A buffer may hold back all records until the one bar is full.
    has_begun_again = any(done.rows[fall] < lead.rows[-1] for fall in done.turns()[1][:1])
    if epoch is not None and epoch.covers(rows) and not has_begun_again:
        return len(done) > len(lead) or not epoch.is_whole_numbers()
    # A bar that is full at each record belongs to one epoch, or to something else altogether.
    return 2 * int((done.latest(rows) >= total.latest(rows)).sum()) <= len(rows)


def training_totals(table: Table, lead: RawColumn | None, is_in_bar: bool) -> frozenset[float]:
    """The lengths of the bars that were running when the lead was logged."""
    done, total = table.columns[BAR], table.columns[total_key(BAR)]
    if lead is None:
        # With no loss, it is the latest bar; but beside results or an end, the longest.
        ends = [note.row for kind in ENDS for note in table.notes_of(kind)[-1:]]
        if ends or any(map(table.keys, RESULTS)):
            return _longest(table, max(ends, default=len(table)))
        return frozenset({float(total.values[-1])})
    rows = lead.sampled_rows()
    counts, totals = done.latest(rows), total.latest(rows)
    is_running = is_in_bar | ((counts > 0) & (counts < _NEARLY_FULL * totals))
    votes = Counter(totals[is_running & np.isfinite(totals)].tolist())
    if not votes:
        return frozenset({float(np.fmax.reduce(totals, initial=0.0))})
    return frozenset(total for total, count in votes.items() if count > 1 or total == max(votes))


def _longest(table: Table, row: int) -> frozenset[float]:
    """The length of the bar that had run for the longest time, of those before a row."""
    total = table.columns[total_key(BAR)]
    rows = total.rows[: max(total.index(row), 1)][-_BARS_COMPARED:]
    times = table.columns.get(BAR_ELAPSED, total).latest(rows)
    return frozenset({float(total.latest(rows)[np.nan_to_num(times).argmax()])})
