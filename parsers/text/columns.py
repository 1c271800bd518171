"""Tables in plain text, whose rows are turned into named pairs for the general reader."""

import re
from itertools import islice
from operator import itemgetter

from runwatch.core.names.patterns import is_training_loss, meaning_of
from runwatch.core.names.quantities import COUNTERS, RESULTS, Quantity
from runwatch.parsers.values.numbers import masked_pattern
from runwatch.parsers.values.value import NOT_FINITE

# The names as they were cut: at bars or wide gaps, and at every space.
Header = tuple[tuple[str, ...], ...]

_WIDE_GAP = re.compile(r"\s*[|│┃║\t]\s*|\s{2,}|,(?=[A-Za-z])")
_NO_NAME = masked_pattern(r"#|[={}]|[:,]$|^\W+$")
_PLAINLY_NO_NAME = re.compile(r"[=:,.(](?:(?<==)|(?<!\.)(?: |$)|(?<= \.)\.* )")
_HAS_VALUE = masked_pattern(rf"#|{NOT_FINITE}")
_COUNT = masked_pattern(r"#[kKM]?(?: ?/ ?#)?:?")
_LOOSE_UNIT = masked_pattern(r"(?<=#) +(s|ms|min|%)(?=\s|$)")
_FRAME = " \t|│┃║#"
_MOST_COLUMNS = 64


def _cuts(text: str) -> Header:
    wide = _WIDE_GAP.split(_LOOSE_UNIT.sub(itemgetter(1), text.strip(_FRAME)))
    return tuple(wide), tuple(" ".join(wide).split())


def header_of(text: str) -> Header | None:
    if _PLAINLY_NO_NAME.search(text):
        return None
    wide, narrow = _cuts(text)
    if not 0 < len(narrow) <= _MOST_COLUMNS or any(map(_NO_NAME.search, narrow)):
        return None
    if len(wide) == 1 and not _is_mostly_known(narrow):  # it could as well be a sentence
        return None
    quantities = [meaning_of(name).quantity for name in (wide if len(wide) > 1 else narrow)]
    known = sum(quantity is not Quantity.OTHER for quantity in quantities)
    has_result = not RESULTS.isdisjoint(quantities)
    is_counted = quantities[0] in COUNTERS
    header = _told_apart(wide), _told_apart(narrow)
    return header if has_result or known > 1 or (is_counted and len(wide) > 1) else None


def _is_mostly_known(names: tuple[str, ...]) -> bool:
    unknown = (name for name in names if meaning_of(name).quantity is Quantity.OTHER)
    return next(islice(unknown, (len(names) - 1) // 2, None), None) is None


def _told_apart(names: tuple[str, ...]) -> tuple[str, ...]:
    """`Loss | Loss` stands under a line that says `Train | Valid`."""
    return tuple(
        f"val {name}" if names[:at].count(name) == 1 and is_training_loss(name) else name
        for at, name in enumerate(names)
    )


def as_pairs(text: str, header: Header) -> str | None:
    for names in header:
        for cells in _cuts(text):
            if len(cells) == len(names) and _fits(names, cells):
                return " | ".join(
                    f"'{name}': {cell}" if _HAS_VALUE.match(cell) else cell.replace(" ", "_")
                    for name, cell in zip(names, cells, strict=True)
                )
    return None


def _fits(names: tuple[str, ...], cells: tuple[str, ...]) -> bool:
    values = sum(bool(_HAS_VALUE.match(cell)) for cell in cells)
    if names[0].lower() == "class":  # one class's score is not the model's
        return cells[0].lower() == "all"
    is_counter = meaning_of(names[0]).quantity in COUNTERS
    has_count = bool(_COUNT.fullmatch(cells[0]))
    return 2 * values >= max(len(cells) - 1, 1) and (has_count or not is_counter)
