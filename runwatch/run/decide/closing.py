"""The lines after the last step: results on test data, and words that the log had not used."""

import math
import re
from collections.abc import Collection, Iterable, Sequence, Set
from functools import lru_cache

from runwatch.core.names.made_up_keys import INDEX
from runwatch.core.names.patterns import is_final_result, is_training_loss, meaning_of
from runwatch.core.names.quantities import COUNTERS, RESULTS, SCORES, Quantity
from runwatch.core.names.words import TEST_WORDS
from runwatch.core.notes import ENDS, NoteKind
from runwatch.run.store.column import RawColumn
from runwatch.run.store.table import Table

_WORD = re.compile(r"[^\W\d_]{2,}")
_PATH = re.compile(r"(?<!\S)[^\s/\\]*+[/\\]\S*")
_STAMP_WORDS = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[ap]m)\b"
)
# A log that says more different things than this between its steps is never out of its pattern.
_MOST_WORDINGS = 40
_NOTES_COMPARED = 2000
_ROWS_BETWEEN_ATTEMPTS = 8
_FEWEST_BEFORE_A_TEST = 3


def closing_row(table: Table) -> int | None:
    """The first record after the log's last word on its training, if no training follows."""
    losses = [table.columns[key] for key in table.keys(Quantity.LOSS) if is_training_loss(key)]
    kinds = ENDS - {NoteKind.BEST_FOLLOWS}
    ends = sorted(note.row for kind in kinds for note in table.notes_of(kind)[-_MOST_WORDINGS:])
    trained = max((each.rows[-1] for each in losses), default=math.inf)
    row = next((each for each in ends if each > trained), ends[-1] if ends else 0)
    if not 0 < row < len(table) or (row := _after_last_validation(table, row)) == len(table):
        return None
    later = max((len(each) - each.index(row) for each in losses), default=0)
    if not losses:  # then only a counter that goes on can take the end back
        counters = [key for quantity in COUNTERS for key in table.training_keys(quantity)]
        columns = (table.columns[key] for key in (*counters, INDEX) if key in table.columns)
        later = max((len(each) - each.index(row) - 1 for each in columns), default=0)
    has_begun = any(table.columns[key].rows[0] < row for key in table.keys_among(RESULTS))
    return row if has_begun and later <= 0 else None


def _after_last_validation(table: Table, row: int) -> int:
    """One that follows the end, at a step later than any before it, is still on the curve."""
    for key in (key for key in table.keys(Quantity.STEP) if meaning_of(key).evaluation):
        steps = table.columns[key]
        index = steps.index(row)
        if 1 < index < len(steps) and steps.values[-1] == steps.values[index]:
            is_later = steps.values[index] > steps.values[index - 1] > steps.values[0]
            row = int(steps.rows[-1]) + 1 if is_later else row
    return row


def final_keys(table: Table, closed_at: int | None) -> frozenset[str]:
    """Results that first appear after the training, on test data or with no counter."""
    results = table.keys_among(RESULTS)
    curves = [
        table.columns[key] for key in results if len(table.columns[key]) >= _FEWEST_BEFORE_A_TEST
    ]
    trained = [table.columns[key] for key in results if is_training_loss(key)]
    trained = [each for each in trained if each in curves] or curves
    if closed_at is None and not trained:
        return frozenset()
    last = closed_at - 1 if closed_at else max(int(each.rows[-1]) for each in trained)
    new = [
        key for key in results if table.columns[key].rows[0] > last and not is_training_loss(key)
    ]
    validated = [table.columns[k] for k in results if meaning_of(k).evaluation and k not in new]
    scored = [table.columns[k] for k in results if closed_at and meaning_of(k).quantity in SCORES]
    if any(each in curves for each in validated + scored):
        return frozenset(new)
    if closed_at or validated or _has_run_for_epochs(table):
        return frozenset(key for key in new if meaning_of(key).evaluation in (None, *TEST_WORDS))
    return frozenset()


def _has_run_for_epochs(table: Table) -> bool:
    """In the first epoch, a test is more likely the first of many."""
    for key in table.training_keys(Quantity.EPOCH):
        column = table.columns[key]
        if (column.last or 0) - column.first_count >= 1:
            return True
    return False


def final_results(table: Table, keys: Collection[str], closed_at: int | None) -> dict[str, float]:
    """Of a key that comes several times, as for several models, the first value counts."""
    final = {}
    for key in table.columns:
        is_final = is_final_result(key) and table.columns[key].rows[0] > _last_loss_row(table)
        if meaning_of(key).quantity not in RESULTS and not is_final:
            continue
        column = table.columns[key]
        index = (
            0 if key in keys or is_final else column.index(closed_at) if closed_at else len(column)
        )
        if index < len(column):
            final[key] = float(column.values[-1 if _is_by_batch(table, column) else index])
    return final


def _last_loss_row(table: Table) -> int:
    losses = (table.columns[key] for key in table.keys(Quantity.LOSS))
    return max((int(each.rows[-1]) for each in losses if len(each) > 1), default=-1)


def _is_by_batch(table: Table, column: RawColumn) -> bool:
    """A test that reports after each batch ends with its result."""
    counters = (table.columns[key] for key in table.keys(Quantity.STEP))
    return any(each.is_in(column.rows[-2:]).any() for each in counters)


def opening_lines(table: Table, first_row: int | None) -> frozenset[str]:
    """What a launch says before its first step."""
    notes = table.notes_of(NoteKind.CLOSING)[:_NOTES_COMPARED]
    return frozenset(n.text for n in notes if first_row is None or n.row <= first_row)


def count_closing_lines(
    table: Table, steps: range, restarts: Sequence[int], opening: Set[str]
) -> int:
    """How many lines after the last step sound like an end, unlike those among the steps."""
    notes = table.notes_of(NoteKind.CLOSING)[-_NOTES_COMPARED:]
    if not notes or notes[-1].row < steps.stop:
        return 0
    # What an earlier attempt said at its own end is no part of the pattern.
    among = (note for note in notes if steps.start < note.row < steps.stop)
    ends = {
        row - back for row in restarts[-_MOST_WORDINGS:] for back in range(_ROWS_BETWEEN_ATTEMPTS)
    }
    # The code in a traceback may have any words, and so may the next launch.
    others = (*table.notes_of(NoteKind.LAUNCH), *table.notes_of(NoteKind.TRACEBACK)[-1:])
    limit = min((note.line for note in others if note.row >= steps.stop), default=math.inf)
    tail = _wordings(n.text for n in notes if n.row >= steps.stop and n.line < limit)
    known = set()
    for wording in map(_wording, {note.text for note in among if note.row not in ends}):
        known.add(wording)
        tail.discard(wording)
        if not tail or len(known) > _MOST_WORDINGS:
            return 0
    # The same words as at the start are those of the next launch.
    return len(tail - _wordings(opening)) if tail else 0


def _wordings(texts: Iterable[str]) -> set[tuple[str, ...]]:
    return set(map(_wording, set(texts)))


@lru_cache(maxsize=_NOTES_COMPARED)
def _wording(line: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_STAMP_WORDS.sub("", _PATH.sub("", line.lower()))))
