"""Which progress bars are the training's, and whether they can give its records their steps."""

from collections import Counter

import numpy as np

from runwatch.core.names.made_up_keys import BAR, total_key
from runwatch.run.store.column import RawColumn
from runwatch.run.store.table import Table

# One buffer of a redirected stdout holds fewer records than this.
_LONGEST_BURST = 256
_NEARLY_FULL = 0.9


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
    if epoch is not None and epoch.covers(rows) and not done.turns()[1] and len(done) > len(lead):
        return True
    # A bar that is full at each record belongs to one epoch, or to something else altogether.
    return 2 * int((done.latest(rows) >= total.latest(rows)).sum()) <= len(rows)


def training_totals(
    table: Table, lead: RawColumn | None, is_in_bar: bool, is_held_out: bool
) -> frozenset[float]:
    """The lengths of the bars that were running when the lead was logged."""
    done, total = table.columns[BAR], table.columns[total_key(BAR)]
    if lead is None:
        return frozenset({float(total.values[-1])})
    rows = lead.sampled_rows()
    counts, totals = done.latest(rows), total.latest(rows)
    is_running = is_in_bar | ((counts > 0) & (counts < _NEARLY_FULL * totals))
    votes = Counter(totals[is_running & np.isfinite(totals)].tolist())
    if not votes:
        totals = total.latest(total.sampled_rows()) if is_held_out else totals  # not its own bar
        return frozenset({float(np.fmax.reduce(totals, initial=0.0))})
    return frozenset(total for total, count in votes.items() if count > 1 or total == max(votes))
