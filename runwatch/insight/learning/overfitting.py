"""Overfitting: the validation loss has got worse for good, while the training loss fell."""

from runwatch.core.arrays import differences
from runwatch.core.formatting import count, value
from runwatch.core.history import History
from runwatch.core.names.patterns import meaning_of
from runwatch.core.snapshot import Event, EventKind, Progress
from runwatch.insight.common.incidents import lasting
from runwatch.insight.common.outline import fall_since, outline
from runwatch.insight.common.stats import median, scatter

FEWEST_WORSE = 3
RISE_SIGMAS = 2.5
LEAST_RISE = 0.15
# A classifier grows surer of its mistakes long before its accuracy suffers.
LEAST_RISE_WHILE_SCORE_GAINS = 1.0
LEAST_TRAINING_FALL = 0.1


def overfitting(history: History, progress: Progress) -> Event | None:
    held_out, loss = history.eval_loss, history.loss
    if not (held_out and loss) or history.is_reinforcement:
        return None
    points, levels, _ = outline(held_out)
    if (
        len(levels) <= FEWEST_WORSE
        or (lowest := int(levels.argmin())) >= len(levels) - FEWEST_WORSE
    ):
        return None
    after, best = levels[lowest + 1 :], float(levels[lowest])
    if best == 0:  # it stood in for the evaluations that were skipped
        return None
    worse = after[-max(FEWEST_WORSE, len(after) // 3) :]
    # The lowest of many noisy values lies below the curve's true floor.
    floor = max(best, median(levels[max(lowest - 1, 0) : lowest + 2])) if lowest else best
    rise, noise = median(worse) - floor, scatter(differences(levels[lowest:])) / 3**0.5
    step = held_out.x_at(int(points[lowest]))
    least = LEAST_RISE_WHILE_SCORE_GAINS if _score_gains(history, step) else LEAST_RISE
    is_worse = rise > max(RISE_SIGMAS * noise, least * abs(best)) and worse.min() > floor + rise / 2
    is_recovering = worse.max() < after.max() - rise / 2 and worse[-1] == worse.min()
    if not is_worse or is_recovering or fall_since(loss, step) < LEAST_TRAINING_FALL:
        return None
    point = held_out.index_of_value(held_out.min or best)
    message = (
        f"{held_out.name} has risen from its best, {value(held_out.values[point])} at"
        f" {history.step_unit} {count(held_out.x_at(point))}, to about {value(median(worse))},"
        " while the training loss fell"
    )
    if history.best_checkpoint:
        message += f"; the best checkpoint is {history.best_checkpoint}"
    return lasting(EventKind.OVERFITTING, held_out, point, message)


def _score_gains(history: History, step: float) -> bool:
    """Whether what the job is judged by was at its best well after that step."""
    score, best = history.score, history.best
    if score is None or best is None or score is history.eval_loss:
        return False
    reached = score.x_at(score.index_of_value(best.best))
    is_held_out = meaning_of(score.name).evaluation is not None
    return is_held_out and reached - step > (score.x_at(-1) - step) / 3
