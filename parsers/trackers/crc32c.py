"""The checksum of TensorBoard's records, worked out for many of them at once."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

_POLYNOMIAL = 0x82F63B78
_MASK_DELTA = 0xA282EAD8


@cache
def _table() -> NDArray[np.uint32]:
    table = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        table = (table >> 1) ^ (table & 1) * np.uint32(_POLYNOMIAL)
    return table


def masked_crc(data: bytes) -> int:
    return masked_crcs([data])[0]


def masked_crcs(messages: Sequence[bytes]) -> list[int]:
    by_length: dict[int, list[int]] = {}
    for index, message in enumerate(messages):
        by_length.setdefault(len(message), []).append(index)
    sums = np.empty(len(messages), np.uint32)
    for length, indices in by_length.items():
        joined = np.frombuffer(b"".join(messages[index] for index in indices), np.uint8)
        crc = np.full(len(indices), 0xFFFFFFFF, np.uint32)
        for column in joined.reshape(len(indices), length).T:
            crc = _table()[(crc ^ column) & 0xFF] ^ (crc >> 8)
        sums[indices] = (~crc >> 15 | ~crc << 17) + np.uint32(_MASK_DELTA)
    return list(sums.tolist())
