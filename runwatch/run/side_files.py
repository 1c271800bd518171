"""Tracks that run side by side: which of them leads, and what the others add to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from runwatch.core.history import History
from runwatch.core.names.made_up_keys import BAR
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.words import evaluation_in, words_of
from runwatch.core.result import Result, Score
from runwatch.core.roles import Role, RoleKey
from runwatch.core.series import Series
from runwatch.run.series.result import score_of
from runwatch.run.track import Track


def lead_first(tracks: Sequence[Track]) -> list[Track]:
    def merit(track: Track) -> tuple[bool, ...]:
        summary, history = track.summary, track.summary.history
        has_steps = summary.layout.counting.step is not None
        is_training = history.loss is not None and _phase(track) is None
        return is_training, bool(summary.metrics), has_steps, history.clock is not None

    return sorted(tracks, key=merit, reverse=True)


def shared_history(lead: Track, others: Sequence[Track]) -> History:
    """The size of the GPU is often stated on stderr."""
    history = lead.summary.history
    for stated in (track.table.stated for track in others):
        if stated.capacity_bytes and not history.stated_capacity_bytes:
            history = replace(history, stated_capacity_bytes=stated.capacity_bytes)
        if stated.gpu_mentions and not history.gpu_mentions:
            history = replace(history, gpu_mentions=stated.gpu_mentions)
    return history


def shared_metrics(
    lead: Track, others: Sequence[Track]
) -> tuple[dict[str, Series], dict[Role, RoleKey]]:
    """With what only another track has, such as a folder of validation events."""
    ours = lead.summary
    metrics, roles = dict(ours.metrics), dict(ours.roles)
    for track in others:
        theirs, phase = track.summary, _phase(track)
        if theirs.counts.unit != ours.counts.unit or not theirs.layout.counting.step:
            continue
        for key, series in theirs.metrics.items():
            name = f"{phase} {key}" if phase and not meaning_of(key).evaluation else key
            metrics.setdefault(name, replace(series, name=name))
            if key == theirs.layout.key(Role.LOSS if phase else Role.EVAL_LOSS):
                roles.setdefault(Role.EVAL_LOSS, RoleKey(name, "by its name, in another file"))
    return metrics, roles


def shared_result(
    lead: Track, others: Sequence[Track], roles: dict[Role, RoleKey], metrics: Mapping[str, Series]
) -> tuple[Score | None, Result]:
    """The text often says what the job judges by, and where it saved it, while a table leads."""
    score, result = lead.summary.score, lead.summary.result
    for theirs in (track.summary for track in others):
        role = theirs.roles.get(Role.SCORE)
        ours = roles.get(Role.SCORE)
        if (
            role
            and theirs.score
            and role.higher_is_better is not None
            and not (ours and (ours.is_given or ours.higher_is_better is not None))
        ):
            key = next((name for name in metrics if words_of(name) == words_of(role.key)), None)
            if key and not (score and score.key == key):
                roles[Role.SCORE] = replace(role, key=key)
                score, result = lead.stages[-1].result_by(roles[Role.SCORE], metrics)
        is_same = score and theirs.score and words_of(score.key) == words_of(theirs.score.key)
        result = Result(
            result.checkpoint or (theirs.result.checkpoint if is_same else None),
            theirs.result.patience_left if result.patience_left is None else result.patience_left,
            final=result.final or theirs.result.final,
        )
    if score is None and Role.EVAL_LOSS in roles:
        roles[Role.SCORE] = replace(
            roles[Role.EVAL_LOSS], reason="the log has no reward or accuracy"
        )
        score = score_of(roles[Role.SCORE], metrics)
    return score, result


def track_with_bar(lead: Track, others: Sequence[Track]) -> Track | None:
    """Where stdout has the losses but no steps, the progress bar on stderr tells the end."""
    if lead.summary.layout.counting.step is not None:
        return None
    bars = (track for track in others if track.summary.layout.counting.step == BAR)
    return next((track for track in bars if track.summary.progress.end), None)


def _phase(track: Track) -> str | None:
    return evaluation_in(words_of(track.name))
