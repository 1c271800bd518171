"""Gives each record its position on the step axis."""

import math
from dataclasses import dataclass

import numpy as np

from runwatch.core.arrays import Flags, Floats, Indices, differences, has_any, is_among, raised
from runwatch.core.names.made_up_keys import BAR, RANK, total_key
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import RESULTS
from runwatch.core.notes import NoteKind
from runwatch.run.decide.counter import Counting, Mode
from runwatch.run.decide.falls import FallJudge
from runwatch.run.store.column import filled
from runwatch.run.store.table import Table

_MOST_EVALUATION_KEYS = 8
# The Trainer prints an epoch with two decimals, or with four digits.
_EPOCH_ROUNDING = 0.005
_FOUR_DIGITS = 0.0005
# A bar whose first count is this share of the way to the first records is a resumed run's.
_RESUMED_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Placement:
    """Of the rows from `start` on."""

    start: int
    positions: Floats
    is_progress: Flags  # the row says where training stands
    is_dropped: Flags
    lead_is_dropped: Flags  # a mean over an epoch, say, under the name of the loss
    restarts: list[tuple[int, float]]  # index, and the position that had been reached


class Placer:
    def __init__(self, table: Table, counting: Counting) -> None:
        self._table = table
        self._counting = counting
        self._judge = FallJudge(counting.slack)
        # What precedes the first epoch lies before it, or the next value would replace it.
        self._position = counting.first - (counting.mode is Mode.EPOCHS)
        self._anchor = self._first_anchor = math.nan
        self._epoch = math.nan
        self._records = self._rounds = 0
        self._step = self._last_follower = 0.0
        self._follower_epoch = self._follower_position = math.nan
        self._follows_bar = counting.step == BAR and not counting.lead_is_counted

    def reach(self, start: int, stop: int, has_more: bool, is_quiet: bool) -> int:
        """How far rows can be placed now. Some depend on the row that comes next."""
        counting, columns = self._counting, self._table.columns
        if self._follows_bar and counting.lead and (has_more or not is_quiet):
            bar = columns[BAR]
            after_bar = int(bar.rows[max(bar.index(stop) - 1, 0)]) + 1
            stop = after_bar if start < after_bar <= stop else stop if has_more else start
        key, counter = counting.counter, counting.step or counting.epoch
        if has_more and key and counter:
            rows = columns[key].between(start, stop)[0][-2:]
            if self._judge.ends_in_a_fall(columns[counter].latest(rows)):
                return int(rows[-1])
        return stop

    def place(self, start: int, stop: int) -> Placement:
        counting = self._counting
        has_lead = self._presence([counting.lead] if counting.lead else [], start, stop)
        is_evaluation = self._presence(self._evaluation_keys(), start, stop) & ~has_lead
        own, is_foreign = self._own_positions(start, stop, has_lead, is_evaluation)
        for index in self._recollections(start, stop):
            is_foreign[index] = True
        own[is_foreign] = np.nan
        has_own = ~np.isnan(own)
        is_led = counting.lead_is_counted or (counting.lead and not counting.step)
        is_anchor = has_own & (has_lead if is_led else ~is_evaluation)

        anchors = raised(is_anchor)
        ranks = self._table.columns.get(RANK)
        labels = ranks.dense(start, stop)[anchors] if ranks else None
        if labels is not None:
            labels[np.isnan(labels)] = -1
        verdicts = self._judge.judge(own[anchors], labels)
        is_dropped = is_foreign.copy()
        restarts = [(int(anchors[index]), reached) for index, reached in verdicts.restarts]
        if has_any(verdicts.is_dropped):
            is_dropped[anchors[verdicts.is_dropped]] = True
            is_anchor &= ~is_dropped
            anchors = anchors[~verdicts.is_dropped]

        if math.isnan(self._first_anchor) and len(anchors):
            self._first_anchor = float(own[anchors[0]])
        is_progress = is_anchor
        if len(anchors) < len(own):
            base = filled(np.where(is_anchor, own, np.nan), self._anchor)
            # Validation may count its own batches, or epochs, under the same name.
            is_other = (2 * own < base) & ~(is_evaluation & counting.evaluates_afterwards)
            has_own &= is_anchor | ~(is_dropped | is_other)
            own = np.where(has_own, own, np.nan)
            if counting.step:
                is_progress = is_anchor | (has_own & ~is_evaluation & ~(own < base))
            if self._follows_bar:
                self._spread(own, has_lead, is_anchor, start)
                self._place_late_evaluations(
                    own, has_lead, is_evaluation & ~has_own, is_anchor, start
                )
        if len(anchors):
            self._anchor = float(own[anchors[-1]])
        positions = filled(own, self._position)
        self._position = float(positions[-1])
        lead_is_dropped = ~has_own if counting.lead_is_counted else np.zeros(len(own), np.bool_)
        return Placement(start, positions, is_progress, is_dropped, lead_is_dropped, restarts)

    def _recollections(self, start: int, stop: int) -> list[int]:
        """Indices of the records that a closing line introduces, as in `best iteration is:`."""
        notes = self._table.notes_between(start, stop, NoteKind.BEST_FOLLOWS)
        return [each.row - start for each in notes]

    def _presence(self, keys: list[str], start: int, stop: int) -> Flags:
        is_present = np.zeros(stop - start, np.bool_)
        for key in keys:
            is_present.put(self._table.columns[key].between(start, stop)[0] - start, True)
        return is_present

    def _evaluation_keys(self) -> list[str]:
        keys = self._table.keys_among(RESULTS)
        held_out = [key for key in keys if meaning_of(key).evaluation]
        return sorted(held_out, key=lambda key: (meaning_of(key).preference, key))[
            :_MOST_EVALUATION_KEYS
        ]

    def _own_positions(
        self, start: int, stop: int, has_lead: Flags, is_evaluation: Flags
    ) -> tuple[Floats, Flags]:
        """What each row says of its position, and which rows count something else."""
        counting, columns = self._counting, self._table.columns
        is_foreign = np.zeros(stop - start, np.bool_)
        if counting.mode is Mode.RECORDS:
            is_point = has_lead if counting.lead else ~is_foreign
            counts = self._records + is_point.cumsum()
            self._records = int(counts[-1])
            return np.where(is_point, counts, np.nan), is_foreign
        if counting.mode is Mode.EPOCHS:
            assert counting.epoch
            stated = columns[counting.epoch].dense(start, stop)
            epochs = self._epochs(stated)
            if counting.epoch_trails:
                epochs = np.where(np.isnan(epochs), counting.first, epochs + 1)
            return np.where(has_lead, epochs, stated), is_foreign
        assert counting.step
        steps = columns[counting.step].dense(start, stop)
        if totals := columns.get(total_key(counting.step)):
            lengths = totals.dense(start, stop)
            is_foreign = self._counts_something_else(lengths, has_lead)
            if counting.epoch_length_is_stated:  # an earlier launch's epochs had another length
                steps = np.round(steps * np.where(lengths >= 1, counting.epoch_length / lengths, 1))
        # A bar shows 0 before it knows where a resumed run stands.
        is_unsure = steps <= 0 if counting.step == BAR else steps < 0
        steps[is_foreign | is_unsure] = np.nan
        if counting.evaluation_step:
            said = columns[counting.evaluation_step].dense(start, stop)
            return np.where(is_evaluation & np.isnan(steps), said, steps), is_foreign
        if counting.mode is Mode.STEPS:
            return steps, is_foreign
        steps[is_evaluation] = np.nan
        done = self._epochs_done(steps, start, stop)
        return done * counting.epoch_length + np.minimum(steps, counting.epoch_length), is_foreign

    def _counts_something_else(self, lengths: Floats, has_lead: Flags) -> Flags:
        counting, is_stated = self._counting, ~np.isnan(lengths)
        if counting.totals:
            return is_stated & ~is_among(lengths, counting.totals)
        if not counting.epoch_length_is_stated:
            return is_among(lengths, counting.other_totals)
        is_other: Flags = is_stated & (lengths != counting.epoch_length)
        is_other &= ~has_lead | is_among(lengths, counting.other_totals)
        return is_other

    def _epochs(self, stated: Floats) -> Floats:
        epochs = filled(stated, self._epoch)
        self._epoch = float(epochs[-1])
        return epochs

    def _epochs_done(self, steps: Floats, start: int, stop: int) -> Floats:
        counting = self._counting
        if counting.epoch is None:
            steps = filled(steps, self._step)
            rounds = self._rounds + np.cumsum(differences(steps, self._step) < 0)
            self._step, self._rounds = float(steps[-1]), int(rounds[-1])
            return rounds.astype(np.float64)
        column = self._table.columns[counting.epoch]
        epochs = self._epochs(column.dense(start, stop)) + counting.epoch_trails
        epochs[np.isnan(epochs)] = column.first_count
        return np.maximum(epochs - counting.first_epoch, 0)

    def _spread(self, own: Floats, has_lead: Flags, is_bar: Flags, start: int) -> None:
        """Places records between the redraws of a bar.

        The redraw just after a record is the most exact. Records that a buffer held back come
        out together, and are spread over the steps since the last of their kind.
        """
        followers = raised(has_lead & ~is_bar)
        if not len(followers):
            return
        before = filled(np.where(is_bar, own, np.nan), self._anchor)[followers]
        bars = raised(is_bar)
        next_bars = bars.searchsorted(followers)
        is_alone = np.bincount(next_bars)[next_bars] == 1
        following = np.where(is_alone, np.append(own[bars], np.nan)[next_bars], np.nan)
        targets = np.nan_to_num(np.fmax(before, following), nan=self._position)
        firsts = raised(differences(next_bars, -1) != 0)
        sizes = np.diff(firsts, append=len(followers))
        lasts = (firsts + sizes - 1)[sizes > 1]
        shortfalls = np.zeros(len(sizes))
        rows = (start + followers).astype(np.int32)
        shortfalls[sizes > 1] = self._steps_short(rows[lasts - 1], rows[lasts], targets[lasts])
        targets -= np.repeat(shortfalls, sizes)
        if not self._last_follower and self._first_anchor > _RESUMED_SHARE * targets[0]:
            self._last_follower = max(min(self._first_anchor - 1, targets[0] - sizes[0]), 0)
        origins = np.append(self._last_follower, targets[firsts[:-1]])
        origins = np.where(origins <= targets[firsts], origins, targets[firsts] - sizes)
        strides = np.repeat((targets[firsts] - origins) / sizes, sizes)
        left = np.repeat(firsts + sizes - 1, sizes) - np.arange(len(followers))
        spread = targets - strides * left
        own[followers] = np.where(strides >= 1, np.round(spread), spread)
        self._last_follower = float(targets[-1])

    def _steps_short(self, befores: Indices, lasts: Indices, counts: Floats) -> Floats:
        """How far before the bar's count the last record of each burst lies, by its epoch.

        The bar is as long as a whole number of epochs, and only one such number fits.
        """
        columns = self._table.columns
        if not self._counting.epoch or (total := columns.get(total_key(BAR))) is None:
            return np.zeros(len(lasts))
        before, last = (columns[self._counting.epoch].latest(rows) for rows in (befores, lasts))
        is_rounded = (np.round(last, 2) == last) & (np.round(before, 2) == before)
        error = np.where(is_rounded, _EPOCH_ROUNDING, _FOUR_DIGITS * last)
        length = total.latest(lasts) / np.ceil(total.latest(lasts) * (last - error) / counts)
        short = counts - last * length
        fits = (length % 1 == 0) | (counts == total.latest(lasts))
        fits &= (error * length < short) & (short < (last - before) * length)
        return np.where(fits, np.round(short), 0.0)

    def _place_late_evaluations(
        self, own: Floats, has_lead: Flags, is_evaluation: Flags, is_bar: Flags, start: int
    ) -> None:
        """A buffer may hold an evaluation back until the next. Its epoch says where it belongs."""
        if not self._counting.epoch:
            return
        epochs = self._table.columns[self._counting.epoch].dense(start, start + len(own))
        is_known = has_lead & (epochs > 0) & ~np.isnan(own)
        lead_epochs = filled(np.where(is_known, epochs, np.nan), self._follower_epoch)
        lead_steps = filled(np.where(is_known, own, np.nan), self._follower_position)
        self._follower_epoch, self._follower_position = lead_epochs[-1], lead_steps[-1]
        bars = filled(np.where(is_bar, own, np.nan), self._anchor)
        steps_per_epoch = lead_steps / lead_epochs
        said = np.round(epochs * steps_per_epoch)
        is_late = is_evaluation & (
            bars - said > 2 * _EPOCH_ROUNDING * steps_per_epoch * epochs / lead_epochs
        )
        own[is_late] = said[is_late]
        # What follows a late evaluation lies at the bar again.
        own[is_evaluation & ~is_late] = bars[is_evaluation & ~is_late]
