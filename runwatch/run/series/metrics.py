"""Which series are worth showing, and in what order."""

import re
from collections.abc import Mapping

from runwatch.core.names.made_up_keys import BAR_REMAINING, LAST_EPOCH
from runwatch.core.names.patterns import is_final_result, meaning_of
from runwatch.core.names.quantities import COUNTERS, RESULTS, SETTINGS, Quantity
from runwatch.core.names.words import MARKER_WORDS, words_of
from runwatch.core.roles import Role, RoleKey
from runwatch.core.series import Series
from runwatch.run.series.history import is_reinforcement
from runwatch.run.series.timeline import Timeline
from runwatch.run.store.table import Table

_LEADING = (Role.LOSS, Role.EVAL_LOSS, Role.SCORE, Role.LR, Role.GRAD_NORM, Role.MEMORY)
_DULL = COUNTERS | SETTINGS | {Quantity.TOKENS, Quantity.SAMPLES, Quantity.PERCENT, Quantity.ETA}
# After the last step, these are numbers of a traceback, or of a line such as `fold 2 is done`.
_ASIDE_WORDS = frozenset({"line", "frame", "pid", "subprocess", "errno", "exitcode", *MARKER_WORDS})
# These only repeat a value of another metric.
_PRAISE = re.compile(r"(?i)new best|.*+(?:(?<= improved)|(?<= decreased| increased))")


def metrics_of(
    table: Table, timeline: Timeline, series: Mapping[str, Series], roles: Mapping[Role, RoleKey]
) -> dict[str, Series]:
    """Those with a role first; constants and repeated counters last."""
    layout, begin = timeline.layout, timeline.first_progress_row or 0
    order = (Role.SCORE, *_LEADING) if is_reinforcement(table, layout) else _LEADING
    leading = [roles[role].key for role in order if role in roles]
    hidden = {layout.counting.step, BAR_REMAINING, LAST_EPOCH, *layout.final_keys}
    clock = layout.key(Role.CLOCK)

    def is_shown(key: str) -> bool:
        column, (quantity, _, _, evaluation) = table.columns[key], meaning_of(key)
        is_preamble = column.rows.item(-1) < begin and not (quantity in RESULTS and evaluation)
        counts_batches = quantity is Quantity.STEP and evaluation
        is_late = column.rows.item(0) > timeline.last_progress_row >= 0
        is_aside = is_late and not _ASIDE_WORDS.isdisjoint(words_of(key)[-1:])
        is_hidden = key in hidden or is_final_result(key) or is_aside or _PRAISE.fullmatch(key)
        return not (is_hidden or column.unit == "date" or is_preamble or counts_batches)

    def dullness(key: str) -> tuple[bool, bool]:
        column, quantity = table.columns[key], meaning_of(key).quantity
        is_constant = len(column.values) > 1 and not column.varies
        is_dull = is_constant or quantity in _DULL or key == clock
        return is_dull, quantity not in RESULTS

    keys = dict.fromkeys([*leading, *sorted(filter(is_shown, series), key=dullness)])
    return {key: series[key] for key in keys if key in series}
