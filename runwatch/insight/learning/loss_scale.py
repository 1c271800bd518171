"""The loss scale of mixed precision has collapsed: steps overflow, however low it goes."""

import math
import re
from bisect import bisect_left
from contextlib import suppress

from runwatch.core.formatting import count, value
from runwatch.core.history import History
from runwatch.core.notes import Note, NoteKind
from runwatch.core.snapshot import Event, EventKind, Progress
from runwatch.insight.common.incidents import lasting

COLLAPSED = 2.0
# A run in bf16 logs a scale of 1 throughout.
LEAST_PEAK = 64.0
FEWEST_RECORDS = 3
NOTES_READ = 512
_NEW_SCALE = re.compile(r"(?:reducing|setting)(?: loss scale)? to:? (\d[\d.e+-]{0,24})")


def loss_scale_collapse(history: History, progress: Progress) -> Event | None:
    scale = history.loss_scale
    if not scale or (scale.max or 0) < LEAST_PEAK:
        return _by_messages(history)
    if not (scale.values[-FEWEST_RECORDS:] <= COLLAPSED).all():
        return None
    first = bisect_left(scale.values, True, key=lambda each: bool(each <= COLLAPSED))
    message = f"the loss scale has fallen from {count(scale.max or 0)} to {value(scale.values[-1])}"
    return lasting(EventKind.LOSS_SCALE_COLLAPSE, scale, min(first, len(scale) - 1), message)


def _by_messages(history: History) -> Event | None:
    """Where only the line about each overflow gives the scale."""
    loss = history.loss
    skips = [note for note in history.notes[-NOTES_READ:] if note.kind is NoteKind.SKIPPED_STEP]
    if not loss or len(skips) < FEWEST_RECORDS:
        return None
    is_recent = len(loss) - bisect_left(loss.rows, skips[-1].row) < FEWEST_RECORDS
    scales = [_scale_in(note) for note in skips[-FEWEST_RECORDS:]]
    if not is_recent or not scales[-1] <= COLLAPSED or not max(scales) <= 4 * COLLAPSED:
        return None
    message = (
        f"steps keep overflowing and are skipped, with the loss scale down to {value(scales[-1])}"
    )
    return lasting(EventKind.LOSS_SCALE_COLLAPSE, loss, len(loss) - 1, message)


def _scale_in(note: Note) -> float:
    found = _NEW_SCALE.search(note.text.lower())
    with suppress(ValueError):
        return float(found[1].rstrip(".") if found else "")
    return math.inf
