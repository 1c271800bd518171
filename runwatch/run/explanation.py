"""What a track decided about each kind of line and each fall of its counter."""

from collections.abc import Iterator, Mapping

from runwatch.core.axes import Place, place_of
from runwatch.core.decisions import Fall, FallDecision, KindDecision, KindDecisions
from runwatch.core.names.made_up_keys import is_bookkeeping
from runwatch.core.series import Series
from runwatch.run.decide.counter import Mode
from runwatch.run.decide.kinds import FEWEST_RECURRENCES
from runwatch.run.decide.samples import recurring_kinds
from runwatch.run.series.spare import SpareSeries
from runwatch.run.store.extract import Extract, may_be_a_sample
from runwatch.run.track import Track


class KindsRead:
    """A track's kinds of line as they stand now, for the few who ask about them later."""

    def __init__(self, track: Track) -> None:
        evidence = track.evidence
        firsts = [rows.item(0) for rows in evidence.kind_rows.values()]
        self._counts = dict(
            zip(evidence.kind_rows, map(len, evidence.kind_rows.values()), strict=True)
        )
        self._firsts = firsts, evidence.lines.view().take(firsts).tolist()
        self._stretches = evidence.stretches
        self._kinds = evidence.kinds  # a code never stands for another
        self._choices = track.choices
        self._kept = recurring_kinds(evidence)

    def decisions(self) -> KindDecisions:
        recurring = tuple(
            self._decision(code, place_of(row, line, self._stretches))
            for code, row, line in zip(self._counts, *self._firsts, strict=True)
            if self._has_numbers(code) and not self._is_rare(code)
        )
        counts = self._counts.items()
        rare = sum(n for code, n in counts if self._has_numbers(code) and self._is_rare(code))
        return KindDecisions(recurring, rare)

    def _has_numbers(self, code: float) -> bool:
        """Other kinds are kept only for their timestamps."""
        return bool(self._kinds[code].keys or self._kinds[code].spare)

    def _is_rare(self, code: float) -> bool:
        if code < 0:
            return code not in self._choices and self._counts[code] < FEWEST_RECURRENCES
        kept = self._kept
        return kept is not None and code not in kept and may_be_a_sample(self._kinds[code])

    def _decision(self, code: float, place: Place) -> KindDecision:
        choice, kind = self._choices.get(code), self._kinds[code]
        names = (*kind.keys, *(name for name, _ in kind.spare))
        return KindDecision(
            kind.label,
            tuple(name for name in names if not is_bookkeeping(name)),
            self._counts[code],
            bool(choice or not kind.doubt),
            choice.reason if choice else kind.doubt or "by its names",
            place,
        )


def fall_decisions(track: Track) -> Iterator[FallDecision]:
    timeline = track.whole.timeline
    counting = timeline.layout.counting
    if counting.mode is Mode.STEPS_IN_EPOCHS and counting.step:
        step = track.table.columns[counting.step]
        if falls := step.turns()[1]:
            reason = f"`{counting.step}` starts again with each epoch"
            yield FallDecision(
                Fall.EPOCH, reason, timeline.place(int(step.rows[falls[0]])), step.fall_count
            )
    if timeline.first_dropped_row is not None:
        reason = "a rank that lags, a garbled line, or another counter under the same name"
        place = timeline.place(timeline.first_dropped_row)
        yield FallDecision(Fall.NOISE, reason, place, timeline.dropped_count)
    yield from track.starts.decisions


def spare_metrics(track: Track) -> Mapping[str, Series]:
    """Of the last stage."""
    table, stage = track.table, track.stages[-1]
    if not isinstance(table, Extract) or not isinstance(stage.table, Extract):
        return {}
    first = 0 if stage is track.whole else stage.table.start.row
    rows = table.source_rows.view()[first:]
    return SpareSeries(
        track.evidence, rows, stage.timeline.axes(), stage.table.columns, FEWEST_RECURRENCES
    )
