"""What a tracker's word on the end of a run adds to the state that its logs show."""

from runwatch.core.cause import Cause, CauseKind
from runwatch.core.history import History
from runwatch.core.notes import Note, NoteKind
from runwatch.core.outside import Outside
from runwatch.core.snapshot import DEATHS, State
from runwatch.core.transcript import Outcome, outcome_in
from runwatch.insight.state.process import with_no_more
from runwatch.insight.state.state import Judgement, Signs


def stored_end(history: History) -> Note | None:
    """Unless the run has gone on since."""
    last = history.notes[-1] if history.notes else None
    is_end = last and last.kind is NoteKind.STORE_END and last.row > history.last_progress_row
    return last if is_end else None


def by_tracker(judgement: Judgement, signs: Signs, outside: Outside, end: Note | None) -> Judgement:
    """The log may know better why it died, and MLflow may call a run finished that has crashed."""
    if end is None or outside.known_state or outside.loading is not None:
        return judgement
    for known in (judgement, with_no_more(signs, outside)):
        if known.state in DEATHS:
            return known
    match outcome_in(end.text):
        case Outcome.FAILED:
            state, kind = State.FAILED, CauseKind.CODE
        case Outcome.STOPPED:
            state, kind = State.CANCELLED, CauseKind.INTERRUPTED
        case _:
            return judgement if signs.stages_left else Judgement(State.FINISHED, end.text)
    return Judgement(state, end.text, cause=Cause(kind, end.text, end.place))
