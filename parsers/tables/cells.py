"""The values under one key of a table or of JSON objects: numbers, or text that holds one."""

import re
import struct
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import cast

import numpy as np

from runwatch.core.arrays import Floats
from runwatch.core.encoding import decoded
from runwatch.core.names.made_up_keys import FLAG
from runwatch.parsers.collector import Collector
from runwatch.parsers.lines import Places
from runwatch.parsers.tally import Tally
from runwatch.parsers.values.formula import Field
from runwatch.parsers.values.numbers import json_floats, masked
from runwatch.parsers.values.outlines import outlines_among
from runwatch.parsers.values.shapes import Shaped, shape_of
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
    if words := _plain_words(cells):
        out.labels(key, dict(zip(places.tolist(), words, strict=True)))
        _add_values_in(out, key, places, list(map(str.encode, words)), comma_is_decimal)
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


def _plain_words(cells: Sequence[object]) -> Sequence[str]:
    """All cells, if their outlines show that none is a number or needs any change."""
    kinds = set(map(type, cells))
    if kinds == {bytes} and all(map(bytes.isascii, encoded := cast("Sequence[bytes]", cells))):
        cells = list(map(bytes.decode, encoded))
    elif kinds != {str}:
        return ()
    outlines = outlines_among(words := cast("Sequence[str]", cells))
    return words if outlines and all(map(_is_plain_word, outlines)) else ()


def _is_plain_word(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return _may_be_a_value(text) and text == _ungrouped(text.strip())
    return False


def _may_be_a_value(text: str) -> bool:
    return 0 < len(text) <= _LONGEST_VALUE and "\n" not in text and "\0" not in text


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
        if _may_be_a_value(text)
    }
    if short := {index: plain[text] for index, text in worded.items() if text in plain}:
        _add_values_in(out, key, places[list(short)], list(short.values()), comma_is_decimal)


def _add_values_in(
    out: Collector, key: str, places: Places, texts: list[bytes], comma_is_decimal: bool
) -> None:
    is_one_text = texts.count(texts[0]) == len(texts)
    if is_one_text and not _fields(key, shape_of(texts[0]), comma_is_decimal):
        return
    shaped = Shaped(texts)
    fields = [_fields(key, shape, comma_is_decimal) for shape in shaped.shapes]
    tally = Tally(shaped, places)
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
