"""Moments in words."""

import time

from runwatch.core.formatting import duration

# The screen is redrawn this often at rest, so no finer age would stay true.
TICK_SECONDS = 5
_WEEK_SECONDS = 6 * 86_400
_YEAR_SECONDS = 300 * 86_400


def age(seconds: float) -> str:
    """A length of time that is still growing, coarse enough to change seldom."""
    step = TICK_SECONDS if seconds < 60 else 60
    whole = max(0.0, seconds) // step * step
    return duration(whole).removesuffix(" 00s")


def ago(seconds: float) -> str:
    return "just now" if seconds < TICK_SECONDS else f"{age(seconds)} ago"


def rough(seconds: float) -> str:
    """A forecast, without seconds that it cannot know."""
    if seconds < 59.5:
        return duration(max(1, round(seconds)))
    return duration(round(seconds / 60) * 60).removesuffix(" 00s")


def time_of_day(moment: float, now: float) -> str:
    """Local time and zone, after the day unless that is today."""
    try:
        then = time.localtime(moment)
    except (OverflowError, OSError, ValueError):
        return "a far day"
    if then[:3] == time.localtime(now)[:3]:
        return time.strftime("%H:%M %Z", then)
    if abs(moment - now) < _WEEK_SECONDS:
        return time.strftime("%a %H:%M %Z", then)
    if abs(moment - now) < _YEAR_SECONDS:
        return time.strftime(f"{then.tm_mday} %b %H:%M %Z", then)
    return time.strftime(f"{then.tm_mday} %b %Y", then)
