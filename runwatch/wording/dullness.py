"""Which metrics a chart would say nothing new about: counters, clocks and flat lines."""

import re

import numpy as np

from runwatch.core.names.made_up_keys import share_key
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import COUNTERS, RATES, RESULTS, TIMES, Q
from runwatch.core.names.words import words_of
from runwatch.core.series import Series

_TOTALS = frozenset({Q.TOTAL_STEPS, Q.TOTAL_EPOCHS, Q.OF, Q.CAPACITY})
_TALLIES = COUNTERS | _TOTALS | {Q.TOKENS, Q.SAMPLES, Q.PERCENT, Q.RANK}
# These count the evaluations since the best one.
_COUNTING_WORDS = re.compile(r"\b(?:counter|patience|bad epochs?)\b")
_MEMORIES = frozenset({Q.MEMORY, Q.FREE_MEMORY})
# A straight line is news in these: a schedule, a leak, or a model that is still learning.
_MAY_BE_STRAIGHT = RESULTS | _MEMORIES | {Q.LR, Q.SETTING}
_FEWEST_POINTS_OF_A_COUNTER, _POINTS_TRIED = 4, 17
# How far from a straight line a clock strays, as a share of its rise.
_MOST_BEND = 0.04
# A gauge of the machine settles within the first part of a run, and then only wavers.
_WARM_UP_SHARE, _MOST_WAVER = 0.1, 0.05


def is_dull(series: Series, has_pace: bool) -> bool:
    """Of a logged metric. Where the run `has_pace`, a logged rate would be a second one."""
    quantity = meaning_of(series.name).quantity
    if quantity in _TALLIES or _COUNTING_WORDS.search(" ".join(words_of(series.name))):
        return True
    if quantity in TIMES or (has_pace and quantity in RATES):
        return True
    # A share of memory is memory too.
    if meaning_of(series.name.removesuffix(share_key(""))).quantity in _MEMORIES:
        return is_level(series)
    return series.min == series.max or (quantity not in _MAY_BE_STRAIGHT and _counts(series))


def is_level(series: Series) -> bool:
    """Whether a gauge of the machine has stayed where it settled."""
    found = series.buckets(np.array([int(len(series) * _WARM_UP_SHARE), len(series)]))
    low, high = float(found.low[0]), float(found.high[0])
    return not high - low > _MOST_WAVER * abs(high)


def _counts(series: Series) -> bool:
    """Whether it keeps step with the steps, up or down, as a counter or a clock of any name."""
    if len(series) < _FEWEST_POINTS_OF_A_COUNTER:
        return False
    tried = np.linspace(0, len(series) - 1, min(len(series), _POINTS_TRIED)).astype(np.intp)
    steps, values = series.x(at=tried), series.values[tried]
    with np.errstate(all="ignore"):
        risen = (values - values[0]) / (values[-1] - values[0])
        bend = np.abs(risen - (steps - steps[0]) / (steps[-1] - steps[0])).max()
        return bool(bend <= _MOST_BEND and (np.diff(risen) >= 0).all())
