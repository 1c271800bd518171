"""A run: its sources' bytes go in, and snapshots come out."""

import math
from dataclasses import replace

from runwatch.core.axes import MAIN_TRACK
from runwatch.core.frozen import Deferred
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import RESULTS
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.snapshot import DEATHS, Eta, Event, Kind, Progress, RunSnapshot, State
from runwatch.core.text import printable
from runwatch.core.units import Unit
from runwatch.insight.eta.progress import Counts
from runwatch.insight.memory.host import with_host_memory
from runwatch.insight.state.death_causes import with_costs
from runwatch.insight.state.endings import Ending
from runwatch.insight.state.hang import hang_event
from runwatch.insight.state.process import by_process, own_last_word, process_by_log
from runwatch.insight.state.state import Judgement, Signs, judge_finish, judge_state
from runwatch.insight.state.tracker import by_tracker
from runwatch.run.checks import conflicts_in, mistakes_in
from runwatch.run.explanation import KindsRead, fall_decisions, spare_metrics
from runwatch.run.feed import MOST_SKIPS_SHOWN, Feed
from runwatch.run.side_files.curves import shared_history, shared_metrics
from runwatch.run.side_files.ends import (
    has_last_word,
    is_stopped_early,
    paced_by,
    shared_ending,
    shared_progress,
    track_with_bar,
    tracked_end,
)
from runwatch.run.side_files.kinship import kin_of, lead_first, stranger_hints
from runwatch.run.side_files.results import shared_result
from runwatch.run.side_files.settings import RunSettings
from runwatch.run.stage import Summary
from runwatch.run.stage_list import StageList
from runwatch.run.track import Track

__all__ = ["Feed", "Run"]

_FEWEST_POINTS_OF_A_BARE_SERIES = 3
_LABELS_SEARCHED = 32


class Run:
    """Sources on one track follow one another. Tracks run side by side, and one of them leads."""

    def __init__(self, key: str, options: Options) -> None:
        self._key = key
        self._options = options
        self._tracks = {MAIN_TRACK: Track(MAIN_TRACK, options)}
        self._feeds: list[Feed] = []
        self._settings = RunSettings()

    @property
    def logged_name(self) -> str | None:
        """A tracker's name may be a random one, so it does not replace that of a log beside it."""
        if name := self._tracks[MAIN_TRACK].evidence.stated.tracked_name:
            return name
        for table in (track.evidence for track in self._tracks.values()):
            names = (
                each.text for each in table.labels[:_LABELS_SEARCHED] if each.key == "run_name"
            )
            if name := table.stated.name or next(names, None):
                return name
        return None

    def open(self, source: str, track: str = MAIN_TRACK) -> Feed:
        if track not in self._tracks:
            self._tracks[track] = Track(track, self._options)
        self._feeds.append(self._tracks[track].open(source))
        return self._feeds[-1]

    def set_options(self, options: Options) -> None:
        """Takes new roles or totals. What was parsed stays as it is."""
        self._options = options
        for track in self._tracks.values():
            track.read_by(options)

    def snapshot(self, outside: Outside) -> RunSnapshot:
        for track in self._tracks.values():
            track.update()
        lead, *others = tracks = lead_first(list(self._tracks.values()))
        kin = kin_of(lead, others)
        self._settings.update(outside.settings_files, lead, kin)
        snapshot, ending = self._as_read(tracks, outside), Ending()
        if lead.sweep:
            snapshot = replace(snapshot, kind=Kind.SWEEP, sweep=lead.sweep)
        else:
            snapshot = _with_training(snapshot, lead, kin, self._settings, self._options, outside)
            ending = shared_ending(lead, others, kin)
        said = own_last_word(track.summary.history for track in tracks)
        if process := process_by_log(outside.process, said):
            snapshot = with_host_memory(replace(snapshot, process=process))
        stages, summary = StageList(lead), lead.summary
        signs = Signs(
            snapshot,
            summary.counts,
            summary.history,
            ending,
            [feed.write_gaps for track in tracks for feed in track.feeds[-1:]],
            max(
                t.summary.closing_lines for t in tracks if t is lead or has_last_word(t, lead, kin)
            ),
            len(lead.stages),
            stages.left,
            stages.hold_seconds,
        )
        judgement = by_process(judge_state(signs, self._options, outside), signs, outside, said)
        judgement = by_tracker(judgement, signs, outside, tracked_end(lead, kin))
        # The job may go on, though its last stage is over.
        own = (
            judgement
            if judgement.state in (*DEATHS, State.FINISHED)
            else judge_finish(signs) or judgement
        )
        snapshot = replace(
            snapshot,
            state=judgement.state,
            reason=judgement.reason,
            state_is_inferred=judgement.is_inferred,
            cause=judgement.cause and with_costs(judgement.cause, summary.history, snapshot.eta),
            events=() if outside.loading is not None else _events(signs, judgement),
            stalls_at=judgement.stalls_at,
            hints=(
                *conflicts_in(self._options, snapshot),
                *stranger_hints(lead, others),
                *self._settings.hints,
                *judgement.hints,
            ),
            progress=_completed(snapshot.progress, summary.counts)
            if own.state is State.FINISHED
            else snapshot.progress,
            eta=Eta() if _has_nothing_left(own, snapshot) else snapshot.eta,
        )
        return stages.added_to(snapshot, own, is_stopped_early(lead, kin))

    def _as_read(self, tracks: list[Track], outside: Outside) -> RunSnapshot:
        return RunSnapshot(
            key=self._key,
            name=printable(self._key),
            format=_format_name(tracks[0]),
            sources=tuple(feed.info for feed in self._feeds),
            last_write_at=outside.last_write_at,
            records=len(tracks[0].table),
            skipped_lines=sum(feed.skipped_lines for feed in self._feeds),
            skips=tuple(skip for feed in self._feeds for skip in feed.skips)[:MOST_SKIPS_SHOWN],
            config=self._settings.by_stage[-1],
            stage_configs=self._settings.by_stage if len(tracks[0].stages) > 1 else (),
            kind_decisions=Deferred(KindsRead(tracks[0]).decisions),
            falls=tuple(fall_decisions(tracks[0])),
            mistakes=mistakes_in(self._options, [track.table for track in tracks]),
            loading=outside.loading,
        )


