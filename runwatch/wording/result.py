"""What a training has achieved, and what its stages have together."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from runwatch.core import formatting
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.words import TEST_WORDS
from runwatch.core.result import Score
from runwatch.core.snapshot import RunSnapshot, Stage, State
from runwatch.insight.compare.stages import score_spread
from runwatch.wording import figures, job
from runwatch.wording.clauses import Clause, Tone

_MOST_TEST_RESULTS = 8
_ROUNDING_ERROR = 1e-12


def rows(run: RunSnapshot) -> list[tuple[str, list[Clause]]]:
    """Titled lines, of which a run with no result has none."""
    stages = figures.plural_of(job.stage_word(run)).capitalize()
    is_tested = any(meaning_of(key).evaluation in TEST_WORDS for key in run.result.final)
    final = "Test" if is_tested else "Final"
    titled = (("Score", list(_score(run))), (stages, spread(run)), (final, list(_tests(run))))
    return [(title, clauses) for title, clauses in titled if clauses]


def spread(run: RunSnapshot) -> list[Clause]:
    found = score_spread(run.stages)
    if found is None:
        return []
    leader = run.stages[found.leader]
    assert leader.score is not None
    count, best = len(found.members), formatting.value(leader.score.best)
    everyone = "both" if count == 2 else f"all {count:,}"
    is_all = count == len(run.stages) and run.state is State.FINISHED
    among = everyone if is_all else f"{count:,} finished"
    if found.deviation <= _ROUNDING_ERROR * abs(found.mean):
        return [Clause(f"best {found.key} {best} in {among}", brief=f"{best} in {count:,}")]
    mean = f"{formatting.value(found.mean)} ± {figures.rough(found.deviation)}"
    return [
        Clause(f"mean best {found.key} {mean} over {among}", brief=f"mean {mean} over {count:,}"),
        Clause(f"{leader.name} leads with {best}", Tone.QUIET, f"{leader.name} leads"),
    ]


def best_place(score: Score, unit: str) -> str:
    """Where the best value was logged; empty if that is not known."""
    if score.best_step is not None:
        return figures.at_step(score.best_step, unit)
    return "" if score.best_epoch is None else figures.at_step(score.best_epoch, "epoch")


def early_stop(training: RunSnapshot | Stage) -> str | None:
    if not training.result.stopped_early:
        return None
    return f"{figures.about(training.state_is_inferred)}stopped early"


def _score(run: RunSnapshot) -> Iterator[Clause]:
    score, result, latest = run.score, run.result, figures.latest_score(run)
    if score is None or latest is None:
        return
    yield Clause(f"{score.key} {figures.value(latest)}", brief=score.key)
    best, where = f"best {formatting.value(score.best)}", best_place(score, run.progress.unit_name)
    brief = text = f"{best} at {where}" if where else best
    if score.best_step is not None and score.best_epoch is not None:
        text += f", {figures.at_step(round(score.best_epoch, 2), 'epoch')}"
    yield Clause(text, Tone.GOOD, brief, weight=3)
    if result.checkpoint:
        yield Clause(result.checkpoint, brief=PurePosixPath(result.checkpoint).name, weight=1)
    left = result.patience_left
    if left is not None and run.state is not State.FINISHED and not run.is_between_stages:
        yield Clause(f"patience {left:,} left", weight=2)


def _tests(run: RunSnapshot) -> Iterator[Clause]:
    results = list(run.result.final.items())
    for name, value in results[:_MOST_TEST_RESULTS]:
        yield Clause(f"{name} {formatting.value(value)}")
    if len(results) > _MOST_TEST_RESULTS:  # not "n more", as a narrow line leaves out others too
        yield Clause(f"all {len(results):,} in --json", Tone.QUIET, weight=1)
