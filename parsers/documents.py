"""JSON that spans lines, and the records that lie inside a document."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from runwatch.core.vocabulary import COUNTERS, EVALUATION_WORDS, RESULTS, meaning_of, words_of
from runwatch.parsers.numbers import decoded
from runwatch.parsers.rows import Row, flattened

LARGEST_DOCUMENT_BYTES = 64 * 2**20

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_BRACE = re.compile(rb'(?:[^{}"]++|' + _STRING + rb"?)*+([{}])")
_ONLY_JSON = re.compile(
    rb"(?:[\s{}\[\],:]++|" + _STRING + rb"|-?(?:\d[\d.]*+(?:[eE][-+]?\d++)?+(?=\s*+(?:[,\]}]|$))"
    rb"|Infinity)|true|false|null|NaN)*+"
)
_DEEPEST = 4


def parsed(text: bytes) -> object:
    """The JSON value, or None. Python's own reader takes the NaN that Python's own writer emits."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        try:
            return json.loads(decoded(text), parse_int=float, strict=False)
        except (ValueError, RecursionError):
            return None


class OpenObject:
    """An object whose closing brace has not come yet."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []
        self.opening_lines: list[int] = []  # of each object in it, itself first
        self.size = 0
        self._depth = 0

    def accepts(self, text: bytes) -> bool:
        if text.startswith(b'{"') and self.pieces and not self.pieces[-1].endswith((b"[", b"},")):
            return False  # the line before was torn, and this is the next record
        return text.startswith(b'"') or bool(_ONLY_JSON.fullmatch(text))

    def closes_with(self, text: bytes) -> bool:
        braces = _braces(text)
        return sum(1 if brace[1] == b"}" else -1 for brace in braces) >= self._depth

    def add(self, text: bytes, line: int) -> bytes | None:
        """Takes a line. Once the object is closed, gives what follows it on that line."""
        for brace in _braces(text) if b"{" in text or b"}" in text else ():
            if brace[1] == b"{":
                self._depth += 1
                self.opening_lines.append(line)
            elif self._depth > 1:
                self._depth -= 1
            else:
                self.pieces.append(text[: brace.end()])
                return text[brace.end() :]
        self.pieces.append(text)
        self.size += len(text)
        return None


def _braces(text: bytes) -> Iterator[re.Match[bytes]]:
    position = 0
    while found := _BRACE.match(text, position):
        yield found
        position = found.end()


class Inner(NamedTuple):
    row: Row
    ordinal: int  # how many objects open before it in the document
    phase: str | None = None


def inner_rows(document: dict[str, object]) -> list[Inner]:
    """The rows of the lists in a document, or else of its columns."""
    lists: list[list[Inner]] = []
    _find_lists(document, 0, 0, lists)
    if not lists:
        return _from_columns(document)
    rows = [inner for found in lists for inner in found]
    shared = (
        key for key in rows[0].row if all(isinstance(r.row.get(key), int | float) for r in rows)
    )
    counters = [key for key in shared if meaning_of(key).quantity in COUNTERS]
    if len(lists) > 1 and counters:  # training and validation, kept apart
        counters.sort(key=lambda key: meaning_of(key).quantity.name)
        rows.sort(key=lambda inner: [inner.row[key] for key in counters])  # type: ignore[arg-type]
    return rows


def _find_lists(
    tree: dict[str, object], ordinal: int, depth: int, lists: list[list[Inner]]
) -> None:
    ordinal += 1
    is_numbered = len(tree) > 1 and all(name.isdecimal() and len(name) < 19 for name in tree)
    numbered = []
    for name, value in tree.items():
        if isinstance(value, dict) and is_numbered:
            numbered.append(Inner({"step": int(name)} | flattened(value), ordinal))
        elif isinstance(value, dict) and depth < _DEEPEST:
            _find_lists(value, ordinal, depth + 1, lists)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            phase = next((word for word in words_of(name) if word in EVALUATION_WORDS), None)
            found = []
            for element in value:
                if isinstance(element, dict):
                    found.append(Inner(flattened(element), ordinal, phase))
                ordinal += _objects_in(element)
            lists.append(found)
            continue
        ordinal += _objects_in(value)
    if numbered:
        lists.append(numbered)


def _objects_in(value: object) -> int:
    count, waiting = 0, [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict | list):
            count += isinstance(each, dict)
            inside = each.values() if isinstance(each, dict) else each
            waiting += (part for part in inside if isinstance(part, dict | list))
    return count


def _from_columns(document: dict[str, object]) -> list[Inner]:
    """`{"loss": [...], "val_loss": [...]}`. A shorter list is spread evenly where that fits."""
    columns = dict(_number_lists(document, "", 0))
    results = [values for key, values in columns.items() if meaning_of(key).quantity in RESULTS]
    length = max(map(len, results), default=0)
    rows: list[Row] = [{} for _ in range(length)]
    for key, values in columns.items() if length else ():
        if length % len(values) == 0:
            stride = length // len(values)
        elif length - len(values) == 1:  # the last evaluation is still to come
            stride = 1
        else:
            continue
        for row, value in zip(rows[stride - 1 :: stride], values, strict=False):
            row[key] = value
    return [Inner(flattened(row), 0) for row in rows]


def _number_lists(
    tree: dict[str, object], prefix: str, depth: int
) -> Iterator[tuple[str, list[object]]]:
    for name, value in tree.items():
        if isinstance(value, dict) and depth < _DEEPEST:
            if name.lower() not in ("config", "args", "hparams", "params"):
                yield from _number_lists(value, f"{prefix}{name}.", depth + 1)
        elif isinstance(value, list) and value and isinstance(value[0], int | float):
            yield prefix + name, value
