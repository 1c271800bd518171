"""A score that fell far and stayed there, and a policy that has stopped exploring."""

import numpy as np

from runwatch.core.arrays import raised
from runwatch.core.formatting import value
from runwatch.core.history import History
from runwatch.core.snapshot import Event, EventKind, Progress
from runwatch.insight.common.incidents import lasting
from runwatch.insight.common.outline import outline
from runwatch.insight.common.stats import held

FEWEST_LEVELS, FEWEST_LOW_LEVELS = 8, 3
FALL_SIGMAS = 6.0
# Of what it had gained, and of its peak.
LEAST_GAINS_LOST, LEAST_FALL = 0.7, 0.4
BEYOND_SWINGS = 2.0
ENTROPY_LEFT = 0.05
# Late in a run, a policy may well be sure of itself.
LATEST_SHARE = 0.8


def score_collapse(history: History, progress: Progress) -> Event | None:
    score, best = history.score, history.best
    if not (score and best and best.higher_is_better) or score.points < FEWEST_LEVELS:
        return None
    points, levels, noise = outline(score)
    if len(levels) < FEWEST_LEVELS:
        return None
    # A peak that it held for two levels, so that one lucky episode is none.
    heights = held(levels, 2)
    top, low = int(heights.argmax()), float(levels[-FEWEST_LOW_LEVELS:].max())
    peak, gains = float(heights[top]), float(heights[top] - levels[0])
    swing = float((np.maximum.accumulate(levels) - levels)[: top + 1].max())
    least = max(
        FALL_SIGMAS * noise, LEAST_GAINS_LOST * gains, LEAST_FALL * abs(peak), BEYOND_SWINGS * swing
    )
    if not peak - low > least or not gains > 0:
        return None
    point = int(points[raised(levels > (peak + low) / 2)[-1] + 1])
    message = f"{score.name} has fallen from {value(peak)} to {value(levels[-1])}, and stayed there"
    return lasting(EventKind.SCORE_COLLAPSE, score, point, message)


def entropy_collapse(history: History, progress: Progress) -> Event | None:
    entropy, reward = history.entropy, history.score
    if not (entropy and reward and history.is_reinforcement) or entropy.points < 2 * FEWEST_LEVELS:
        return None
    points, levels, _ = outline(entropy)
    is_low = (levels >= 0) & (levels < ENTROPY_LEFT * levels[: len(levels) // 4].max(initial=0))
    if len(levels) < FEWEST_LEVELS or not is_low[-FEWEST_LOW_LEVELS:].all():
        return None
    point = int(points[raised(~is_low)[-1] + 1])
    step = entropy.x_at(point)
    _, rewards, noise = outline(reward, 4, min(reward.index_of(step), len(reward) - 1))
    still_gains = len(rewards) < 2 or rewards[-1] - rewards[0] > FALL_SIGMAS / 2 * noise
    if still_gains or (progress.end and step > LATEST_SHARE * progress.end):
        return None
    message = (
        f"{entropy.name} has fallen from {value(levels.max())} to {value(levels[-1])},"
        f" and {reward.name} stays near {value(rewards[-1])}"
    )
    return lasting(EventKind.ENTROPY_COLLAPSE, entropy, point, message)
