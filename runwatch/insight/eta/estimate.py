"""When a run will end: its steps at the coming pace, plus the pauses still to come."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from runwatch.core.history import History
from runwatch.core.snapshot import Eta, Progress
from runwatch.insight.common.stats import finite, positive
from runwatch.insight.eta.forecast import Forecast, coming_pace, has_a_pace
from runwatch.insight.pace.delay_causes import cause_of_delay, looks_planned
from runwatch.insight.pace.delays import Delays
from runwatch.insight.pace.pace import Pace
from runwatch.insight.pace.periods import MIN_PAUSES, SAME_SIZE

# Normal noise stays within this many deviations 8 times in 10.
RANGE_SIGMAS = 1.28
# What no log foretells. Trouble is likelier than luck, so the range reaches further up.
UNFORESEEN_GAIN, UNFORESEEN_LOSS = 0.015, 0.04
# One hiccup of a file system, which matters only when the end is near.
UNFORESEEN_SECONDS = 20.0
# A delay is taken for a pause on a guess only if it is under this share of the run so far.
MOST_GUESSED_SHARE = 0.05
# The range grows by this share each time that the steps to come outnumber those seen tenfold.
PER_TENFOLD_REACH = 0.02
# Until a run has trained this many intervals, its first evaluation is probably still to come.
YOUNG_INTERVALS, YOUNG_LOSS = 64, 0.04
# For an estimate that rests on one logged figure, with no history to test it against.
UNTESTED_GAIN, UNTESTED_LOSS = 0.1, 0.25
LATEST_PAUSES = 4


class Delayed(NamedTuple):
    """Seconds to come beyond the ordinary pace: the likely ones, and how far they may be off."""

    seconds: float = 0.0
    fewer: float = 0.0
    more: float = 0.0


def estimate_eta(history: History, progress: Progress, pace: Pace, rate: float | None) -> Eta:
    """`rate` is the steps per second of the last records, for a run too short to say more."""
    if progress.position is None or progress.end is None:
        return _untested(_logged_seconds_left(history))
    steps_left = max(progress.end - progress.position, 0.0)
    clock = history.clock
    if not steps_left and clock and has_a_pace(pace):
        return Eta(0.0, 0.0, 0.0)
    forecast = coming_pace(pace, clock.resolution_seconds, steps_left) if clock else None
    if forecast is None:
        return _untested(steps_left / rate if rate else _logged_seconds_left(history))

    working = steps_left * forecast.seconds_per_step
    gain, loss = _unsure_shares(forecast, steps_left, pace)
    pauses = _coming_pauses(pace, progress.position, progress.end)
    strays = _coming_strays(history, pace, progress.position, progress.end)
    seconds = working + pauses.seconds + strays.seconds
    low = seconds - math.hypot(working * gain, pauses.fewer, strays.fewer)
    high = seconds + math.hypot(working * loss, pauses.more, strays.more, UNFORESEEN_SECONDS)
    return Eta(seconds, max(low, 0.0), high) if finite(high) is not None else Eta()


def with_deadline(
    eta: Eta, progress: Progress, deadline: float | None, last_write_at: float
) -> Eta:
    """Adds the step at which the deadline will find the run, if it is not done by then."""
    if deadline is None:
        return eta
    eta = replace(eta, deadline=deadline)
    if progress.position is None or progress.end is None or not eta.seconds:
        return eta
    share_done = max(deadline - last_write_at, 0.0) / eta.seconds
    if not share_done < 1:
        return eta
    steps = finite(share_done * (progress.end - progress.position))
    return eta if steps is None else replace(eta, cutoff_step=progress.position + math.floor(steps))


def _unsure_shares(forecast: Forecast, steps_left: float, pace: Pace) -> tuple[float, float]:
    """By what share the ordinary steps may be faster, and slower, than forecast."""
    reach = PER_TENFOLD_REACH * math.log10(1 + steps_left / forecast.steps_seen)
    measured = RANGE_SIGMAS * forecast.doubt
    youth = YOUNG_LOSS * max(1 - pace.intervals / YOUNG_INTERVALS, 0.0)
    # A slowdown may end.
    relief = slowdown.depth if (slowdown := pace.ongoing_slowdown) else 0.0
    return (
        math.hypot(measured, UNFORESEEN_GAIN, reach, relief / 2),
        math.hypot(measured, UNFORESEEN_LOSS + youth, reach),
    )


def _coming_pauses(pace: Pace, position: float, end: float) -> Delayed:
    seconds = doubt = last = 0.0
    for rhythm in pace.ledger.rhythms:
        if not rhythm.is_kept_up(position):
            continue
        # One that is overdue by less than the rhythm's slack is still to come.
        overdue = max(position - rhythm.period.slack_steps - rhythm.last_step, 0.0)
        passed, total = np.floor(np.array([overdue, end - rhythm.last_step]) / rhythm.every_steps)
        lengths = rhythm.recent["lost_seconds"]
        count = float(total - passed) * rhythm.attendance
        # Their length drifts too, so the latest count for more.
        seconds += count * (rhythm.pause_seconds + float(lengths[-LATEST_PAUSES:].mean())) / 2
        doubt += RANGE_SIGMAS * float(lengths.std()) * math.sqrt(count * (1 + count / len(lengths)))
        last += rhythm.pause_seconds  # many jobs pause once more at the very end
    return Delayed(seconds, doubt, doubt + last)


def _coming_strays(history: History, pace: Pace, position: float, end: float) -> Delayed:
    """Irregular delays go on as they have, but for the longest, which may not come again."""
    strays = pace.ledger.strays
    if not len(strays):
        return Delayed()
    scale = (end - position) / float(pace.bins.steps.sum())
    longest = float(strays["lost_seconds"].max())
    alike = strays[strays["lost_seconds"] * SAME_SIZE >= longest]
    paused = _guessed_pauses(history, pace, alike, position, end)
    set_aside = longest * (len(alike) == 1) if paused is None else alike["lost_seconds"].sum()
    seconds = max(pace.ledger.stray_seconds - float(set_aside), 0.0) * scale
    doubt = RANGE_SIGMAS * seconds / math.sqrt(pace.ledger.stray_count)
    fewer, more = min(doubt, seconds), doubt + float(set_aside) * scale
    return Delayed(seconds + (paused or 0.0), fewer + (paused or 0.0), more)


def _guessed_pauses(
    history: History, pace: Pace, alike: Delays, position: float, end: float
) -> float | None:
    """The seconds to come, if these look like the first one or two of a job's regular pauses."""
    if len(alike) >= MIN_PAUSES or history.clock is None:
        return None
    cause, seconds = cause_of_delay(history, alike[-1]), float(alike["lost_seconds"].mean())
    is_modest = cause is not None or seconds <= MOST_GUESSED_SHARE * pace.trained_seconds
    is_pair = len(alike) == 2 and alike["is_one_wait"].all()
    if not (is_pair or (is_modest and looks_planned(alike[-1], cause))):
        return None
    before, last = np.append(history.clock.seconds.x_at(0), alike["peak_step"])[-2:]
    if not position - last <= last - before + alike["stride"][-1]:
        return None
    return float(max(np.ceil((end - last) / (last - before)) - 1, 0.0)) * seconds


def _logged_seconds_left(history: History) -> float | None:
    logged = history.logged_eta
    return positive((logged.series.last or 0.0) * logged.scale) if logged else None


def _untested(seconds: float | None) -> Eta:
    if seconds is None or finite(seconds * (1 + UNTESTED_LOSS)) is None:
        return Eta()
    return Eta(seconds, seconds * (1 - UNTESTED_GAIN), seconds * (1 + UNTESTED_LOSS))
