"""What the job judges by, where it saved the best and how it tested, from whichever track says."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import RESULTS
from runwatch.core.names.words import words_of
from runwatch.core.notes import NoteKind, path_in
from runwatch.core.result import Result, Score
from runwatch.core.roles import Role, RoleKey
from runwatch.core.series import Series
from runwatch.run.decide.roles import score_by_loss
from runwatch.run.decide.score import claim_of, is_named_by, rises
from runwatch.run.series.result import score_of
from runwatch.run.stage import Summary
from runwatch.run.track import Track


def shared_result(
    lead: Track, kin: Sequence[Track], roles: dict[Role, RoleKey], metrics: Mapping[str, Series]
) -> tuple[Score | None, Result]:
    """Puts the score's role into `roles`."""
    ours, authority = lead.summary, _authority(lead.summary)
    for track in kin:
        for rank, role in _scores_named_in(track, metrics):
            if rank > authority:
                authority, roles[Role.SCORE] = rank, role
    if Role.SCORE not in roles and Role.EVAL_LOSS in roles:
        roles[Role.SCORE] = score_by_loss(roles[Role.EVAL_LOSS])
    score, result = ours.score, ours.result
    if roles.get(Role.SCORE) != ours.roles.get(Role.SCORE):
        score, result = lead.stages[-1].result_by(roles[Role.SCORE], metrics)
    if score and score.key not in ours.metrics and ours.counts.unit.is_a_step:
        series = metrics[score.key]
        score = replace(score, best_step=series.x_at(int(np.argmax(series.values == score.best))))
    for track in kin:
        theirs = track.summary.result
        result = Result(
            result.checkpoint or (_checkpoint_in(track, score) if score else None),
            theirs.patience_left if result.patience_left is None else result.patience_left,
            final=result.final or theirs.final,
        )
    return score, result


def _authority(summary: Summary) -> int:
    """The user's word, then a value that the log calls best, then a setting, then a mere name."""
    role = summary.roles.get(Role.SCORE)
    if role is None:
        return 0
    if role.is_given:
        return 3
    if role == summary.layout.roles.get(Role.SCORE):
        return 0
    return 1 if role.higher_is_better is None else 2


def _scores_named_in(track: Track, metrics: Mapping[str, Series]) -> list[tuple[int, RoleKey]]:
    """Each with its authority, and by its key among `metrics`."""
    theirs = track.summary
    if (role := theirs.roles.get(Role.SCORE)) and (authority := _authority(theirs)):
        keys = (key for key in metrics if words_of(key) == words_of(role.key))
        return [(authority, replace(role, key=key)) for key in keys]
    # On stderr, the line that praises a value stands far from the record that holds it.
    claims = [claim_of(note) for note in track.stages[-1].table.notes_of(NoteKind.BEST)[-1:]]
    reason = "a line in another file calls its value the best"
    held_out = [
        RoleKey(key, reason, higher_is_better=rises(key))
        for key in (metrics if claims else ())
        if meaning_of(key).quantity in RESULTS and meaning_of(key).evaluation
    ]
    return [
        (2, role)
        for role in held_out
        if (score := score_of(role, metrics)) and is_named_by(claims[0], score.best)
    ]


def _checkpoint_in(track: Track, score: Score) -> str | None:
    theirs = track.summary
    if theirs.score and words_of(theirs.score.key) == words_of(score.key):
        return theirs.result.checkpoint
    notes = track.stages[-1].table.notes_of(NoteKind.BEST)[-1:]
    praises = (note for note in notes if is_named_by(claim_of(note), score.best))
    return next((path_in(note.text) for note in praises), None)
