"""What a set of named cells is, be it a JSON object, a table's row or a box of pairs."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum, auto
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from runwatch.core.line_kinds import MOST_SPARE_NUMBERS, Doubt, LineKind, code_of
from runwatch.core.names.made_up_keys import spare_key
from runwatch.core.names.patterns import is_closing, meaning_of
from runwatch.core.names.quantities import COUNTERS, MEASURES, RESULTS, SETTINGS, Quantity, Variant
from runwatch.core.names.words import EVALUATION_WORDS, last_part
from runwatch.core.notes import NoteKind
from runwatch.core.text import printable
from runwatch.parsers.collector import Collector
from runwatch.parsers.config_lines import GPU_MENTION
from runwatch.parsers.tables.cells import add_cells

Row = dict[str, object]

_LONGEST_KEY = 200
_DEEPEST = 8
_PLAIN = frozenset({int, float, bool, str})
_MOST_KEY_SETS = 256
_PHASE_KEYS = (
    "mode",
    "split",
    "phase",
    "stage",
    "subset",
    "set",
    "type",
    "_type",
    "event",
    "prefix",
)
_PHASE_END = re.compile(r"_(?:epoch|end)$")
_NAME_KEYS = ("key", "tag", "metric", "name", "metric_name")
_MESSAGE_KEYS = ("message", "msg", "log", "text", "data", "event")
_TEXT_KEYS = (*_MESSAGE_KEYS, "error", "exception")
_LOGGERS_OWN = frozenset({"lineno", "levelno", "pid", "thread", "process"})
_NUMERIC_TEXT = re.compile(r"\s*(?:[-+.]?\d|(?i:-?(?:nan|inf)$))")


class Standing(StrEnum):
    """Where an object stands, which says how likely it is to be a record."""

    LISTED = auto()  # a row of a table, or an element of the file's array
    BARE = auto()  # alone on its line
    QUOTED = auto()  # printed among other text


@lru_cache(maxsize=16384)
def clean_key(key: str) -> str:
    return printable(key[:_LONGEST_KEY]).strip()


def flattened(tree: Mapping[str, object], prefix: str = "", depth: int = 0) -> Row:
    if not prefix and _is_flat(tree):
        return dict(tree)
    row: Row = {}
    for name, value in tree.items():
        key = prefix + clean_key(name)
        if isinstance(value, (float, int)) and key:
            row[key] = value
        elif isinstance(value, dict):
            row |= flattened(value, f"{key}.", depth + 1) if depth < _DEEPEST else {}
        elif isinstance(value, list):
            row |= _from_list(key, value)
        elif value is not None and value != "" and key:
            row[key] = value
    return row


def _is_flat(tree: Mapping[str, object]) -> bool:
    cells = tree.values()
    return _PLAIN.issuperset(map(type, cells)) and "" not in cells and are_clean(tuple(tree))


@lru_cache(maxsize=_MOST_KEY_SETS)
def are_clean(keys: tuple[str, ...]) -> bool:
    return all(key and key == clean_key(key) for key in keys)


def _from_list(key: str, values: list[object]) -> Row:
    if not values or not isinstance(values[0], int | float):
        return {}
    quantity = meaning_of(key).quantity
    if "coco_eval" in key:  # the first of COCO's figures is its AP
        return {f"{key} mAP": values[0]}
    if quantity is Quantity.STEP and len(values) == 2:
        return {"epoch": values[0], key: values[1]}
    return {key: values[0]} if len(values) == 1 or quantity is Quantity.LR else {}


@lru_cache(maxsize=_MOST_KEY_SETS)
def needs_rows(keys: tuple[str, ...]) -> bool:
    """Whether the cells of a row can change what its other cells are called, or mean."""
    return any(map(_changes_others, keys))


@lru_cache(maxsize=_MOST_KEY_SETS)
def _closing_key(keys: tuple[str, ...]) -> str | None:
    return next(filter(is_closing, keys), None)


@lru_cache(maxsize=16384)
def _changes_others(key: str) -> bool:
    is_named = key.lower() in (*_PHASE_KEYS, *_MESSAGE_KEYS, "value")
    return is_named or is_closing(key) or last_part(key) in _LOGGERS_OWN


@lru_cache(maxsize=16384)
def _sort_of(key: str) -> str:
    quantity, _, variant, _ = meaning_of(key)
    for sort, quantities in (("setting", SETTINGS), ("counter", COUNTERS), ("result", RESULTS)):
        if quantity in quantities:
            return sort
    if quantity in MEASURES and variant is not Variant.CLOCK:
        return "measure"
    return "unknown" if quantity in (Quantity.OTHER, Quantity.LR) else "known"


@lru_cache(maxsize=_MOST_KEY_SETS)
def is_record(numeric: tuple[str, ...], worded: int, standing: Standing) -> bool:
    """Tells measurements from settings, by the keys that hold numbers and how many hold words."""
    if standing is Standing.LISTED:
        return bool(numeric or worded)
    sorts = list(map(_sort_of, numeric))
    settings = worded + sorts.count("setting")
    known = len(sorts) - sorts.count("setting") - sorts.count("unknown")
    # The more a row looks like a record, the more settings it may carry along.
    if "result" in sorts:
        return settings <= (3 * known + 20 if "counter" in sorts else known + 8)
    if "counter" in sorts:
        return settings <= known + 2
    if standing is Standing.QUOTED:
        return False
    return settings <= known + 8 if "measure" in sorts else settings == worded <= len(sorts) > 1


class Rows:
    """Gathers rows, and hands them on as columns. `named_keys` always make a record."""

    def __init__(self, named_keys: Collection[str] = ()) -> None:
        self._named_keys = frozenset(named_keys)
        self._places: list[int] = []
        self._rows: list[Row] = []
        self.last_keys: Collection[str] = ()

    def counts(self, row: Row, standing: Standing) -> bool:
        numeric = _numeric_keys(row)
        if is_record(numeric, len(row) - len(numeric), standing):
            return True
        # A row of a sweep that failed has its parameters and a reason, and nothing else.
        shared = sum(key in self.last_keys for key in row)
        is_sibling = standing is Standing.BARE and shared >= max(2, len(row) - 1)
        return is_sibling or not self._named_keys.isdisjoint(numeric)

    def add(
        self, out: Collector, place: int, row: Row, standing: Standing, phase: str | None = None
    ) -> bool:
        """Takes the row as a record if it is one, else as settings."""
        if phase or needs_rows(tuple(row)):
            row = _renamed(row, phase)
            if closing := _closing_key(tuple(row)):
                out.note(place, NoteKind.FINISHED, f"{closing}: {row[closing]}")
                row = {key: cell for key, cell in row.items() if _outlasts_the_end(key)}
        if not self.counts(row, standing):
            out.facts(place, facts_of(row))
            if standing is Standing.BARE:
                _keep_in_doubt(out, place, row)
            return False
        self.append(place, row)
        return True

    def append(self, place: int, row: Row) -> None:
        """Of a record that needs no change."""
        self.last_keys = row
        self._places.append(place)
        self._rows.append(row)

    def flush(self, out: Collector, format_name: str, comma_is_decimal: bool = False) -> None:
        every = np.array(self._places, np.int64)
        out.records(every, format_name)
        for key, (places, cells) in self._columns().items():
            at = every if len(places) == len(every) else np.array(places, np.int64)
            add_cells(out, key, at, cells, comma_is_decimal)
        self._places.clear()
        self._rows.clear()

    def _columns(self) -> dict[str, tuple[list[int], list[object]]]:
        """Neighbours mostly have the same keys, and are turned into columns together."""
        columns: dict[str, tuple[list[int], list[object]]] = defaultdict(lambda: ([], []))
        stop = 0
        for keys, alike in groupby(self._rows, tuple):
            table = list(map(dict.values, alike))
            start, stop = stop, stop + len(table)
            at = self._places[start:stop]
            for key, column in zip(keys, zip(*table, strict=True), strict=True):
                places, cells = columns[key]
                places += at
                cells += column
        return columns


def is_plain_record(row: Row) -> bool:
    """Whether it is a record as it stands, alone on its line and whatever came before it."""
    if not _is_flat(row) or message_of(row) or _closing_key(tuple(row)):
        return False
    numeric = _numeric_keys(row)
    is_unchanged = tuple(_renamed(row, None)) == tuple(row)
    return is_unchanged and is_record(numeric, len(row) - len(numeric), Standing.BARE)


def _numeric_keys(row: Row) -> tuple[str, ...]:
    return tuple(
        [
            key
            for key, cell in row.items()
            if type(cell) is not str or cell[:1].isdecimal() or _NUMERIC_TEXT.match(cell)
        ]
    )


def _keep_in_doubt(out: Collector, place: int, row: Row) -> None:
    numbers = {key: float(cell) for key, cell in row.items() if type(cell) in (int, float)}  # type: ignore[arg-type]
    kind = LineKind("", (), tuple((key, None) for key in numbers), Doubt.SETTINGS)
    if 0 < len(numbers) <= MOST_SPARE_NUMBERS and out.admits(code := code_of(kind), kind):
        places = np.array([place])
        out.kinds(places, np.array([code]))
        for slot, number in enumerate(numbers.values()):
            out.values(spare_key(slot), places, np.array([number]))


def message_of(row: Row) -> str | None:
    """The line of text that a structured logger has wrapped."""
    if row.keys().isdisjoint(_TEXT_KEYS):
        return None
    texts = map(row.get, _TEXT_KEYS)
    return next((text for text in texts if isinstance(text, str) and " " in text), None)


def facts_of(row: Row) -> Iterator[tuple[str, str]]:
    for key, cell in row.items():
        yield key, str(cell)
        if isinstance(cell, str) and re.search("(?i)gpu|device|accelerator", key):
            yield GPU_MENTION, cell


def _outlasts_the_end(key: str) -> bool:
    """The rest of a closing record is means over the run."""
    quantity, _, _, evaluation = meaning_of(key)
    return bool(evaluation) or quantity in COUNTERS | {Quantity.TOTAL_STEPS, Quantity.PERCENT}


class _Keys(NamedTuple):
    """What follows from a row's keys, which most rows share."""

    dropped: tuple[str, ...]
    names: tuple[str, ...]  # may hold the name of `value`
    value: str
    phases: tuple[str, ...]


