"""Which track leads, and which of the others hold the same job.

Names tied them together, but a file may be left over from an earlier job in the same folder.
"""

import posixpath
from collections.abc import Sequence

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.core.names.words import TEST_WORDS, evaluation_in, words_of
from runwatch.core.roles import Role
from runwatch.run.decide.counter import Mode
from runwatch.run.store.column import resolution_of
from runwatch.run.track import Track

_VALUES_COMPARED = 16
_VALUES_SEARCHED = 4096
# As in four significant digits.
_ROUNDING_SHARE = 1e-3
# The files of one job are flushed at different times.
_LAG_SECONDS = 60


def lead_first(tracks: Sequence[Track]) -> list[Track]:
    def merit(track: Track) -> tuple[bool, ...]:
        summary, history = track.summary, track.summary.history
        has_steps = summary.layout.counting.step is not None
        is_training = history.loss is not None and phase_of(track) is None
        # A bar that is printed once, at the end, has a loss but no curve.
        has_curve = is_training and len(track.table.columns[summary.roles[Role.LOSS].key]) > 1
        has_clock = history.clock is not None
        is_whole = not (track.is_store and _falls_short(track, tracks))
        is_test = phase_of(track) in TEST_WORDS
        return (
            is_training,
            bool(summary.metrics),
            not is_test,
            has_steps,
            has_curve,
            is_whole,
            has_clock,
        )

    return sorted(tracks, key=merit, reverse=True) if len(tracks) > 1 else list(tracks)


def _falls_short(store: Track, tracks: Sequence[Track]) -> bool:
    """It lags by a block, is of an earlier job, or holds one training of several."""
    lags = store.feeds[-1].write_gaps.block_seconds > 0
    return lags or any(is_outlived(store, t) or len(t.stages) > len(store.stages) for t in tracks)


def phase_of(track: Track) -> str | None:
    """A folder such as `validation/` says what its keys do not. A file's name says nothing."""
    place = posixpath.basename(track.name.removesuffix("/events"))
    return None if posixpath.splitext(place)[1] else evaluation_in(words_of(place))


def kin_of(lead: Track, others: Sequence[Track]) -> list[Track]:
    return [track for track in others if not (_differs(lead, track) or _is_left_over(lead, track))]


def stranger_hints(lead: Track, others: Sequence[Track]) -> list[str]:
    return [
        f"{track.feeds[-1].source} has other validation losses than {lead.feeds[-1].source}"
        " and is left out; name it to see it as a run of its own"
        for track in others
        if _differs(lead, track)
    ]


def is_outlived(track: Track, lead: Track) -> bool:
    ours, theirs = lead.modified_at, track.modified_at
    return ours is not None and theirs is not None and ours - theirs > _LAG_SECONDS


def counts_same_steps(lead: Track, track: Track) -> bool:
    """Steps within epochs count batches, of which several may make one update."""
    ours, theirs = lead.summary.layout.counting, track.summary.layout.counting
    return ours.mode is theirs.mode is Mode.STEPS and ours.unit is theirs.unit


def _is_left_over(lead: Track, track: Track) -> bool:
    """It got further than the lead has, and did so long ago."""
    ours, theirs = lead.summary.counts, track.summary.counts
    is_ahead = (theirs.position or 0) > (ours.position or 0) + 2 * ours.stride
    has_results = bool(track.summary.roles.keys() & {Role.LOSS, Role.EVAL_LOSS})
    return has_results and is_ahead and counts_same_steps(lead, track) and is_outlived(track, lead)


def _differs(lead: Track, track: Track) -> bool:
    """A training loss may be smoothed in one file only, but a validation loss is the same in all.

    Files of one format are not compared: they may be ranks, each with its own share of the data.
    """
    keys = [each.summary.layout.key(Role.EVAL_LOSS) or "" for each in (lead, track)]
    if not all(keys) or words_of(keys[0]) != words_of(keys[1]) or _format(lead) == _format(track):
        return False
    columns = lead.table.columns[keys[0]], track.table.columns[keys[1]]
    fewer, more = (column.values for column in sorted(columns, key=len))
    fewer, more = _finite(fewer[-_VALUES_COMPARED:]), _finite(more[-_VALUES_SEARCHED:])
    if len(fewer) < 2 or len(more) in (0, _VALUES_SEARCHED):
        return False
    rounding = max(resolution_of(fewer), resolution_of(more))
    is_found = np.isclose(fewer[:, None], more, rtol=_ROUNDING_SHARE, atol=rounding).any(axis=1)
    return 2 * int(is_found.sum()) < len(fewer)


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def _format(track: Track) -> str | None:
    formats = track.table.formats
    return max(formats, key=formats.__getitem__, default=None)
