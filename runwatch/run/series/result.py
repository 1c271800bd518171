"""The best score with its place and its checkpoint, the patience left, and the test results."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

from runwatch.core.names.made_up_keys import EPOCHS_DONE
from runwatch.core.names.words import last_part
from runwatch.core.notes import NoteKind, path_in
from runwatch.core.result import Result, Score
from runwatch.core.roles import RoleKey
from runwatch.core.series import Series
from runwatch.run.decide.closing import final_results
from runwatch.run.decide.counter import Counting
from runwatch.run.decide.layout import Layout
from runwatch.run.decide.score import claim_of, is_named_by, rises
from runwatch.run.store.table import Table

_COUNT_OF = re.compile(
    r"(?:patience|counter|stop)\D{0,24}(\d{1,6})(?: ?/ ?| out of | of )(\d{1,6})"
)
_COUNT = re.compile(r"(?:improve\w*|bad epochs)\D{0,40}(\d{1,6})(?![\d.])")
_PATIENCE_SETTINGS = ("patience", "early_stopping_patience", "early_stop_patience", "es_patience")
_BEST_SETTING = "best_model_checkpoint"
_NOTES_SEARCHED = 64


def score_of(role: RoleKey | None, metrics: Mapping[str, Series]) -> Score | None:
    """Without the place of its best value."""
    series = metrics.get(role.key) if role else None
    if (
        not role
        or series is None
        or series.last is None
        or series.min is None
        or series.max is None
    ):
        return None
    is_up = rises(series.name) if role.higher_is_better is None else role.higher_is_better
    return Score(series.name, series.last, series.max if is_up else series.min, is_up)


def result_of(
    table: Table, layout: Layout, score: Score | None, series: Series | None
) -> tuple[Score | None, Result]:
    final = final_results(table, layout.final_keys, layout.closing_row)
    final = {key: value for key, value in final.items() if math.isfinite(value)}
    if score is None or series is None:
        return None, Result(final=final)
    index = series.index_of_value(score.best)
    row = int(series.rows[index])
    step = series.x_at(index) if layout.counting.unit.is_a_step else None
    score = replace(
        score, best_step=step, best_epoch=_epoch_at(table, layout.counting, series, row)
    )
    following = int(series.rows[index + 1]) if index + 1 < len(series) else len(table)
    checkpoint = _checkpoint(table, score, row, following)
    return score, Result(
        checkpoint=checkpoint, patience_left=_patience_left(table, row), final=final
    )


def _epoch_at(table: Table, counting: Counting, series: Series, row: int) -> float | None:
    if counting.epoch is None:
        return None
    epochs = table.columns[counting.epoch]
    index = epochs.index(row + 1) - 1
    # Some logs name an epoch only after its evaluation.
    is_named_after = epochs.rows[0] > series.rows[0] and (
        counting.epoch_trails or len(epochs) == len(series)
    )
    if (
        (index < 0 or epochs.rows[index] != row)
        and is_named_after
        and counting.epoch != EPOCHS_DONE
    ):
        index += 1
    return float(epochs.values[index]) if 0 <= index < len(epochs) else None


def _checkpoint(table: Table, score: Score, row: int, following: int) -> str | None:
    """A path that the log ties to the best value, or saves to just then and never again."""
    for key, path in table.stated.settings.items():
        if key.endswith(_BEST_SETTING) and last_part(key) == _BEST_SETTING and path != "None":
            return path
    praises = table.notes_of(NoteKind.BEST)[-_NOTES_SEARCHED:]
    for note in reversed(praises):
        is_of_it = row < note.row <= following or is_named_by(claim_of(note), score.best)
        if is_of_it and (found := path_in(note.text)):
            return found
    saves = table.notes_of(NoteKind.CHECKPOINT)
    then = (
        note
        for note in table.notes_between(row + 1, following + 1)
        if note.kind is NoteKind.CHECKPOINT
    )
    if found := next(filter(None, (path_in(note.text) for note in then)), None):
        later = (note for note in saves[-_NOTES_SEARCHED:] if note.row > following)
        return None if found in (path_in(note.text) for note in later) else found
    return None


def _patience_left(table: Table, best_row: int) -> int | None:
    notes = table.notes_of(NoteKind.PATIENCE)
    if not notes:
        return None
    text, numbers = notes[-1].text.lower(), table.stated.numbers
    allowed = next((numbers[name] for name in _PATIENCE_SETTINGS if name in numbers), None)
    if found := _COUNT_OF.search(text):
        allowed = int(found[2])
    if not (found := found or _COUNT.search(text)) or allowed is None or not math.isfinite(allowed):
        return None
    used = int(found[1]) if notes[-1].row > best_row else 0
    return max(int(allowed) - used, 0)