@lru_cache(maxsize=_MOST_KEY_SETS)
def _parts_of(keys: tuple[str, ...]) -> _Keys:
    dropped = tuple(key for key in keys if last_part(key) in _LOGGERS_OWN)
    spelt = {key.lower(): key for key in keys if key not in dropped}
    names = tuple(spelt[key] for key in _NAME_KEYS if key in spelt and "value" in spelt)
    phases = tuple(spelt[key] for key in _PHASE_KEYS if key in spelt)
    return _Keys(dropped, names, spelt.get("value", ""), phases)


def _renamed(row: Row, phase: str | None) -> Row:
    """`{"mode": "val", "key": "loss", "value": 1}` is `{"val loss": 1}`."""
    keys, row = _parts_of(tuple(row)), dict(row)
    for key in keys.dropped:
        del row[key]
    for name in keys.names:
        if isinstance(row[name], str):
            row[clean_key(str(row.pop(name))) or "value"] = row.pop(keys.value)
            break
    for key in keys.phases:
        if (word := _PHASE_END.sub("", str(row.get(key, "")).strip().lower())) in EVALUATION_WORDS:
            phase = word
            break
    return dict(zip(_in_phase(tuple(row), phase), row.values(), strict=True)) if phase else row


@lru_cache(maxsize=_MOST_KEY_SETS)
def _in_phase(keys: tuple[str, ...], phase: str) -> tuple[str, ...]:
    return tuple([f"{phase} {key}" if _has_phase(key) else key for key in keys])


@lru_cache(maxsize=16384)
def _has_phase(key: str) -> bool:
    quantity, _, variant, evaluation = meaning_of(key)
    is_shared = quantity in (Quantity.EPOCH, Quantity.LR, Quantity.RANK, Quantity.STEP, *SETTINGS)
    return not (evaluation or is_shared or variant is Variant.CLOCK)
