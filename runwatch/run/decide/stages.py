"""Whether a turn in the log, at which a counter falls or a marker changes, begins a new stage."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from runwatch.core.decisions import Fall
from runwatch.core.names.words import PHASE_WORDS, SURE_MARKER_WORDS
from runwatch.core.notes import ENDS, NoteKind
from runwatch.run.decide.markers import Marker

_OPENING = (NoteKind.LAUNCH, NoteKind.RESUME)
# Another launch may log less often, so that its first record lies a little further on.
_EARLY = 0.02
_HARDLY_BEGUN = 0.2


@dataclass(frozen=True)
class Turn:
    """The counter is the one that fell, be that the step or the epoch."""

    first: float  # the counter at the stage's first record
    before: float
    now: float
    stride: float  # its usual rise, and more for a bar, which skips its first counts
    has_other_total: bool
    total: float
    loss_goes_on: bool
    said: Set[NoteKind]  # between the two records
    changed: Sequence[Marker]  # since the stage began
    renewed: Sequence[Marker]  # those of them that had another number then

    @property
    def is_at_zero(self) -> bool:
        """Whether this could be the first record of any training."""
        is_early = self.now <= _EARLY * self.before and not self.loss_goes_on
        is_new_plan = self.has_other_total and self.now <= _HARDLY_BEGUN * self.total
        return self.now <= self.stride + (self.stride > 2) or is_early or is_new_plan


def judge_fall(turn: Turn) -> tuple[Fall, str]:
    """The first rule that fits decides."""
    is_back = turn.is_at_zero or turn.now <= turn.first
    sure = [marker for marker in turn.renewed if marker.word in SURE_MARKER_WORDS]
    if marker := next(iter(turn.changed if is_back else sure), None):
        return Fall.STAGE, f"{marker.word} {marker.number} begins"
    if not turn.said.isdisjoint(ENDS) and turn.said.isdisjoint(_OPENING):
        return Fall.STAGE, "the training before it had ended"
    if not is_back:
        return Fall.RESUME, "the counter lands beyond its first value"
    if not turn.is_at_zero and not turn.said.isdisjoint(_OPENING):
        return Fall.RESUME, "it loads a checkpoint, as it did before"
    if NoteKind.RESUME in turn.said and turn.loss_goes_on:
        return Fall.RESUME, "a line says so, and the loss goes on"
    return Fall.STAGE, "the counter is back at its first value"


def opening_marker(turn: Turn, has_counter: bool, records: int) -> Marker | None:
    """One that begins a stage though no counter fell, after so many records."""
    for marker in turn.renewed:
        is_named = marker.word in (*SURE_MARKER_WORDS, *PHASE_WORDS)
        is_complete = has_counter and (
            turn.now == turn.before == turn.first or turn.before == turn.total
        )
        if is_complete or (records > 1 and (is_named or not has_counter)):
            return marker
    return None
