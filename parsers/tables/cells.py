"""The values under one key of a table or of JSON objects: numbers, or text that holds one."""

import re
import struct
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.core.encoding import decoded
from runwatch.core.names.made_up_keys import FLAG
from runwatch.parsers.collector import Collector
from runwatch.parsers.lines import Places
from runwatch.parsers.tally import Tally
from runwatch.parsers.values.formula import Field
from runwatch.parsers.values.numbers import json_floats, masked
from runwatch.parsers.values.shapes import Shaped
from runwatch.parsers.values.value import value_at

_LONGEST_VALUE = 64
_WRAPPER = re.compile(r"(?:tensor\(|[\[(+$])*(.*?)(?:, ?(?:device|grad_fn|dtype)=.*|[\]),]*)")
_SPACED_THOUSANDS = re.compile(r"-?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?")
_DOTTED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,})")
_NOT_A_DIGIT = re.compile(r"[^\d,.-]")


def add_cells(
    out: Collector,
    key: str,
    places: Places,
    cells: Sequence[object],
    comma_is_decimal: bool = False,
) -> None:
    """Cells are numbers, strings or bytes. None and empty text are missing values."""
    if isinstance(cells[0], bytes) and not all(cells):  # a table whose rows fill different cells
        if filled := list(filter(None, cells)):
            add_cells(out, key, places[np.fromiter(cells, np.bool_)], filled, comma_is_decimal)
        return
    if (numbers := _all_numbers(cells)) is not None:
        out.values(key, places, numbers, FLAG if isinstance(cells[0], bool) else None)
        return
    plain: dict[int, float] = {}
    worded: dict[int, str] = {}
    for index, cell in enumerate(cells):
        if isinstance(cell, (int, float)):
            plain[index] = cell
        elif cell and isinstance(cell, (str, bytes)):
            try:
                plain[index] = float(cell)
            except ValueError:
                worded[index] = (decoded(cell) if isinstance(cell, bytes) else cell).strip()
    if plain:
        unit = FLAG if isinstance(cells[next(iter(plain))], bool) else None
        out.values(key, places[list(plain)], np.array(list(plain.values()), np.float64), unit)
    _add_worded(out, key, places, worded, comma_is_decimal)


def _all_numbers(cells: Sequence[object]) -> Floats | None:
    if isinstance(cells[0], bytes) and (numbers := _by_json(cells)) is not None:
        return numbers
    try:
        if isinstance(cells[0], str | bytes):
            return np.fromiter(map(float, cells), np.float64, len(cells))  # type: ignore[arg-type]
        return np.frombuffer(struct.pack(f"{len(cells)}d", *cells))
    except (struct.error, TypeError, ValueError):
        return None


def _by_json(cells: Sequence[object]) -> Floats | None:
    text = b",".join(cells)  # type: ignore[arg-type]
    # `true` and `false` would pass for numbers.
    return None if b"r" in text or b"l" in text else json_floats(text, len(cells))


def _add_worded(
    out: Collector, key: str, places: Places, worded: dict[int, str], comma_is_decimal: bool
) -> None:
    if not worded:
        return
    placed = zip(places[list(worded)].tolist(), worded.values(), strict=True)
    out.labels(key, dict(filter(itemgetter(1), placed)))
    # A column of words repeats a few of them.
    plain = {
        text: _ungrouped(text).encode(errors="replace")
        for text in set(worded.values())
        if 0 < len(text) <= _LONGEST_VALUE and "\n" not in text and "\0" not in text
    }
    short = {index: plain[text] for index, text in worded.items() if text in plain}
    if not short:
        return
    shaped = Shaped(list(short.values()))
    fields = [_fields(key, shape, comma_is_decimal) for shape in shaped.shapes]
    tally = Tally(shaped, places[list(short)])
    for group, members in shaped.members(list(map(bool, fields))):
        tally.add(group, members, fields[group])
    tally.hand_over(out)


def _ungrouped(text: str) -> str:
    text = text if text.isascii() else unicodedata.normalize("NFKC", text)
    if _SPACED_THOUSANDS.fullmatch(text):
        return _NOT_A_DIGIT.sub("", text).replace(",", ".")
    return text.replace(".", "").replace(",", ".") if _DOTTED_THOUSANDS.fullmatch(text) else text


@lru_cache(maxsize=8192)
def _fields(key: str, shape: bytes, comma_is_decimal: bool) -> tuple[Field, ...]:
    unwrapped = _WRAPPER.fullmatch(masked(shape))
    for text in (masked(shape), unwrapped[1] if unwrapped else ""):
        if (value := value_at(text, 0, key)) and value.end == len(text):
            if comma_is_decimal:
                value.formula = value.formula._replace(comma_is_decimal=True)
            return tuple(value.fields(key))
    return ()
