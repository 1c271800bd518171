"""Dips: the irregular delays that are worth telling, and which of them deserve a warning."""

import numpy as np

from runwatch.insight.common.stats import median
from runwatch.insight.pace.delay_causes import DelayCause, looks_planned
from runwatch.insight.pace.delays import BLOCK_INTERVALS, NO_DELAYS, Delays
from runwatch.insight.pace.pace import Pace
from runwatch.insight.pace.periods import SAME_SIZE
from runwatch.insight.pace.slowdowns import MIN_SLOWDOWN

MIN_DIP_DEPTH = 0.2
# From this many intervals on, a dip need be no deeper than a slowdown.
LONG_DIP_INTERVALS = 6
# The longer the run, the more a dip must cost: this share of it, within these bounds.
MIN_DIP_SHARE, MIN_DIP_SECONDS, NOTABLE_SECONDS = 0.001, 2.0, 10.0
# A dip must clear the margin of the noise by this factor, as every interval is a chance for one.
MIN_DIP_MARGINS = 1.4
# Where this share of the intervals has a stray delay, such delays are the run's own noise...
HABIT_SHARE, HABIT_COUNT = 0.03, 8
# ...and only one that is this many times their usual length stands out.
BEYOND_HABIT = 6.0
# The same goes for pauses that overran this often, as when only the best models are saved.
HABIT_OVERRUNS = 3
# Many jobs evaluate without a word. One shorter wait is more likely that than trouble.
LONGEST_SILENT_PAUSE_SECONDS = 900.0


def find_dips(pace: Pace) -> Delays:
    """The stray delays that are over, and well beyond the run's noise."""
    strays, total = pace.ledger.strays, pace.ledger.stray_count
    if pace.intervals < BLOCK_INTERVALS or not len(strays):
        return NO_DELAYS
    lost = strays["lost_seconds"]
    shortest = min(max(MIN_DIP_SHARE * pace.trained_seconds, MIN_DIP_SECONDS), NOTABLE_SECONDS)
    if total >= max(HABIT_COUNT, HABIT_SHARE * pace.intervals):
        shortest = max(shortest, BEYOND_HABIT * median(lost[-2 * HABIT_COUNT :]))
    overruns = lost[strays["is_overrun"]]
    usual_overrun = median(overruns) if len(overruns) >= HABIT_OVERRUNS else 0.0
    depth = np.where(strays["intervals"] < LONG_DIP_INTERVALS, MIN_DIP_DEPTH, MIN_SLOWDOWN)
    is_dip = (
        (lost >= np.maximum(MIN_DIP_MARGINS * strays["margin_seconds"], shortest))
        & (lost >= BEYOND_HABIT * usual_overrun * strays["is_overrun"])
        & (lost >= depth * (lost + strays["due_seconds"]))
        & (strays["last_row"] < pace.last_row)
    )
    for rhythm in pace.ledger.rhythms:
        # The first evaluation has a warm-up of its own.
        is_dip &= ~((strays["row"] == rhythm.first["row"]) & strays["is_one_wait"])
    return strays.compress(is_dip)


def may_be_a_pause(dip: np.void, cause: DelayCause | None, pace: Pace) -> bool:
    """Whether it could well be one of the first of a job's regular pauses."""
    if looks_planned(dip, cause):
        return True
    if cause is DelayCause.INSIDE_UPDATES or not dip["is_one_wait"]:
        return False
    lost = dip["lost_seconds"]
    ratios = pace.ledger.strays["lost_seconds"] / lost
    has_twin = np.count_nonzero(np.maximum(ratios, 1 / ratios) <= SAME_SIZE) == 2
    return bool(has_twin or lost < LONGEST_SILENT_PAUSE_SECONDS)
