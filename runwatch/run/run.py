"""A run: its sources' bytes go in, and snapshots come out."""

from collections.abc import Mapping
from dataclasses import replace

from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import RESULTS, Quantity
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.roles import Role, RoleKey
from runwatch.core.series import Series
from runwatch.core.snapshot import DEATHS, Eta, Kind, RunSnapshot, Score, State
from runwatch.core.text import printable
from runwatch.insight.state.endings import Ending, run_ending
from runwatch.insight.state.state import Judgement, Signs, judge_state
from runwatch.run.checks import conflicts_in, mistakes_in
from runwatch.run.feed import MOST_SKIPS_SHOWN, Feed
from runwatch.run.side_files import lead_first, shared_history, shared_metrics, track_with_bar
from runwatch.run.track import Summary, Track

__all__ = ["Feed", "Run"]

MAIN_TRACK = "log"
_FEWEST_POINTS_OF_A_BARE_SERIES = 3
_LABELS_SEARCHED = 32


class Run:
    """Sources on one track follow one another. Tracks run side by side, and one of them leads."""

    def __init__(self, key: str, options: Options) -> None:
        self._key = key
        self._options = options
        self._tracks = {MAIN_TRACK: Track(MAIN_TRACK, options)}
        self._feeds: list[Feed] = []

    @property
    def logged_name(self) -> str | None:
        for table in (track.table for track in self._tracks.values()):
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

    def snapshot(self, outside: Outside) -> RunSnapshot:
        lead, *others = tracks = lead_first(list(self._tracks.values()))
        snapshot, ending = self._as_read(tracks, outside), Ending()
        if lead.summary.sweep:
            snapshot = replace(snapshot, kind=Kind.SWEEP, sweep=lead.summary.sweep)
        else:
            snapshot = _with_training(snapshot, lead, others, outside)
            ending = run_ending([track.ending(lead.modified_at) for track in tracks])
        all_write_gaps = [feed.write_gaps for track in tracks for feed in track.feeds[-1:]]
        signs = Signs(snapshot, lead.summary.counts, lead.summary.history, ending, all_write_gaps)
        judgement = judge_state(signs, self._options, outside)
        events = snapshot.events + (ending.events if outside.loading is None else ())
        return replace(
            snapshot,
            state=judgement.state,
            reason=judgement.reason,
            state_is_inferred=judgement.is_inferred,
            stalls_at=judgement.stalls_at,
            hints=(*conflicts_in(self._options, snapshot), *judgement.hints),
            events=tuple(sorted(events, key=lambda event: event.step or 0)),
            eta=Eta() if _has_nothing_left(judgement, snapshot) else snapshot.eta,
        )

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
            config=max((track.table.stated.settings for track in tracks), key=len),
            mistakes=mistakes_in(self._options, [track.table for track in tracks]),
            loading=outside.loading,
        )


def _has_nothing_left(judgement: Judgement, snapshot: RunSnapshot) -> bool:
    has_stopped_early = not judgement.is_inferred and (snapshot.progress.fraction or 0) < 1
    return judgement.state in DEATHS or (judgement.state is State.FINISHED and has_stopped_early)


def _with_training(
    snapshot: RunSnapshot, lead: Track, others: list[Track], outside: Outside
) -> RunSnapshot:
    findings = lead.findings(shared_history(lead, others), outside)
    if not _is_training(lead.summary):
        return replace(snapshot, memory=findings.memory, records=0)
    progress, eta = lead.summary.progress, findings.eta
    if paced := track_with_bar(lead, others):
        share, source = paced.summary.progress.fraction, paced.summary.progress.total_source
        progress = replace(progress, fraction=share, total_source=source)
        # Its steps are not those of the charts.
        eta = replace(paced.findings(paced.summary.history, outside).eta, cutoff_step=None)
    metrics, roles = shared_metrics(lead, others)
    return replace(
        snapshot,
        kind=Kind.TRAINING,
        progress=progress,
        eta=eta,
        throughput=findings.throughput,
        memory=findings.memory,
        events=findings.events if metrics else (),  # a bar alone may count a download
        roles=roles,
        metrics=metrics,
        score=_score(roles.get(Role.SCORE), metrics),
    )


def _is_training(summary: Summary) -> bool:
    """Any text has a few stray numbers. A run has a result, or something that goes on."""
    counting = summary.layout.counting
    if counting.lead or any(meaning_of(key).quantity in RESULTS for key in summary.metrics):
        return True
    longest = max(map(len, summary.metrics.values()), default=0)
    if counting.step or counting.epoch:
        return longest > 0 or (summary.counts.position or 0) > 1
    return longest >= _FEWEST_POINTS_OF_A_BARE_SERIES


def _format_name(track: Track) -> str | None:
    if framework := track.summary.layout.framework:
        return framework.name
    if not track.feeds:
        return None
    return max(track.table.formats, key=track.table.formats.__getitem__, default="text")


def _score(role_key: RoleKey | None, metrics: Mapping[str, Series]) -> Score | None:
    series = metrics.get(role_key.key) if role_key else None
    if series is None or series.last is None or series.min is None or series.max is None:
        return None
    rises = meaning_of(series.name).quantity not in (Quantity.LOSS, Quantity.ERROR)
    return Score(series.name, series.last, series.max if rises else series.min, rises)
