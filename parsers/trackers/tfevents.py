"""TensorBoard event files: their scalars, and the settings in their text summaries."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np

from runwatch.core.encoding import decoded
from runwatch.core.event_records import (
    HEAD,
    POSSIBLE_HEAD,
    SIMPLE_VALUE,
    STEP,
    SUMMARY,
    TAG,
    TAIL,
    TENSOR,
    WALL_TIME,
    Message,
    bytes_in,
    fields_of,
    is_intact,
    is_record_head,
    record_end,
    varint,
)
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
# Megatron and Keras write copies of their scalars, with another count in place of the step.
_ON_ANOTHER_AXIS = re.compile(r"[ _]vs[ _]samples$| vs tokens$|^evaluation_.+_vs_iterations$")

# A time, a step, and a summary that ends in a simple value and whose length takes one byte.
_PLAIN_SCALAR = re.compile(
    rb"\x09(.{8})(?:\x10([\x80-\xff]{0,8}+[\0-\x7f]))?\x2a(.{5,123})\x15(.{4})", re.DOTALL
)

# Field numbers in the TensorProto message.
_DTYPE, _CONTENT, _FLOATS, _DOUBLES, _INTS, _STRINGS, _INT64S = 1, 4, 5, 6, 7, 8, 10
_LAYOUTS = {1: "<f", 2: "<d", 3: "<i", 9: "<q", 19: "<e"}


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
                if not is_intact(record):
                    raise ValueError
                for key, value in self._values(place, record[:-TAIL]).items():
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
        while len(data) - at > HEAD:
            if not is_record_head(data[at : at + HEAD]):
                if not self._is_lost:
                    self._out.skip(0, "a damaged record")
                self._is_lost = True
                found = POSSIBLE_HEAD.search(data, at + 1)
                at = found.start() if found else len(data) - HEAD
                continue
            self._is_lost = False
            end = record_end(data, at)
            if end - at > LARGEST_RECORD_BYTES:
                self._out.skip(0, f"a record of over {LARGEST_RECORD_BYTES >> 20} MiB")
                self._to_pass_over = max(0, end - len(data))
            elif end > len(data):
                break
            else:
                yield data[at + HEAD : end]
            at = end
        del self._pending[:at]

    def _values(self, place: int, record: bytes) -> dict[str, float]:
        if self._closed_at is None and (plain := _plain_scalar(record)):
            return plain
        event, values = dict(fields_of(record)), {}
        for _, entry in fields_of(bytes_in(event, SUMMARY)):
            value = dict(fields_of(entry)) if isinstance(entry, bytes) else {}
            tag, tensor = _tag_of(bytes_in(value, TAG)), dict(fields_of(bytes_in(value, TENSOR)))
            if _is_passed_over(tag):
                continue
            if is_closing(tag):
                self._closed_at = event.get(STEP, 0)
                self._out.note(place, NoteKind.FINISHED, tag)
            elif event.get(STEP, 0) == self._closed_at and not meaning_of(tag).evaluation:
                continue  # means over the whole run
            elif SIMPLE_VALUE in value:
                values[tag] = struct.unpack("<f", bytes_in(value, SIMPLE_VALUE))[0]
            elif _STRINGS in tensor:
                self._out.facts(place, settings_in(decoded(bytes_in(tensor, _STRINGS)[:65536])))
            elif (number := _scalar(tensor)) is not None:
                values[tag] = number
        if not values:
            return {}
        wall_time = struct.unpack("<d", bytes_in(event, WALL_TIME) or bytes(8))[0]
        step = int(event.get(STEP, 0))
        return values | {"step": step - 2**64 * (step >= 2**63), TIMESTAMP: wall_time}


def _plain_scalar(record: bytes) -> dict[str, float] | None:
    """The values of an event that is laid out as nearly all are, and has an ordinary tag."""
    if not (found := _PLAIN_SCALAR.fullmatch(record)):
        return None
    wall_time, step, summary, value = found.groups(b"\0")
    if (tag := _ordinary_tag(summary)) is None:
        return None
    seconds, number = struct.unpack("<df", wall_time + value)
    return {tag: number, "step": varint(step, 0)[0], TIMESTAMP: seconds}


@lru_cache(maxsize=4096)
def _ordinary_tag(summary: bytes) -> str | None:
    """The tag follows three lengths: of the summary, of its one value, and its own."""
    size = len(raw := summary[5:])
    if summary[:5] != b"%c\n%c\n%c" % (size + 9, size + 7, size):
        return None
    tag = _tag_of(raw)
    return None if _is_passed_over(tag) or is_closing(tag) else tag


def _is_passed_over(tag: str) -> bool:
    return not tag or bool(_ON_ANOTHER_AXIS.search(tag))


def _tag_of(raw: bytes) -> str:
    return clean_key(decoded(raw))


def _scalar(tensor: Message) -> float | None:
    """The number in a tensor that holds just one."""
    layout = _LAYOUTS.get(int(tensor.get(_DTYPE, 0)))
    for number in (_CONTENT, _FLOATS, _DOUBLES):
        with suppress(struct.error):
            if layout and number in tensor:
                return float(struct.unpack(layout, bytes_in(tensor, number))[0])
    if packed := bytes_in(tensor, _INTS) or bytes_in(tensor, _INT64S):
        value, end = varint(packed, 0)
        return float(value - 2**64 * (value >= 2**63)) if end == len(packed) else None
    return None
