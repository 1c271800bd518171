"""A gradient norm or a KL divergence that has left its level by orders of magnitude."""

from runwatch.core.arrays import raised
from runwatch.core.formatting import value
from runwatch.core.history import History
from runwatch.core.series import Series
from runwatch.core.snapshot import Event, EventKind, Progress
from runwatch.insight.common.incidents import lasting
from runwatch.insight.common.outline import latest, outline
from runwatch.insight.common.stats import median, quantile

FEWEST_POINTS = 16
GRADIENT_FACTOR = 20.0
KL_FACTOR = 50.0
# A KL divergence begins at 0, so any factor is reached. Below this it does no harm.
LEAST_KL = 1.0
# A level that it has come down from before is no blow-up, unless it is passed by this factor.
BEYOND_SWINGS = 3.0


def gradient_explosion(history: History, progress: Progress) -> Event | None:
    return _blowup(EventKind.GRADIENT_EXPLOSION, history.grad_norm, GRADIENT_FACTOR, 0.0)


def kl_blowup(history: History, progress: Progress) -> Event | None:
    kl = history.kl if history.is_reinforcement else None
    return _blowup(EventKind.KL_BLOWUP, kl, KL_FACTOR, LEAST_KL)


def _blowup(kind: EventKind, series: Series | None, factor: float, least: float) -> Event | None:
    if not series or series.points < FEWEST_POINTS or not (now := latest(series)) > least:
        return None
    points, levels, _ = outline(series)
    usual = max(median(levels[: len(levels) // 4]), quantile(levels, 0.25))
    if not now > factor * usual > 0:
        return None
    last_calm = int(raised(levels <= BEYOND_SWINGS * usual)[-1])
    if now < BEYOND_SWINGS * levels[1 : last_calm + 1].max(initial=0):
        return None
    point = int(points[min(last_calm + 1, len(points) - 1)])
    message = f"{series.name} has grown from about {value(usual)} to {value(now)}"
    return lasting(kind, series, point, message)
