"""Not learning: nothing has improved since the very start of the run."""

import numpy as np

from runwatch.core.formatting import count, value
from runwatch.core.history import History
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import Variant
from runwatch.core.notes import NoteKind
from runwatch.core.series import Series
from runwatch.core.snapshot import Event, EventKind, Progress
from runwatch.insight.common.incidents import lasting
from runwatch.insight.common.outline import fall_since, outline
from runwatch.insight.common.stats import median

FEWEST_POINTS = 24
FEWEST_EQUAL_SCORES = 8
# Of the planned length. With none, so many points or epochs must have passed.
LEAST_SHARE, LEAST_POINTS, LEAST_EPOCHS = 0.25, 400, 5
# A log that begins later than this share of the way may be that of a run which has converged.
LATEST_START = 0.1
FLAT_SIGMAS, FLAT_SHARE = 3.0, 0.01
# A fall by this share must stand out from the noise, or nothing is known.
VISIBLE_FALL = 0.1
LEAST_SKIPPED_STEPS, SKIPPED_SHARE = 50, 0.9


def not_learning(history: History, progress: Progress) -> Event | None:
    if history.is_reinforcement:
        return None
    return _skips_all(history, progress) or _same_score(history) or _flat_loss(history, progress)


def _skips_all(history: History, progress: Progress) -> Event | None:
    skipped = history.skipped_steps
    if not skipped or not skipped.last or skipped.last < LEAST_SKIPPED_STEPS:
        return None
    if not SKIPPED_SHARE <= skipped.last / max(skipped.x_at(-1), 1) <= 1:
        return None
    message = f"the optimizer has skipped {count(skipped.last)} of {count(skipped.x_at(-1))} steps"
    return lasting(EventKind.NOT_LEARNING, skipped, 0, message)


def _same_score(history: History) -> Event | None:
    score = history.score
    if not score or score.points < FEWEST_EQUAL_SCORES or score.min != score.max:
        return None
    is_perfect = score.max in (1, 100)
    is_frozen = history.eval_loss is None or history.eval_loss.min == history.eval_loss.max
    # A score of 0, or one beside an equally constant loss, may be a placeholder.
    if is_perfect or (is_frozen and not score.max) or not meaning_of(score.name).evaluation:
        return None
    message = f"{score.name} has been {value(score.values[0])} in all {score.points:,} evaluations"
    return lasting(EventKind.NOT_LEARNING, score, 0, message)


def _flat_loss(history: History, progress: Progress) -> Event | None:
    loss = history.loss
    # One of several losses, as in a GAN, need not fall.
    if not loss or loss.points < FEWEST_POINTS or meaning_of(loss.name).variant is Variant.PART:
        return None
    if not _has_had_its_chance(loss, history, progress):
        return None
    _, levels, noise = outline(loss, 4)
    if len(levels) < 4 or not 0 < noise * FLAT_SIGMAS < VISIBLE_FALL * levels[0]:
        return None
    # A quick early fall is over before the first level.
    has_fallen_early = loss.values[:3].max() > (1 + VISIBLE_FALL) * levels[0]
    gain = min(levels[0], median(loss.values[:5])) - levels[-1]
    has_gained = gain > max(FLAT_SIGMAS * noise, FLAT_SHARE * levels[0])
    if has_fallen_early or has_gained or np.ptp(levels) > VISIBLE_FALL / 2 * levels[0]:
        return None
    if _is_better_on_held_out(history):
        return None
    reached = f"{history.step_unit} {count(loss.x_at(-1))}"
    message = f"the loss has stayed near {value(levels[-1])} from the start to {reached}"
    return lasting(EventKind.NOT_LEARNING, loss, 0, message)


def _has_had_its_chance(loss: Series, history: History, progress: Progress) -> bool:
    lr, said = history.lr, history.notes[:FEWEST_POINTS]
    is_warming_up = lr is not None and lr.values[len(lr) * 3 // 4] < lr.values[-1] == lr.max
    is_resumed = any(note.kind is NoteKind.RESUME for note in said) or (
        loss.x_at(0) > LATEST_START * loss.x_at(-1)
    )
    if is_warming_up or is_resumed:
        return False
    if progress.fraction is not None:
        return progress.fraction >= LEAST_SHARE
    return loss.points >= LEAST_POINTS or (progress.epoch or 0) >= LEAST_EPOCHS


def _is_better_on_held_out(history: History) -> bool:
    if history.eval_loss and fall_since(history.eval_loss, 0) > 2 * FLAT_SHARE:
        return True
    score, best = history.score, history.best
    if not (score and best) or score is history.eval_loss:
        return False
    _, levels, noise = outline(score, 4)
    gain = (levels[-1] - levels[0]) * (1 if best.higher_is_better else -1)
    return bool(gain > FLAT_SIGMAS * noise)
