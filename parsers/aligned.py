"""Tables in plain text, whose rows are turned into named pairs for the general reader."""

import re

from runwatch.core.vocabulary import RESULTS, Quantity, meaning_of
from runwatch.parsers.numbers import masked_pattern
from runwatch.parsers.values import NOT_FINITE

# The names as they were cut: at bars or wide gaps, and at every space.
Header = tuple[tuple[str, ...], ...]

_WIDE_GAP = re.compile(r"\s*[|│┃║\t]\s*|\s{2,}")
_NO_NAME = masked_pattern(r"#|[={}]|[:,]$|^\W+$")
_HAS_VALUE = masked_pattern(rf"#|{NOT_FINITE}")
_FRAME = " \t|│┃║#"
_MOST_COLUMNS = 64


def _cuts(text: str) -> Header:
    text = text.strip(_FRAME)
    return tuple(_WIDE_GAP.split(text)), tuple(_WIDE_GAP.sub(" ", text).split())


def header_of(text: str) -> Header | None:
    wide, narrow = _cuts(text)
    if not 0 < len(narrow) <= _MOST_COLUMNS or any(map(_NO_NAME.search, narrow)):
        return None
    quantities = [meaning_of(name).quantity for name in (wide if len(wide) > 1 else narrow)]
    known = sum(quantity is not Quantity.OTHER for quantity in quantities)
    has_result = not RESULTS.isdisjoint(quantities)
    # With single spaces it could as well be a sentence.
    if len(wide) == 1 and 2 * known <= len(quantities):
        return None
    is_counted = quantities[0] in (Quantity.STEP, Quantity.EPOCH)
    return (wide, narrow) if has_result or known > 1 or (is_counted and len(wide) > 1) else None


def as_pairs(text: str, header: Header) -> str | None:
    for names in header:
        for cells in _cuts(text):
            values = [cell for cell in cells if _HAS_VALUE.match(cell)]
            if len(cells) == len(names) and values and 2 * len(values) >= len(cells) - 1:
                return " | ".join(
                    f"'{name}': {cell}" if cell in values else cell.replace(" ", "_")
                    for name, cell in zip(names, cells, strict=True)
                )
    return None
