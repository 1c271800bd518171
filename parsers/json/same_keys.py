"""The fast way through JSON lines that all have the same keys."""

import struct
from itertools import starmap
from operator import itemgetter

import numpy as np
import orjson

from runwatch.core.names.made_up_keys import FLAG
from runwatch.parsers.collector import Collector
from runwatch.parsers.json.only_numbers import packed_numbers
from runwatch.parsers.lines import Lines
from runwatch.parsers.tables.cells import add_cells
from runwatch.parsers.tables.rows import Rows, Standing, are_clean, is_record, needs_rows

# Parsed as one array, this much stays in the processor's cache. Megabytes are three times slower.
_CHUNK_BYTES = 32 * 1024
_FEWEST_LINES = 8
# A flat array costs a fixed time for each key, which only many lines repay.
_FEWEST_FLAT_LINES = 64
_MOST_FLAT_CHUNKS = 8


def read_uniform(
    lines: Lines, start: int, out: Collector, rows: Rows, format_name: str
) -> tuple[int, int]:
    """Reads what it can from `start`, and gives the span to be read line by line after it."""
    size = max(_FEWEST_LINES, _CHUNK_BYTES // len(lines.texts[start]))
    first = (
        _objects(lines.texts[start : start + 1], 1) if len(lines) - start >= _FEWEST_LINES else []
    )
    keys = tuple(first[0]) if first else ()
    numeric = tuple([key for key in keys if isinstance(first[0][key], (int, float))])
    if len(numeric) < 2 or not _is_plain(keys, numeric):
        return start, start + size
    columns = _Columns(keys, numeric, first[0])
    stop = start
    while (objects := _objects(lines.texts[stop : stop + size])) and columns.extend(objects):
        stop += len(objects)
        if stop == start + size and size >= _FEWEST_FLAT_LINES and numeric == keys:
            # A try that fails wastes no more than has been read.
            while count := columns.extend_flat(
                lines.texts[stop : stop + min(stop - start, _MOST_FLAT_CHUNKS * size)]
            ):
                stop += count
    if stop > start:
        columns.hand_over(lines, start, stop, out, format_name)
        rows.last_keys = keys
    return stop, stop + size


def _objects(texts: list[bytes], fewest: int = _FEWEST_LINES) -> list[dict[str, object]]:
    if len(texts) < fewest or not texts[0].startswith(b"{"):
        return []
    try:
        objects = orjson.loads(b"[%b]" % b",".join(texts))
    except orjson.JSONDecodeError:
        return []
    return objects if len(objects) == len(texts) else []


def _is_plain(keys: tuple[str, ...], numeric: tuple[str, ...]) -> bool:
    """Whether such an object is a record as it stands, whatever its other cells hold."""
    return (
        are_clean(keys)
        and not needs_rows(keys)
        and not {"error", "exception"} & {*keys}
        and is_record(numeric, len(keys) - len(numeric), Standing.BARE)
    )


class _Columns:
    def __init__(
        self, keys: tuple[str, ...], numeric: tuple[str, ...], first: dict[str, object]
    ) -> None:
        self._keys, self._numeric, self._first = keys, numeric, first
        self._numbers_of = itemgetter(*numeric)
        self._pack = struct.Struct(f"{len(numeric)}d").pack
        self._packed: list[bytes] = []
        self._others: dict[str, list[object]] = {key: [] for key in {*keys} - {*numeric}}

    def extend(self, objects: list[dict[str, object]]) -> bool:
        try:
            if sum(map(len, objects)) != len(objects) * len(self._keys):
                return False
            packed = b"".join(starmap(self._pack, map(self._numbers_of, objects)))
            others = {key: list(map(itemgetter(key), objects)) for key in self._others}
        except (KeyError, TypeError, struct.error):
            return False
        if any({dict, list} & set(map(type, cells)) for cells in others.values()):
            return False
        self._packed.append(packed)
        for key, cells in others.items():
            self._others[key] += cells
        return True

    def extend_flat(self, texts: list[bytes]) -> int:
        """How many lines it took: all, or none."""
        if not (texts and (packed := packed_numbers(texts, self._keys))):
            return 0
        self._packed.append(packed)
        return len(texts)

    def hand_over(self, lines: Lines, start: int, stop: int, out: Collector, name: str) -> None:
        places = lines.places[start:stop]
        matrix = np.frombuffer(b"".join(self._packed)).reshape(-1, len(self._numeric))
        numbers = dict(zip(self._numeric, matrix.T, strict=True))
        out.records(places, name)
        for key in self._keys:
            if key in numbers:
                unit = FLAG if isinstance(self._first[key], bool) else None
                out.values(key, places, numbers[key], unit)
            else:
                add_cells(out, key, places, self._others[key])
