"""A run: its sources' bytes go in, and snapshots come out."""

from dataclasses import replace

from runwatch.core.roles import Casting, Role
from runwatch.core.series import Series
from runwatch.core.settings import Settings
from runwatch.core.snapshot import Eta, Kind, RunSnapshot, Score, State
from runwatch.core.surroundings import Surroundings
from runwatch.core.text import printable
from runwatch.core.vocabulary import EVALUATION_WORDS, RESULTS, Quantity, meaning_of, words_of
from runwatch.insight.analyst import Analyst
from runwatch.insight.endings import Ending, EndingWatch, run_ending
from runwatch.insight.progress import progress_of
from runwatch.insight.state import Signs, judge_state
from runwatch.run.checks import mistakes_in
from runwatch.run.feed import MOST_SKIPS_SHOWN, Feed
from runwatch.run.track import Reading, Track

__all__ = ["Feed", "Run"]

MAIN_TRACK = "log"
_DEAD = (State.FAILED, State.OOM, State.CANCELLED)


class Run:
    """Sources on one track follow one another. Tracks run side by side, and one of them leads."""

    def __init__(self, key: str, settings: Settings) -> None:
        self._key = key
        self._settings = settings
        self._tracks = {MAIN_TRACK: Track(MAIN_TRACK, settings)}
        self._feeds: list[Feed] = []
        self._analysts: dict[str, Analyst] = {}
        self._endings: dict[str, EndingWatch] = {}

    @property
    def logged_name(self) -> str | None:
        for track in self._tracks.values():
            labels = (each.text for each in track.table.labels[:32] if each.key == "run_name")
            if name := track.table.stated.name or next(labels, None):
                return name
        return None

    def open(self, source: str, track: str = MAIN_TRACK) -> Feed:
        if track not in self._tracks:
            self._tracks[track] = Track(track, self._settings)
        self._feeds.append(self._tracks[track].open(source))
        return self._feeds[-1]

    def snapshot(self, surroundings: Surroundings) -> RunSnapshot:
        readings = {track: track.read() for track in self._tracks.values()}
        lead = max(readings, key=lambda track: _merit(readings[track]))
        reading = readings[lead]
        snapshot = RunSnapshot(
            key=self._key,
            name=printable(self._key),
            format=_format_name(lead, reading),
            sources=tuple(feed.info for feed in self._feeds),
            last_write_at=surroundings.last_write_at,
            records=len(lead.table),
            skipped_lines=sum(feed.skipped_lines for feed in self._feeds),
            skips=tuple(skip for feed in self._feeds for skip in feed.skips)[:MOST_SKIPS_SHOWN],
            config=lead.table.stated.settings or self._tracks[MAIN_TRACK].table.stated.settings,
            mistakes=mistakes_in(self._settings, [track.table for track in readings]),
            loading=surroundings.loading,
        )
        if reading.sweep:
            snapshot = replace(snapshot, kind=Kind.SWEEP, sweep=reading.sweep)
            return self._with_state(snapshot, lead, readings, Ending(), surroundings)
        snapshot = self._with_training(snapshot, lead, readings, surroundings)
        ending = run_ending(
            [
                self._ending(track, readings[track], lead)
                for track in sorted(readings, key=lambda t: t is not lead)
            ]
        )
        return self._with_state(snapshot, lead, readings, ending, surroundings)

    def _with_training(
        self,
        snapshot: RunSnapshot,
        lead: Track,
        readings: dict[Track, Reading],
        surroundings: Surroundings,
    ) -> RunSnapshot:
        reading = readings[lead]
        history, (metrics, roles) = reading.history, _metrics_and_roles(lead, readings)
        for track in readings:  # the size of the GPU is often stated on stderr
            stated = track.table.stated
            if stated.capacity_bytes and not history.stated_capacity_bytes:
                history = replace(history, stated_capacity_bytes=stated.capacity_bytes)
            if stated.gpu_mentions and not history.gpu_mentions:
                history = replace(history, gpu_mentions=stated.gpu_mentions)
        is_training = _is_training(reading)
        progress = progress_of(reading.counts, history, self._settings)
        analyst = self._analysts.setdefault(lead.name, Analyst())
        findings = analyst.study(history, progress, self._settings, surroundings)
        if not is_training:
            return replace(snapshot, memory=findings.memory, records=0)
        return replace(
            snapshot,
            kind=Kind.TRAINING,
            progress=progress,
            eta=findings.eta,
            throughput=findings.throughput,
            memory=findings.memory,
            events=findings.events,
            roles=roles,
            metrics=metrics,
            score=_score(roles.get(Role.SCORE), metrics),
        )

    def _ending(self, track: Track, reading: Reading, lead: Track) -> Ending:
        watch = self._endings.setdefault(track.name, EndingWatch())
        written, latest = (
            max((f.modified_at or 0 for f in t.feeds), default=0) for t in (track, lead)
        )
        return watch.follow(
            reading.history,
            reading.last_progress_row,
            outlived_by_seconds=latest - written if written else 0.0,
        )

    def _with_state(
        self,
        snapshot: RunSnapshot,
        lead: Track,
        readings: dict[Track, Reading],
        ending: Ending,
        surroundings: Surroundings,
    ) -> RunSnapshot:
        reading = readings[lead]
        cadences = [feed.cadence for track in readings for feed in track.feeds[-1:]]
        signs = Signs(snapshot, reading.counts, reading.history, ending, cadences)
        verdict = judge_state(signs, self._settings, surroundings)
        events = snapshot.events + (ending.events if surroundings.loading is None else ())
        return replace(
            snapshot,
            state=verdict.state,
            reason=verdict.reason,
            state_is_inferred=verdict.is_inferred,
            stalls_at=verdict.stalls_at,
            hints=verdict.hints,
            events=tuple(
                sorted(events, key=lambda event: (event.step is not None, event.step or 0))
            ),
            eta=Eta() if verdict.state in _DEAD else snapshot.eta,
        )


