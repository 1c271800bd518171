"""Timestamps in their common spellings."""

import re

from runwatch.parsers.values.formula import Field, Formula, terms_of
from runwatch.parsers.values.numbers import index_of, masked_pattern

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = rf"(?ai:{_MONTHS.replace(' ', '|')})[a-z]{{0,6}}\.?"
_TIME = (
    r"(?P<hour>#)(?P<colon>[:-])(?P<minute>#)(?:(?P=colon)(?P<second>#))?"
    r"(?: ?(?P<half>[AaPp])[Mm]\b)?"
    r"(?:Z\b| UTC\b|(?P<sign>[-+])(?P<zone_hour>#):(?P<zone_minute>#)| ?\+#)?"
)
STAMP = masked_pattern(
    r"(?:(?:\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
    r"(?:(?P<a>#)(?P<dash>[-/.])(?P<b>#)(?:(?P=dash)(?P<c>#))?"
    rf"|(?:(?P<early_day>#)[-/ ])?\b(?P<month>{_MONTH})(?:[-/ ] ?(?P<late>#))?"
    r"(?:,? (?P<year>#)(?!:))?"
    r"|\b[IWEF](?P<glog>\d{3,4}|\d{8}))"
    rf"(?:[T_:-]|,?  ?| - | at ))?{_TIME}(?(month)(?: (?:[A-Z]{{3,4}} )?(?P<last_year>#)(?!\S\S))?)"
)
# A date is packed into one number, in the order in which it was written.
FIRST_PART, SECOND_PART = 10**8, 10**4


def is_stamp(found: re.Match[str]) -> bool:
    """Whether a match is more than a pair of numbers."""
    if found["colon"] == "-":
        return bool(found["c"] and found["second"])
    return bool(found["second"] or found["c"] or found["month"])


def has_date(found: re.Match[str]) -> bool:
    return bool(found["a"] or found["month"] or found["glog"])


def stamp_field(key: str, found: re.Match[str]) -> Field:
    hour, minute, second, sign, half = found.group("hour", "minute", "second", "sign", "half")
    terms = terms_of((hour, 3600), (minute, 60), (second, 1))
    if sign:
        back = -1 if sign == "+" else 1
        terms += terms_of((found["zone_hour"], back * 3600), (found["zone_minute"], back * 60))
    seconds = Formula(terms, comma_is_decimal=True)
    if half:
        noon = 12 * 3600 if half in "Pp" else 0
        seconds = seconds._replace(constant=noon, clock_hour=index_of(hour))
    return Field(key, seconds, "date", _date(found))


def _date(found: re.Match[str]) -> Formula:
    a, b, c = found.group("a", "b", "c")
    if c:
        return Formula(terms_of((a, FIRST_PART), (b, SECOND_PART), (c, 1)))
    if a:
        return Formula(terms_of((a, SECOND_PART), (b, 1)))
    if digits := found["glog"]:
        year, month, day = int(digits[:-4] or 0), int(digits[-4:-2]), int(digits[-2:])
        return Formula(constant=year * FIRST_PART + month * SECOND_PART + day)
    if not found["month"]:
        return Formula()
    month = _MONTHS.split().index(found["month"][:3].lower()) + 1
    parts = filter(None, found.group("early_day", "late", "year", "last_year"))
    return Formula(terms_of(*zip(parts, (1, FIRST_PART), strict=False)), month * SECOND_PART)
