"""TensorBoard event files: their scalars, and the settings in their text summaries."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import google_crc32c
import numpy as np

from runwatch.core.encoding import decoded
from runwatch.core.names.made_up_keys import TIMESTAMP
from runwatch.core.names.patterns import is_closing, meaning_of
from runwatch.core.notes import NoteKind
from runwatch.parsers.batch import Batch
from runwatch.parsers.collector import Collector
from runwatch.parsers.config_lines import settings_in
from runwatch.parsers.tables.rows import clean_key

FORMAT_NAME = "tensorboard"
# Larger records hold images or graphs, and are passed over without being kept.
LARGEST_RECORD_BYTES = 2**20
_HEAD, _TAIL = 12, 4
_MASK_DELTA = 0xA282EAD8
_POSSIBLE_HEAD = re.compile(rb"(?=...\0{5}....\x09)", re.DOTALL)

# Field numbers in the Event, Summary.Value and TensorProto messages.
_WALL_TIME, _STEP, _SUMMARY = 1, 2, 5
_TAG, _SIMPLE_VALUE, _TENSOR = 1, 2, 8
_DTYPE, _CONTENT, _FLOATS, _DOUBLES, _INTS, _STRINGS, _INT64S = 1, 4, 5, 6, 7, 8, 10
_LAYOUTS = {1: "<f", 2: "<d", 3: "<i", 9: "<q", 19: "<e"}

Message = dict[int, int | bytes]


@lru_cache(maxsize=1024)
def is_record_head(head: bytes) -> bool:
    return len(head) == _HEAD and _is_intact(head)


def _is_intact(data: bytes) -> bool:
    """Whether it ends in the checksum of the rest, masked as TensorFlow does it."""
    crc: int = google_crc32c.value(data[:-_TAIL])
    masked = ((crc >> 15 | crc << 17) + _MASK_DELTA) & 0xFFFFFFFF
    return masked == int.from_bytes(data[-_TAIL:], "little")


class EventParser:
    def __init__(self) -> None:
        self._pending = bytearray()
        self._to_pass_over = 0
        self._is_lost = False
        self._closed_at: int | bytes | None = None
        self._out = Collector()

    def feed(self, data: bytes) -> Batch:
        out = self._out
        out.begin(np.zeros(1, np.int32))
        passed = min(self._to_pass_over, len(data))
        self._to_pass_over -= passed
        self._pending += data[passed:]
        records = list(self._records())
        columns: dict[str, tuple[list[int], list[float]]] = {}
        for place, record in enumerate(records):
            try:
                if not _is_intact(record):
                    raise ValueError
                for key, value in self._values(place, record[:-_TAIL]).items():
                    places, values = columns.setdefault(key, ([], []))
                    places.append(place)
                    values.append(value)
            except (ValueError, IndexError, TypeError, struct.error):
                out.skip(0, "a damaged record")
        out.records(np.array(columns.get("step", [[]])[0], np.int64), FORMAT_NAME)
        for key, (places, values) in columns.items():
            out.values(key, np.array(places, np.int64), np.array(values, np.float64))
        return out.finish()

    def _records(self) -> Iterator[bytes]:
        data, at = bytes(self._pending), 0
        while len(data) - at > _HEAD:
            if not is_record_head(data[at : at + _HEAD]):
                if not self._is_lost:
                    self._out.skip(0, "a damaged record")
                self._is_lost = True
                found = _POSSIBLE_HEAD.search(data, at + 1)
                at = found.start() if found else len(data) - _HEAD
                continue
            self._is_lost = False
            end = at + _HEAD + int.from_bytes(data[at : at + 8], "little") + _TAIL
            if end - at > LARGEST_RECORD_BYTES:
                self._out.skip(0, f"a record of over {LARGEST_RECORD_BYTES >> 20} MiB")
                self._to_pass_over = max(0, end - len(data))
            elif end > len(data):
                break
            else:
                yield data[at + _HEAD : end]
            at = end
        del self._pending[:at]

    def _values(self, place: int, record: bytes) -> dict[str, float]:
        event, values = dict(_fields(record)), {}
        for _, entry in _fields(_bytes(event, _SUMMARY)):
            value = dict(_fields(entry)) if isinstance(entry, bytes) else {}
            tag, tensor = (
                clean_key(decoded(_bytes(value, _TAG))),
                dict(_fields(_bytes(value, _TENSOR))),
            )
            if is_closing(tag):
                self._closed_at = event.get(_STEP, 0)
                self._out.note(place, NoteKind.FINISHED, tag)
            elif event.get(_STEP, 0) == self._closed_at and not meaning_of(tag).evaluation:
                continue  # means over the whole run
            elif _SIMPLE_VALUE in value:
                values[tag] = struct.unpack("<f", _bytes(value, _SIMPLE_VALUE))[0]
            elif _STRINGS in tensor:
                self._out.facts(place, settings_in(decoded(_bytes(tensor, _STRINGS)[:65536])))
            elif (number := _scalar(tensor)) is not None:
                values[tag] = number
        if not values:
            return {}
        wall_time = struct.unpack("<d", _bytes(event, _WALL_TIME) or bytes(8))[0]
        step = int(event.get(_STEP, 0))
        return values | {"step": step - 2**64 * (step >= 2**63), TIMESTAMP: wall_time}


def _bytes(message: Message, number: int) -> bytes:
    value = message.get(number)
    return value if isinstance(value, bytes) else b""


def _scalar(tensor: Message) -> float | None:
    """The number in a tensor that holds just one."""
    layout = _LAYOUTS.get(int(tensor.get(_DTYPE, 0)))
    for number in (_CONTENT, _FLOATS, _DOUBLES):
        with suppress(struct.error):
            if layout and number in tensor:
                return float(struct.unpack(layout, _bytes(tensor, number))[0])
    if packed := _bytes(tensor, _INTS) or _bytes(tensor, _INT64S):
        value, end = _varint(packed, 0)
        return float(value - 2**64 * (value >= 2**63)) if end == len(packed) else None
    return None


def _fields(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        kind = key & 7
        if kind == 0:
            number, at = _varint(message, at)
            yield key >> 3, number
            continue
        if kind not in (1, 2, 5):
            raise ValueError("no such wire type")
        size, at = _varint(message, at) if kind == 2 else (8 if kind == 1 else 4, at)
        yield key >> 3, message[at : at + size]
        at += size


def _varint(message: bytes, at: int) -> tuple[int, int]:
    number = 0
    for shift in range(0, 70, 7):
        byte = message[at]
        number |= (byte & 0x7F) << shift
        at += 1
        if byte < 0x80:
            return number, at
    raise ValueError("a number of over ten bytes")