def _merit(reading: Reading) -> tuple[bool, ...]:
    history = reading.history
    counts_steps = reading.layout.counting.step is not None
    return history.loss is not None, bool(reading.metrics), counts_steps, history.clock is not None


def _is_training(reading: Reading) -> bool:
    """Any text has a few stray numbers. A run has a result, or something that goes on."""
    counting = reading.layout.counting
    if counting.lead or any(meaning_of(key).quantity in RESULTS for key in reading.metrics):
        return True
    longest = max(map(len, reading.metrics.values()), default=0)
    if counting.step or counting.epoch:
        return longest > 0 or (reading.counts.position or 0) > 1
    return longest >= 3


def _format_name(lead: Track, reading: Reading) -> str | None:
    if reading.layout.framework:
        return reading.layout.framework.name
    common = lead.table.formats.most_common(1)
    return common[0][0] if common else "text" if lead.feeds else None


def _metrics_and_roles(
    lead: Track, readings: dict[Track, Reading]
) -> tuple[dict[str, Series], dict[Role, Casting]]:
    """The lead's, with what only another track has, such as a folder of validation events."""
    ours = readings[lead]
    metrics, roles = dict(ours.metrics), dict(ours.layout.roles)
    for track, reading in readings.items():
        if (
            track is lead
            or reading.counts.unit != ours.counts.unit
            or not reading.layout.counting.step
        ):
            continue
        phase = next((word for word in words_of(track.name) if word in EVALUATION_WORDS), None)
        for key, series in reading.metrics.items():
            name = f"{phase} {key}" if phase and not meaning_of(key).evaluation else key
            metrics.setdefault(name, replace(series, name=name))
            if key == reading.layout.key(Role.LOSS if phase else Role.EVAL_LOSS):
                roles.setdefault(Role.EVAL_LOSS, Casting(name, "by its name, in another file"))
    return metrics, roles


def _score(casting: Casting | None, metrics: dict[str, Series]) -> Score | None:
    series = metrics.get(casting.key) if casting else None
    if series is None or series.last is None or series.min is None or series.max is None:
        return None
    rises = meaning_of(series.name).quantity not in (Quantity.LOSS, Quantity.ERROR)
    return Score(series.name, series.last, series.max if rises else series.min, rises)
