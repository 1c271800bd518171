"""The stages of a track as a snapshot holds them: named, judged, and counted towards a plan."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from runwatch.core.axes import Place
from runwatch.core.formatting import count
from runwatch.core.names.words import REPEAT_WORDS, SURE_MARKER_WORDS, words_of
from runwatch.core.outside import Outside
from runwatch.core.snapshot import (
    DEATHS,
    Event,
    EventKind,
    Job,
    Kind,
    Progress,
    RunSnapshot,
    Severity,
    Stage,
    State,
)
from runwatch.insight.state.job import StageSigns, hold_seconds, job_of, judge_earlier_stage
from runwatch.insight.state.state import Judgement
from runwatch.run.decide.markers import Marker
from runwatch.run.stage import StageReader, Summary
from runwatch.run.stage_starts import StageStart, StageStarts
from runwatch.run.store.table import Table
from runwatch.run.track import Track

_COUNT_WORDS = frozenset({"n", "num", "k", "number", "of", "cv", "total"})
# A training that ends with less than this share done was ended by its own rule.
_NEARLY_DONE = 0.9

_judged: WeakKeyDictionary[Summary, tuple[object, Stage]] = WeakKeyDictionary()


class StageList:
    def __init__(self, track: Track) -> None:
        self._track = track
        self._word, self.left = _plan_of(track.starts, track.table)
        self._has_several = len(track.stages) > 1 or bool(self.left)
        self._signs = [
            StageSigns(s.progress, s.history, stage.ending(is_last=False), s.closing_lines)
            for stage in (track.stages if self._has_several else ())
            if (s := stage.summary)
        ]
        self.hold_seconds = hold_seconds(self._signs) if len(track.stages) > 1 else 0.0

    def added_to(self, run: RunSnapshot, own: Judgement, is_told_early: bool) -> RunSnapshot:
        """`run` has the figures of the last stage, and `own` is that stage's state."""
        track = self._track
        if run.kind is not Kind.TRAINING:
            return replace(run, events=_in_stage(run.events, 0))
        starts, last = track.starts.starts, track.stages[-1]
        names = _names(starts)
        stages = list(_earlier_stages(track, names, self._signs))
        early = _stopped_early(is_told_early or last.says_it_stopped_early, own.state, run.progress)
        result = replace(run.result, stopped_early=early)
        stages.append(
            Stage(
                names[-1],
                own.state,
                own.reason,
                own.is_inferred,
                _first_place(last),
                run.progress,
                run.throughput,
                run.memory,
                run.roles,
                run.score,
                result,
                run.metrics,
                _in_stage(run.events, len(stages)),
            )
        )
        events = list(stages[0].events)
        for index in range(1, len(stages)):
            anew = _fresh_start(stages[index - 1], track.stages[index], starts[index].is_planned)
            events += (*_in_stage(anew, index), *stages[index].events)
        return replace(
            run, result=result, stages=tuple(stages), job=self._job(run, own), events=tuple(events)
        )

    def _job(self, run: RunSnapshot, own: Judgement) -> Job | None:
        if not self._has_several:
            return None
        job = job_of(self._signs, self.left, own.state is State.FINISHED, run.eta.seconds)
        eta = None if run.state in DEATHS else job.eta_seconds
        return replace(job, eta_seconds=eta, stage_word=self._word)


def _names(starts: Sequence[StageStart]) -> list[str]:
    """By the markers that tell the stages apart, such as `fold 2`."""
    numbers: dict[str, set[int]] = {}
    for word, marker in (each for start in starts for each in start.markers.items()):
        numbers.setdefault(word, set()).add(marker.number)
    telling = [word for word in numbers if len(numbers[word]) > 1 or word in SURE_MARKER_WORDS]
    names, seen = [], Counter[str]()
    for index, start in enumerate(starts, 1):
        parts = (
            f"{word} {start.markers[word].number}" for word in telling if word in start.markers
        )
        name = ", ".join(parts) or f"stage {index}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _plan_of(starts: StageStarts, table: Table) -> tuple[str, int | None]:
    """The word that the log counts its stages by, and how many have yet to begin."""
    stages = starts.starts
    for word, marker in stages[-1].markers.items():
        has_changed = any(s.markers.get(word, marker).number != marker.number for s in stages)
        total = marker.total or (
            _configured(word, table) if has_changed or word == "fold" else None
        )
        done = marker.number + (starts.lowest[word] == 0)
        is_count = has_changed or (word in REPEAT_WORDS and done == 1)
        if total and is_count and done <= total + 1 and total > 1 and _is_in_turn(marker, stages):
            return word, max(total - done, 0)
    return "stage", None