def _events(signs: Signs, judgement: Judgement) -> tuple[Event, ...]:
    run, said = signs.snapshot, signs.ending.events
    events = run.events + (said[:-1] if judgement.is_death_in_doubt else said)
    if judgement.hang_seconds:
        events += (hang_event(judgement.hang_seconds, signs.history, run.progress.position),)
    return events


def _completed(progress: Progress, counts: Counts) -> Progress:
    """A finished run has done all of its last epoch, though its last steps were not logged."""
    left = (progress.end or math.inf) - (progress.position or 0)
    epochs_done = (progress.epoch or 0) + 1 - counts.first_epoch
    is_in_last_epoch = progress.total_epochs and epochs_done >= progress.total_epochs
    is_whole = left <= counts.stride or (is_in_last_epoch and not counts.epoch_is_fractional)
    return (
        replace(progress, fraction=1.0)
        if is_whole and progress.unit is not Unit.EPOCH
        else progress
    )


def _has_nothing_left(judgement: Judgement, snapshot: RunSnapshot) -> bool:
    has_stopped_early = not judgement.is_inferred and (snapshot.progress.fraction or 0) < 1
    return judgement.state in DEATHS or (judgement.state is State.FINISHED and has_stopped_early)


def _with_training(
    snapshot: RunSnapshot,
    lead: Track,
    kin: list[Track],
    settings: RunSettings,
    options: Options,
    outside: Outside,
) -> RunSnapshot:
    progress = shared_progress(lead, kin, settings.saved, options)
    findings = lead.stages[-1].findings(shared_history(lead, kin), progress, outside)
    if not _is_training(lead.summary):
        return replace(snapshot, memory=findings.memory, records=0)
    eta, throughput = findings.eta, findings.throughput
    if bar := track_with_bar(lead, kin):
        progress, eta, throughput = paced_by(bar, progress, throughput, outside)
    metrics, roles = shared_metrics(lead, kin)
    score, result = shared_result(lead, kin, roles, metrics)
    return replace(
        snapshot,
        kind=Kind.TRAINING,
        progress=progress,
        eta=eta,
        throughput=throughput,
        memory=findings.memory,
        events=findings.events if metrics else (),  # a bar alone may count a download
        roles=roles,
        metrics=metrics,
        spare_metrics=spare_metrics(lead),
        score=score,
        result=result,
    )


def _is_training(summary: Summary) -> bool:
    """Any text has a few stray numbers. A run has a result, or something that goes on."""
    counting = summary.layout.counting
    if counting.lead or any(meaning_of(key).quantity in RESULTS for key in summary.metrics):
        return True
    longest = max(map(len, summary.metrics.values()), default=0)
    if counting.step or counting.epoch:
        position = summary.counts.position or 0
        return longest > 0 or position > 1 or 0 < position < (summary.progress.end or 0)
    return longest >= _FEWEST_POINTS_OF_A_BARE_SERIES


def _format_name(track: Track) -> str | None:
    if framework := track.summary.layout.framework:
        return framework.name
    if not track.feeds:
        return None
    return max(track.table.formats, key=track.table.formats.__getitem__, default="text")
