"""The series and the settings that only another track has."""

from collections.abc import Sequence
from dataclasses import replace

from runwatch.core.axes import Axis
from runwatch.core.history import History
from runwatch.core.names.patterns import meaning_of
from runwatch.core.roles import Role, RoleKey
from runwatch.core.series import Series
from runwatch.run.side_files.kinship import phase_of
from runwatch.run.stage import Summary
from runwatch.run.track import Track

_BY_NAME = "by its name, in another file"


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
        theirs, phase = track.summary, phase_of(track)
        if theirs.counts.unit != ours.counts.unit or not theirs.layout.counting.step:
            continue
        for key, series in theirs.metrics.items():
            name = f"{phase} {key}" if phase and not meaning_of(key).evaluation else key
            if name not in metrics:
                metrics[name] = replace(_on_our_steps(series, ours, theirs), name=name)
            if key == theirs.layout.key(Role.LOSS if phase else Role.EVAL_LOSS):
                roles.setdefault(Role.EVAL_LOSS, RoleKey(name, _BY_NAME))
            is_held_out = key == theirs.layout.key(Role.SCORE) and meaning_of(name).evaluation
            if is_held_out and _gives_way(roles.get(Role.SCORE), ours):
                roles[Role.SCORE] = RoleKey(name, _BY_NAME)
    return metrics, roles


def _gives_way(score: RoleKey | None, ours: Summary) -> bool:
    """A score on the training data does, unless the user or the job chose it."""
    if score is None or ours.history.is_reinforcement:
        return score is None
    is_default = not score.is_given and score == ours.layout.roles.get(Role.SCORE)
    return is_default and not meaning_of(score.key).evaluation


def _on_our_steps(series: Series, ours: Summary, theirs: Summary) -> Series:
    """An event file calls its counter the step, also where it counts our epochs."""
    counts, reached = ours.counts, theirs.counts.position or 0
    length = counts.steps_per_epoch or 0
    counts_epochs = (
        theirs.counts.epoch is None
        and theirs.counts.stride == 1
        and reached <= (counts.epoch or 0) + 1
        and length > 1
    )
    if not counts_epochs:
        return series
    steps = (series.axes.columns[Axis.STEP] + theirs.counts.counts_from_zero) * length
    columns = {**series.axes.columns, Axis.STEP: steps}
    return replace(series, axes=replace(series.axes, columns=columns))