def _is_in_turn(marker: Marker, stages: Sequence[StageStart]) -> bool:
    """`seed 42` is no forty-second of anything."""
    return marker.total is not None or marker.number <= len(stages)


def _configured(word: str, table: Table) -> int | None:
    nouns = {word, word + "s", *(("splits", "kfold", "kfolds") if word == "fold" else ())}
    for name, number in table.stated.numbers.items():
        words = words_of(name)
        is_count = nouns.intersection(words) and (nouns | _COUNT_WORDS).issuperset(words)
        if is_count and name != word and number % 1 == 0:
            return int(number)
    return None


def _stopped_early(says_so: bool, state: State, progress: Progress) -> bool | None:
    if state is not State.FINISHED:
        return None
    if says_so:
        return True
    if progress.fraction is None or (progress.total_is_inferred and not progress.total_epochs):
        return None
    return progress.fraction < _NEARLY_DONE


def _earlier_stages(
    track: Track, names: Sequence[str], signs: Sequence[StageSigns]
) -> Iterator[Stage]:
    ends = Counter(each.progress.position for each in signs)
    starts = track.starts.starts
    for index, stage in enumerate(track.stages[:-1]):
        summary, has_twin = stage.summary, ends[signs[index].progress.position] > 1
        is_planned = starts[index + 1].is_planned
        state = index, names[index], has_twin, is_planned
        if _judged.get(summary, (None,))[0] != state:
            judgement = judge_earlier_stage(
                signs[index], is_planned, has_twin, summary.counts.stride
            )
            _judged[summary] = state, _closed(stage, index, names[index], judgement, signs[index])
        yield _judged[summary][1]


def _closed(
    stage: StageReader, index: int, name: str, judgement: Judgement, signs: StageSigns
) -> Stage:
    summary = stage.summary
    findings = stage.findings(summary.history, summary.progress, Outside(0.0))
    # The job has gone on, so there is nothing left to do about these.
    events = [
        *(
            replace(e, severity=Severity.WARNING) if e.severity is Severity.CRITICAL else e
            for e in findings.events
        ),
        *(
            replace(e, severity=Severity.INFO) if e.severity is Severity.CRITICAL else e
            for e in signs.ending.events
        ),
    ]
    return Stage(
        name,
        judgement.state,
        judgement.reason,
        judgement.is_inferred,
        _first_place(stage),
        summary.progress,
        findings.throughput,
        findings.memory,
        summary.roles,
        summary.score,
        replace(
            summary.result,
            stopped_early=_stopped_early(
                stage.says_it_stopped_early, judgement.state, summary.progress
            ),
            patience_left=None,
        ),
        summary.metrics,
        _in_stage(events, index),
    )


def _first_place(stage: StageReader) -> Place | None:
    timeline = stage.timeline
    row = timeline.first_progress_row
    return None if row is None else timeline.place(row)


def _in_stage(events: Sequence[Event], index: int) -> tuple[Event, ...]:
    """In order, and with ids that no other stage's events have."""
    ordered = sorted(events, key=lambda event: event.step or 0)
    if index:
        return tuple(replace(e, id=f"{e.id}-stage-{index + 1}", stage=index) for e in ordered)
    return tuple(ordered)


def _fresh_start(before: Stage, stage: StageReader, is_planned: bool) -> list[Event]:
    """A training that was given up, and begun again from nothing, is an incident too."""
    if is_planned or before.state is State.FINISHED:
        return []
    reached = f"{before.progress.unit_name} {count(before.progress.position or 0)}"
    row = stage.timeline.first_progress_row
    step = None if row is None else float(stage.timeline.steps()[row])
    message = f"started again from the beginning after reaching {reached}"
    return [
        Event("restart-anew", EventKind.RESTART, Severity.INFO, step, _first_place(stage), message)
    ]
