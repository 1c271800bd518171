"""Tracks that run side by side: which of them leads, and what the others add to it."""

from collections.abc import Sequence
from dataclasses import replace

from runwatch.core.history import History
from runwatch.core.names.made_up_keys import BAR
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.words import evaluation_in, words_of
from runwatch.core.roles import Role, RoleKey
from runwatch.core.series import Series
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
    metrics, roles = dict(ours.metrics), dict(ours.layout.roles)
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


def track_with_bar(lead: Track, others: Sequence[Track]) -> Track | None:
    """Where stdout has the losses but no steps, the progress bar on stderr tells the end."""
    if lead.summary.layout.counting.step is not None:
        return None
    bars = (track for track in others if track.summary.layout.counting.step == BAR)
    return next((track for track in bars if track.summary.progress.end), None)


def _phase(track: Track) -> str | None:
    return evaluation_in(words_of(track.name))
