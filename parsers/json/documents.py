"""The records that lie inside a JSON document."""

from collections.abc import Iterator
from typing import NamedTuple

from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import COUNTERS, RESULTS
from runwatch.core.names.words import evaluation_in, words_of
from runwatch.parsers.tables.rows import Row, flattened

_DEEPEST = 4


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
        rows.sort(key=lambda inner: [inner.row[key] for key in counters])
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
            phase = evaluation_in(words_of(name))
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
        if isinstance(each, dict):
            count, each = count + 1, each.values()
        elif not isinstance(each, list):
            continue
        waiting += [part for part in each if isinstance(part, (dict, list))]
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
