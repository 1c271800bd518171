"""What a track decided about each kind of line and each fall of its counter."""

from collections.abc import Iterator, Mapping

from runwatch.core.axes import Axes
from runwatch.core.decisions import Fall, FallDecision, KindDecision
from runwatch.core.names.made_up_keys import is_bookkeeping
from runwatch.core.series import Series
from runwatch.run.decide.counter import Mode
from runwatch.run.decide.kinds import FEWEST_RECURRENCES
from runwatch.run.decide.samples import recurring_kinds
from runwatch.run.series.spare import spare_series
from runwatch.run.store.extract import Extract, may_be_a_sample
from runwatch.run.track import Track


def kind_decisions(track: Track) -> tuple[tuple[KindDecision, ...], int]:
    """Those about kinds that are records or recur, and how many other lines hold a number."""
    evidence, decisions, rare = track.evidence, [], 0
    kept = recurring_kinds(evidence)
    axes = Axes({}, evidence.lines.view(), evidence.stretches)
    for code, rows in evidence.kind_rows.items():
        choice, kind, count = track.choices.get(code), evidence.kinds[code], len(rows)
        if not (kind.keys or kind.spare):  # kept only for its timestamp
            continue
        is_sample = kept is not None and code > 0 and code not in kept and may_be_a_sample(kind)
        if is_sample or (code < 0 and not choice and count < FEWEST_RECURRENCES):
            rare += count
            continue
        names = (*kind.keys, *(name for name, _ in kind.spare))
        reason = choice.reason if choice else kind.doubt or "by its names"
        decisions.append(
            KindDecision(
                kind.label,
                tuple(name for name in names if not is_bookkeeping(name)),
                count,
                bool(choice or not kind.doubt),
                reason,
                axes.place(int(rows.view()[0])),
            )
        )
    return tuple(decisions), rare


def fall_decisions(track: Track) -> Iterator[FallDecision]:
    timeline = track.whole.timeline
    counting, axes = timeline.layout.counting, timeline.axes()
    if counting.mode is Mode.STEPS_IN_EPOCHS and counting.step:
        step = track.table.columns[counting.step]
        if falls := step.turns()[1]:
            reason = f"`{counting.step}` starts again with each epoch"
            yield FallDecision(
                Fall.EPOCH, reason, axes.place(int(step.rows[falls[0]])), step.fall_count
            )
    if timeline.first_dropped_row is not None:
        reason = "a rank that lags, a garbled line, or another counter under the same name"
        place = axes.place(timeline.first_dropped_row)
        yield FallDecision(Fall.NOISE, reason, place, timeline.dropped_count)
    yield from track.starts.decisions


def spare_metrics(track: Track) -> Mapping[str, Series]:
    """Of the last stage."""
    table, stage = track.table, track.stages[-1]
    if not isinstance(table, Extract) or not isinstance(stage.table, Extract):
        return {}
    first = 0 if stage is track.whole else stage.table.start.row
    rows = table.source_rows.view()[first:]
    return spare_series(
        track.evidence, rows, stage.timeline.axes(), stage.table.columns, FEWEST_RECURRENCES
    )
