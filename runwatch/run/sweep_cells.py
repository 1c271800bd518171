"""A short table with no counter, cell by cell, for the question whether it is a sweep."""

import re

import numpy as np

from runwatch.core.arrays import differences
from runwatch.core.names.made_up_keys import FLAG, is_bookkeeping
from runwatch.core.names.words import words_of
from runwatch.core.snapshot import Sweep
from runwatch.parsers.collector import MOST_LABELLED_RECORDS
from runwatch.run.decide.counter import Counting, Mode
from runwatch.run.decide.layout import Layout
from runwatch.run.store.table import Table
from runwatch.run.sweep import Cell, as_sweep

_FEWEST_ROWS_TO_DOUBT_A_COUNTER = 4
_MODEL_SIZE = re.compile(r"[\d.]+[KMBTkmb]")  # a name, such as 7B
_MOST_CELLS = 200_000


def sweep_of(table: Table, layout: Layout) -> Sweep | None:
    is_small = (
        len(table) <= MOST_LABELLED_RECORDS and len(table) * len(table.key_order) <= _MOST_CELLS
    )
    if len(table) < 2 or not is_small or layout.framework or _goes_on(table, layout.counting):
        return None
    columns: dict[str, dict[int, Cell]] = {}
    for key, column in table.columns.items():
        if not is_bookkeeping(key) and column.unit != "date":
            cells = column.values.astype(bool) if column.unit == FLAG else column.values
            columns[key] = dict(zip(column.rows.tolist(), cells.tolist(), strict=True))
    for row, key, text in table.labels:
        is_number = row in columns.get(key, ()) and not _MODEL_SIZE.fullmatch(text)
        if not is_number and (key in columns or key not in table.columns):
            columns.setdefault(key, {})[row] = text
    in_order = {key: columns[key] for key in table.key_order if key in columns}
    return as_sweep(in_order, table.lines.view().tolist())


def _goes_on(table: Table, counting: Counting) -> bool:
    """A sweep may have a column of steps or epochs too, but not one that keeps rising."""
    if not (counter := counting.step or counting.epoch) or "trial" in words_of(counter):
        return False
    if counting.mode is Mode.STEPS_IN_EPOCHS or len(table) < _FEWEST_ROWS_TO_DOUBT_A_COUNTER:
        return True
    values = table.columns[counter].recent()
    changes = differences(values)
    is_doubled = (changes == 0) | (changes == values[:-1])
    if "batch" in words_of(counter) and is_doubled.all():  # a batch's size, not its number
        return False
    return bool(np.count_nonzero(changes > 0) > 2 * np.count_nonzero(changes < 0))
