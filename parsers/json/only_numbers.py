"""JSON lines that hold only numbers, read as one flat array: making objects takes twice as long."""

import struct

import numpy as np
import orjson

from runwatch.core.arrays import windows_of


def packed_numbers(texts: list[bytes], keys: tuple[str, ...]) -> bytes | None:
    """As doubles, line after line. None unless each line has just these keys, in this order."""
    text = bytearray(b"\n").join([b"}", *texts])
    (colons,) = (np.frombuffer(text, np.uint8) == ord(":")).nonzero()
    if len(colons) != len(texts) * len(keys) or not text.endswith(b"}"):
        return None
    comma = b", " if b', "' in texts[0] else b","
    for index, key in enumerate(keys):
        # All that stands between two values gives way to a comma.
        gap = b"%b%b:" % (comma if index else b"}\n{", orjson.dumps(key))
        starts = colons[index :: len(keys)] - (len(gap) - 1)
        if starts[0] < 0:
            return None
        windows = windows_of(text, len(gap))
        if windows[starts].tobytes() != gap * len(texts):
            return None
        windows[starts] = np.void(b",".ljust(len(gap)))
    text[0], text[-1] = b"[]"
    try:
        return struct.pack(f"{len(colons)}d", *orjson.loads(text))
    except (orjson.JSONDecodeError, struct.error):
        return None
