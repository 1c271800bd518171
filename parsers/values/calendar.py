"""Dates and times of day as one running count of seconds.

Only differences matter, so `03/04` need not be settled as March or April: when the date
changes, the reading that moves it least is the right one.
"""

from datetime import date
from functools import lru_cache

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.parsers.values.timestamps import FIRST_PART, SECOND_PART

NO_DATE = -1.0  # the value is no timestamp, and passes through
_DAY_SECONDS = 86400
_UNIX_DAY = date(1970, 1, 1).toordinal()
# Without a year, each of these readings of a leap year and its neighbours is tried.
_SOME_YEARS = (2001, 2000, 2002)


@lru_cache(maxsize=256)
def _readings(code: float) -> dict[str, list[int]]:
    """The days that a packed date may mean, by the order of its parts."""
    if not 0 < code < 10**4 * FIRST_PART:
        return {}
    a, b, c = int(code) // FIRST_PART, int(code) // SECOND_PART % 10**4, int(code) % SECOND_PART
    if a:
        orders = {"ymd": [(a, b, c)], "mdy": [(c, a, b)], "dmy": [(c, b, a)]}
    else:
        orders = {
            "md": [(year, b, c) for year in _SOME_YEARS],
            "dm": [(year, c, b) for year in _SOME_YEARS],
        }
    days = {order: [day for ymd in dates if (day := _day(*ymd))] for order, dates in orders.items()}
    return {order: found for order, found in days.items() if found}


@lru_cache(maxsize=256)  # as lines with different clocks may take turns
def _turn(old_code: float, new_code: float) -> tuple[bool, int]:
    """True and by how many days the date moves, or False and the day at which it starts afresh."""
    if old_code == new_code == 0:
        return True, 1
    before, after = _readings(old_code), _readings(new_code)
    moves = [
        new - old for order in before if order in after
        for old in before[order] for new in after[order]
    ]  # fmt: skip
    if after and not moves:
        return False, next(iter(after.values()))[0]
    return True, min(moves, key=lambda move: (abs(move), move < 0), default=0)


def _day(year: int, month: int, day: int) -> int | None:
    try:
        return date(year + 2000 if year < 100 else year, month, day).toordinal() - _UNIX_DAY
    except ValueError:
        return None


class Calendar:
    def __init__(self) -> None:
        self._code = 0.0
        self._day = 0
        self._time = 0.0

    def seconds(self, dates: Floats, times: Floats) -> Floats:
        is_turn = dates != np.concatenate(([self._code], dates[:-1]))
        if np.count_nonzero(dates) < len(dates):  # with no date, only a fall shows midnight
            with np.errstate(invalid="ignore"):
                fell = times < np.concatenate(([self._time], times[:-1])) - _DAY_SECONDS / 2
            is_turn |= fell & (dates == 0)
        (turns,) = is_turn.nonzero()
        self._time = times.item(-1)
        if not len(turns):
            return times if self._code == NO_DATE else times + self._day * _DAY_SECONDS
        days = np.array(self._days(dates[turns].tolist()))
        edges = np.concatenate(([0], turns, [len(dates)]))
        midnights = (days * _DAY_SECONDS).repeat(edges[1:] - edges[:-1])
        return np.where(dates == NO_DATE, times, midnights + times)

    def _days(self, codes: list[float]) -> list[int]:
        """The present day, and that after each turn."""
        days = [self._day]
        for is_move, count in map(_turn, [self._code, *codes], codes):
            days.append(days[-1] + count if is_move else count)
        self._code, self._day = codes[-1], days[-1]
        return days
