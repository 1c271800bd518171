"""One value in masked text: `0.5`, `nan`, `11/369`, `24m 11s`, `2.98%`, `61GiB(77%)`."""

import re
from dataclasses import dataclass

from runwatch.core.names.made_up_keys import share_key, total_key
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import COUNTERS, SCORES, TIMES, Quantity
from runwatch.core.units import BYTES, SECONDS
from runwatch.parsers.values.formula import Field, Formula
from runwatch.parsers.values.numbers import index_of, masked_pattern
from runwatch.parsers.values.timestamps import STAMP, has_date, is_stamp, stamp_field

NOT_FINITE = r"(?<![\w.-])[-+]?(?ai:nan|inf|infinity)\b"
_TIME_UNIT = "|".join(sorted(SECONDS, key=len, reverse=True))
_RATE_UNIT = r"[A-Za-z]{0,12}(?:/| / | per )(?:s|sec|second|it|iter|step|batch|epoch)(?:/(?i:gpu))?"
_UNIT = (
    rf"(?: ?(?P<unit>%|(?:{_RATE_UNIT}|(?i:[KMGT]i?B)|bytes|dB|{_TIME_UNIT})(?![\w/]| ?[:=]))"
    r"|(?P<suffix>[kKMGBT])\b|(?:st|nd|rd|th)\b)?"
)
_PLAIN = masked_pattern(rf"(?:(?P<number>#)\.?|(?P<word>{NOT_FINITE})){_UNIT}(?![^\W_]|\.#|_)")
# Most numbers have nothing after them that could belong to them.
END_OF_VALUE = r""" *+(?:[,;)\]}|'"]|$)"""
_ALONE = masked_pattern("#" + END_OF_VALUE)
_TOTAL = masked_pattern(rf"(?: *+/ *+| of | out of | +over +)(?P<number>#){_UNIT}(?!\w|/#)")
_ASIDE = masked_pattern(r" *+\( *+(#) ?(%?)[a-z]{0,2}\)| = (#)| ?(?:±|\+/?-) ?#")
_SCALE = masked_pattern(r"×(#)")
_DIAL = masked_pattern(r"(?:(#)(?: days?,? |-))?(#):(#)(?::(#))?")
_PART = masked_pattern(rf"(#) ?({_TIME_UNIT})(?![A-Za-z])")
_PARTS = masked_pattern(rf"(?:# ?(?:{_TIME_UNIT})(?![A-Za-z])[ ,:]{{0,2}}){{2,4}}")
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "B": 1e9, "T": 1e12}
_MEMORIES = (Quantity.MEMORY, Quantity.FREE_MEMORY, Quantity.CAPACITY)


@dataclass(slots=True)
class Value:
    end: int
    formula: Formula
    unit: str | None = None
    date: Formula | None = None
    total: Formula | None = None
    total_unit: str | None = None
    percentage: Formula | None = None
    average: Formula | None = None

    def fields(self, key: str, prefers_average: bool = False) -> list[Field]:
        if not (self.total or self.percentage or self.average):
            return [Field(key, self.formula, self.unit, self.date)]
        quantity = meaning_of(key).quantity
        if self.total and quantity in SCORES:
            if self.percentage or self.average:
                return [Field(key, self.percentage or self.average or self.formula)]
            return [Field(key, self.formula._replace(divisor=self.total.terms[0][0]))]
        formula = self.average if prefers_average and self.average else self.formula
        if self.total:
            part, slash, whole = key.partition("/")
            if slash and meaning_of(whole).quantity in (
                Quantity.TOTAL_STEPS,
                Quantity.TOTAL_EPOCHS,
            ):
                key = part
            own = Field(key, formula, self.unit or self.total_unit)
            return [own, Field(total_key(key), self.total, self.total_unit)]
        fields = [Field(key, formula, self.unit, self.date)]
        if self.percentage and quantity is Quantity.MEMORY:
            fields.append(Field(share_key(key), self.percentage, "%"))
        return fields


def value_at(text: str, start: int, key: str) -> Value | None:
    """The value that begins at `start`. Its key settles whether `2M` is a count or memory."""
    if _ALONE.match(text, start):
        return Value(start + 1, Formula.of(text[start]))
    quantity = meaning_of(key).quantity
    if quantity not in COUNTERS and (time := _stamp(text, start) or _duration(text, start)):
        return time
    if not (found := _PLAIN.match(text, start)):
        return None
    value = Value(found.end(), *_amount(found, quantity))
    if scale := _SCALE.match(text, value.end):
        return Value(scale.end(), value.formula._replace(multiplier=index_of(scale[1])))
    if found["number"] and (total := _TOTAL.match(text, value.end)):
        value.end, (value.total, value.total_unit) = total.end(), _amount(total, quantity)
    if aside := _ASIDE.match(text, value.end):
        if not (mark := aside[1] or aside[3]):  # a deviation
            value.end = aside.end()
        elif aside[2]:
            value.end, value.percentage = aside.end(), Formula.of(mark)
        elif aside[1] or value.total:
            value.end, value.average = aside.end(), Formula.of(mark)
    return value


def _amount(found: re.Match[str], quantity: Quantity) -> tuple[Formula, str | None]:
    unit, suffix = found["unit"], found["suffix"]
    if not found["number"]:
        return Formula(constant=float(found["word"])), unit
    if suffix and quantity in _MEMORIES and suffix.lower() in BYTES:
        return Formula.of(found["number"]), suffix
    if unit == "m" and quantity not in TIMES:
        unit = None
    return Formula.of(found["number"], _MULTIPLES.get(suffix, 1.0)), unit


def _stamp(text: str, start: int) -> Value | None:
    found = STAMP.match(text, start)
    if not found or not is_stamp(found) or not (has_date(found) or found["half"]):
        return None
    if found["a"] and not found["c"] and found["dash"] == "-":
        return None
    stamp = stamp_field("", found)
    return Value(found.end(), stamp.formula, stamp.unit, stamp.date)


def _duration(text: str, start: int) -> Value | None:
    if found := _DIAL.match(text, start):
        days, *marks = found.groups()
        sizes = (3600, 60, 1) if marks[2] or days else (60, 1, 0)
        terms = zip((days, *marks), (86400, *sizes), strict=True)
        weighted = tuple((index_of(mark), float(size)) for mark, size in terms if mark)
        return Value(found.end(), Formula(weighted, comma_is_decimal=True), "s")
    if found := _PARTS.match(text, start):
        parts = _PART.findall(found[0])
        sizes_in_order = [SECONDS[unit] for _, unit in parts]
        # `3s 2ms/step` is a time and a pace, not one duration.
        if sizes_in_order == sorted(set(sizes_in_order), reverse=True) and min(sizes_in_order) >= 1:
            if text[found.end() : found.end() + 1] == "/":
                return None
            weighted = tuple((index_of(mark), SECONDS[unit]) for mark, unit in parts)
            return Value(start + len(found[0].rstrip(" ,:")), Formula(weighted), "s")
    return None
