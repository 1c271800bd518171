"""One stage as a row of a table."""

from typing import NamedTuple

from runwatch.core import formatting
from runwatch.core.roles import Role
from runwatch.core.snapshot import Stage
from runwatch.wording import figures, result
from runwatch.wording.clauses import Clause
from runwatch.wording.verdict import STATES


class StageRow(NamedTuple):
    """What is unknown is empty."""

    state: Clause
    length: str
    took: str
    loss: str
    score_key: str
    best: str
    best_place: str


def row(stage: Stage) -> StageRow:
    mark, name, tone = STATES[stage.state]
    state = result.early_stop(stage) or figures.about(stage.state_is_inferred) + name.lower()
    progress, score, loss = stage.progress, stage.score, stage.series_for(Role.LOSS)
    done = figures.position(progress)
    return StageRow(
        Clause(f"{mark} {state}", tone),
        f"{progress.unit_name} {done}" if done else "",
        formatting.duration(progress.elapsed_seconds) if progress.elapsed_seconds else "",
        figures.tabular(float(loss.values[-1])) if loss else "",
        score.key if score else "",
        figures.tabular(score.best) if score else "",
        result.best_place(score, progress.unit_name) if score else "",
    )
