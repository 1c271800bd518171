"""The records of a TensorBoard event file: their framing, and the fields of their messages."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import google_crc32c

HEAD, TAIL = 12, 4
POSSIBLE_HEAD = re.compile(rb"(?=...\0{5}....\x09)", re.DOTALL)
_MASK_DELTA = 0xA282EAD8

# Field numbers in the Event, Summary and Summary.Value messages.
WALL_TIME, STEP, SUMMARY = 1, 2, 5
_VALUE = 1
TAG, SIMPLE_VALUE, TENSOR = 1, 2, 8

Message = dict[int, int | bytes]


@lru_cache(maxsize=1024)
def is_record_head(head: bytes) -> bool:
    return len(head) == HEAD and is_intact(head)


def is_intact(data: bytes) -> bool:
    """Whether it ends in the checksum of the rest, masked as TensorFlow does it."""
    crc: int = google_crc32c.value(data[:-TAIL])
    masked = ((crc >> 15 | crc << 17) + _MASK_DELTA) & 0xFFFFFFFF
    return masked == int.from_bytes(data[-TAIL:], "little")


def record_end(data: bytes, at: int) -> int:
    """Of the record whose head is at `at`."""
    return at + HEAD + int.from_bytes(data[at : at + 8], "little") + TAIL


def logged_steps(sample: bytes) -> Iterator[int]:
    """Of the whole records in any part of a file. Settings are filed under step 0, and left out."""
    for at in (head.start() for head in POSSIBLE_HEAD.finditer(sample)):
        record = sample[at + HEAD : record_end(sample, at)]
        if is_record_head(sample[at : at + HEAD]) and is_intact(record):
            with suppress(ValueError, IndexError):
                event = dict(fields_of(record[:-TAIL]))
                summary, step = dict(fields_of(bytes_in(event, SUMMARY))), event.get(STEP, 0)
                is_scalar = SIMPLE_VALUE in dict(fields_of(bytes_in(summary, _VALUE)))
                if summary and isinstance(step, int) and (step or is_scalar):
                    yield step


def bytes_in(message: Message, number: int) -> bytes:
    value = message.get(number)
    return value if isinstance(value, bytes) else b""


def fields_of(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    at = 0
    while at < len(message):
        key, at = varint(message, at)
        kind = key & 7
        if kind == 0:
            number, at = varint(message, at)
            yield key >> 3, number
            continue
        if kind not in (1, 2, 5):
            raise ValueError("no such wire type")
        size, at = varint(message, at) if kind == 2 else (8 if kind == 1 else 4, at)
        yield key >> 3, message[at : at + size]
        at += size


def varint(message: bytes, at: int) -> tuple[int, int]:
    number = 0
    for shift in range(0, 70, 7):
        byte = message[at]
        number |= (byte & 0x7F) << shift
        at += 1
        if byte < 0x80:
            return number, at
    raise ValueError("a number of over ten bytes")
