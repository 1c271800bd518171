"""The planned steps and epochs, wherever a log states them."""

import math
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from runwatch.core.names.made_up_keys import BAR, LAST_EPOCH, total_key
from runwatch.core.names.patterns import PLANNED, round_word
from runwatch.core.names.quantities import RESULTS, Quantity
from runwatch.core.names.words import words_of
from runwatch.insight.eta.progress import Total
from runwatch.run.decide.counter import Counting, Mode
from runwatch.run.store.column import SAMPLE, usual_rise
from runwatch.run.store.table import Table

_BY_BAR = "the progress bar"
# A bar's label is redrawn a step or two after its count.
_BAR_LAG = 2
_ROWS_COMPARED = 3


def recorded_steps(table: Table, counting: Counting) -> Iterator[Total]:
    if counting.mode is not Mode.STEPS or counting.step is None:
        return
    if steps := _own_total(table, counting, counting.step):
        yield Total(steps, _BY_BAR if counting.step == BAR else "the log")
    for key in table.keys(Quantity.TOTAL_STEPS):
        last = table.columns[key].values[-2:]
        if last[0] == last[-1]:  # else it is the steps so far
            yield Total(float(last[-1]), f"the log's {key}")
    is_one_epoch = next(planned_epochs(table, counting), Total(1, "")).amount == 1
    if counting.step != BAR and is_one_epoch and (steps := _total_of_bar(table, counting.step)):
        yield Total(steps, _BY_BAR)


def configured(table: Table, quantity: Quantity, but: str | None = None) -> Iterator[Total]:
    """The counter itself, on a line of its own, looks like a setting."""
    totals = table.stated.totals(quantity)
    return (Total(amount, f"the setting {key}") for key, amount in totals if key != but)


def step_limits(table: Table, counting: Counting) -> Iterator[Total]:
    """Rounds and episodes are planned under their own word."""
    if not (word := round_word(counting.step or "")):
        yield from configured(table, Quantity.TOTAL_STEPS, but=counting.step)
        return
    spelling = re.compile(
        rf"(?:{PLANNED} )?(?:(?:global|comm\w*|train\w*) )?{word}s|{PLANNED} {word}"
        rf"|{word}s? (?:num|max|total)"
    )
    for name, amount in reversed(table.stated.numbers.items()):
        if spelling.fullmatch(name.replace("_", " ")) and 0 < amount < math.inf:
            yield Total(amount, f"the setting {name}")


def planned_epochs(table: Table, counting: Counting) -> Iterator[Total]:
    own = map(total_key, (counting.epoch or "", *table.keys(Quantity.EPOCH)))
    for key in (*own, *table.keys(Quantity.TOTAL_EPOCHS), LAST_EPOCH):
        if key in table.columns and (amount := table.columns[key].last) is not None:
            yield Total(amount + (key == LAST_EPOCH), "the log")
    yield from configured(table, Quantity.TOTAL_EPOCHS)
    if counting.epoch:
        yield from (Total(n, "the setting epoch") for n in _lone_epochs(table, counting.epoch))


def _lone_epochs(table: Table, key: str) -> Iterator[float]:
    """Before the count begins, far below it, `epoch: 200` is the plan."""
    epochs, amount = table.columns[key], table.stated.numbers.get("epoch", 0)
    facts = zip(reversed(table.facts.rows), reversed(table.facts.keys), strict=True)
    said = (row for row, name in facts if words_of(name)[-1:] == ("epoch",))
    if epochs.first_count + 1 < amount < math.inf and all(
        row <= epochs.rows[0] for row in islice(said, 1)
    ):
        yield amount
    # On a line of its own, it looks like the heading of an epoch.
    results = [table.columns[k].rows[0] for k in table.keys_among(RESULTS)]
    for column in (table.columns[each] for each in table.training_keys(Quantity.EPOCH)):
        index = epochs.index(int(column.rows[0]) + 1)
        is_followed = index < len(epochs) and epochs.values[index] <= 1 < column.first_count - 1
        if is_followed and results and epochs.rows[index] <= min(results):
            yield column.first_count


def _own_total(table: Table, counting: Counting, step: str) -> float | None:
    """The N of the step's `n/N`."""
    if (total := table.columns.get(total_key(step))) is None:
        return None
    is_led = counting.lead is not None and counting.lead_is_counted
    lengths = (
        total.latest(table.columns[counting.counter or step].rows[-SAMPLE:])
        if is_led
        else total.recent()
    )
    own = [
        n
        for n in lengths.tolist()
        if n in (counting.totals or [n]) and n not in counting.other_totals
    ]
    if own:
        return float(own[-1])
    return max(counting.totals) if counting.totals else total.first_count


def _total_of_bar(table: Table, step: str) -> float | None:
    """Where a bar counts along with the step."""
    if total_key(BAR) not in table.columns:
        return None
    steps, bar = table.columns[step], table.columns[BAR]
    rows = steps.rows[-_ROWS_COMPARED:]
    counts = steps.latest(rows)
    lag = _BAR_LAG if bar.covers(rows) else usual_rise(counts)
    is_along = (len(rows) == _ROWS_COMPARED or bar.covers(rows)) and (
        np.abs(bar.latest(rows) - counts) <= lag
    ).all()
    # A capture may keep only the bar's last state, above all records.
    is_its_last = (
        counts[-1] > _BAR_LAG and abs(bar.values[-1] - counts[-1]) <= 1 and not bar.turns()[1]
    )
    return (
        float(table.columns[total_key(BAR)].latest(rows)[-1]) if is_along or is_its_last else None
    )
