"""NaNs: the loss is not finite, or a trainer hides that it is."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from runwatch.core.arrays import Flags
from runwatch.core.axes import Axis, Place
from runwatch.core.formatting import plural
from runwatch.core.history import History
from runwatch.core.notes import Note, NoteKind
from runwatch.core.series import Series
from runwatch.core.snapshot import Event, EventKind, Severity
from runwatch.core.text import shortened
from runwatch.insight.common.event_limit import fit_on_screen
from runwatch.insight.common.segments import Accumulator, Segment
from runwatch.insight.common.stats import first_raised, median
from runwatch.insight.learning.other_nans import side_nan

# After this many sound records an outbreak is over, and another NaN is a new one.
RECOVERY_RECORDS = 20
# Loss scaling skips a step or a few; this many records in a row are something else.
LASTING_RECORDS = 3
# A loss that was at least this large does not reach exactly zero by learning or by rounding.
CLEARLY_NONZERO = 0.05
MOST_OUTBREAKS = 32
MOST_NOTES_READ = 8
MOST_POINTS_READ = 1024
QUOTE_WIDTH = 80
_NAN = re.compile(r"(?i)loss\W+(?:is |became )?(?:nan|inf)\b")


@dataclass(frozen=True)
class Outbreak:
    """Bad records close together. `row` is that of the first; `symptom` says how it showed."""

    row: int
    last_row: int
    step: float | None
    place: Place
    symptom: str
    records: int = 1


Outbreaks = tuple[Outbreak, ...]


class NanWatch:
    def __init__(self) -> None:
        self._in_loss: Accumulator[Outbreaks] = Accumulator(())
        self._in_notes: Outbreaks = ()
        self._notes_read = 0

    def events(self, history: History) -> list[Event]:
        loss, found = history.loss or history.eval_loss, list(self._read_notes(history))
        if loss is not None and len(loss):
            found += self._in_loss.over(
                len(loss), lambda known, segment: _read_loss(known, history, loss, segment)
            )
            found += filter(None, (_dropped_loss(history, loss), _flat_zero(history, loss)))
        outbreaks: Outbreaks = ()
        for outbreak in sorted(found, key=lambda outbreak: outbreak.row):
            outbreaks = _joined(outbreaks, outbreak, loss, is_same_records=True)
        events = [_event(each, loss) for each in outbreaks if not _was_skipped(each, history)]
        if not events and (event := side_nan(history)):
            return [event]
        return fit_on_screen(
            events, range(len(events)), lambda rest: f"loss was not finite {len(rest)} times"
        )

    def _read_notes(self, history: History) -> Outbreaks:
        for note in history.notes[self._notes_read :]:
            if note.kind is NoteKind.NAN or (
                note.kind is NoteKind.NUMERICS and _NAN.search(note.text)
            ):
                symptom = f"the trainer reports a NaN: {shortened(note.text, QUOTE_WIDTH)}"
                outbreak = Outbreak(note.row, note.row, note.step, note.place, symptom)
                self._in_notes = _joined(self._in_notes, outbreak, history.loss)
        self._notes_read = len(history.notes)
        return self._in_notes


def _read_loss(known: Outbreaks, history: History, loss: Series, segment: Segment) -> Outbreaks:
    values = loss.values[segment.start : segment.stop]
    is_bad = ~np.isfinite(values)
    if history.grad_norm is not None and not values.all():
        is_bad |= (values == 0) & _has_bad_gradient(history.grad_norm, loss, segment)
    bad = np.flatnonzero(is_bad) + segment.start
    if not len(bad):
        return known
    for points in np.split(bad, np.flatnonzero(np.diff(bad) > RECOVERY_RECORDS) + 1):
        value = loss.values[points[0]]
        if value == 0:
            symptom = "loss is NaN, logged as 0.0 with a NaN gradient norm"
        else:
            symptom = "loss is NaN" if np.isnan(value) else "loss is infinite"
        outbreak = _outbreak(loss, int(points[0]), int(points[-1]), symptom)
        known = _joined(known, replace(outbreak, records=len(points)), loss)
    return known


def _has_bad_gradient(norms: Series, loss: Series, segment: Segment) -> Flags:
    rows = loss.rows[segment.start : segment.stop]
    nearby = slice(bisect_left(norms.rows, rows[0]), bisect_left(norms.rows, rows[-1] + 1))
    bad_rows = np.append(norms.rows[nearby][~np.isfinite(norms.values[nearby])], rows[-1] + 1)
    return np.equal(bad_rows[np.searchsorted(bad_rows, rows)], rows)


def _dropped_loss(history: History, loss: Series) -> Outbreak | None:
    """Megatron leaves a NaN loss out of the line, where the gradient norm gives it away."""
    norms = history.grad_norm
    if norms is None or not len(norms) or np.isfinite(norms.values[-1]):
        return None
    first = bisect_left(norms.rows, loss.rows[-1] + 1)
    latest = norms.values[first:][-LASTING_RECORDS:]
    if len(latest) < LASTING_RECORDS or np.isfinite(latest).any():
        return None
    first += first_raised(~np.isfinite(norms.values[first : first + MOST_POINTS_READ]))
    symptom = "loss is no longer logged, and the gradient norm is NaN"
    return _outbreak(norms, min(first, len(norms) - 1), len(norms) - 1, symptom)


def _flat_zero(history: History, loss: Series) -> Outbreak | None:
    """Trainers that filter out NaNs log their empty sum: zero, from one record to the next."""
    if history.is_reinforcement or loss.values[-1] != 0:
        return None
    # Once the zeros have begun they stay, so their start is found by halving.
    first = bisect_left(loss.values, True, key=lambda value: bool(value == 0))
    before = loss.values[max(first - RECOVERY_RECORDS, 0) : first]
    zeros = loss.values[first:][-MOST_POINTS_READ:]
    if len(zeros) < LASTING_RECORDS or zeros.any() or not before.all():
        return None
    if not median(before[-LASTING_RECORDS:]) >= CLEARLY_NONZERO:
        return None
    return _outbreak(loss, first, len(loss) - 1, "loss fell to exactly 0.0, which hides a NaN")


def _outbreak(series: Series, first: int, last: int, symptom: str) -> Outbreak:
    row, last_row = int(series.rows[first]), int(series.rows[last])
    step = series.x_at(first, Axis.STEP)
    return Outbreak(row, last_row, step, series.place(first), symptom, last - first + 1)


def _joined(
    known: Outbreaks, new: Outbreak, loss: Series | None, is_same_records: bool = False
) -> Outbreaks:
    if not known or _losses_between(loss, known[-1].last_row, new.row) >= RECOVERY_RECORDS:
        return (*known[:1], *known[1:][2 - MOST_OUTBREAKS :], new)
    last = known[-1]
    records = max(last.records, new.records) if is_same_records else last.records + new.records
    return (*known[:-1], replace(last, last_row=max(last.last_row, new.last_row), records=records))


def _losses_between(loss: Series | None, row: int, later_row: int) -> int:
    if loss is None:
        return 0
    return bisect_left(loss.rows, later_row) - bisect_left(loss.rows, row + 1)


def _was_skipped(outbreak: Outbreak, history: History) -> bool:
    """An overflow that the trainer says it skipped is routine, unless nothing sound follows."""
    loss = history.loss
    has_gone_on = loss is not None and len(loss) > 0 and loss.rows[-1] > outbreak.last_row
    if outbreak.records >= LASTING_RECORDS and not has_gone_on:
        return False
    first = bisect_left(history.notes, outbreak.row, key=lambda note: note.row)
    nearby: Sequence[Note] = history.notes[first : first + MOST_NOTES_READ]
    return any(n.kind is NoteKind.SKIPPED_STEP and n.row <= outbreak.row + 1 for n in nearby)


def _event(outbreak: Outbreak, loss: Series | None) -> Event:
    end_row = int(loss.rows[-1]) + 1 if loss is not None and len(loss) else 0
    is_over = _losses_between(loss, outbreak.last_row, end_row) >= RECOVERY_RECORDS
    message = outbreak.symptom
    if is_over:
        message = message.replace(" is ", " was ", 1)
        message += f" ({plural(outbreak.records, 'record')}), then recovered"
    elif outbreak.records > 1:
        message += f" ({plural(outbreak.records, 'record')})"
    return Event(
        id=f"nan-{outbreak.row}",
        kind=EventKind.NAN,
        severity=Severity.WARNING if is_over else Severity.CRITICAL,
        step=outbreak.step,
        place=outbreak.place,
        message=message,
    )
