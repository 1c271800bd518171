"""Units of progress, and of time and memory as logs spell them."""

import re
from enum import StrEnum
from functools import lru_cache


class Unit(StrEnum):
    """What the step axis counts."""

    STEP = "step"
    TOKEN = "token"
    SAMPLE = "sample"
    EPOCH = "epoch"
    RECORD = "record"

    @property
    def is_a_step(self) -> bool:
        return self not in (Unit.EPOCH, Unit.RECORD)


_SECONDS_BY_SPELLINGS = {
    "ns": 1e-9,
    "us µs": 1e-6,
    "ms msec msecs millis milliseconds": 1e-3,
    "s sec secs second seconds": 1.0,
    "m min mins minute minutes": 60.0,
    "h hr hrs hour hours": 3600.0,
    "d day days": 86400.0,
}
SECONDS = {name: size for names, size in _SECONDS_BY_SPELLINGS.items() for name in names.split()}

# Training code nearly always divides by 1,024, whatever it calls the result.
BYTES = {"b": 1.0, "bytes": 1.0} | {
    prefix + suffix: 1024.0**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix in ("", "b", "ib")
}

_WORD = re.compile(r"[a-zµ]+")


@lru_cache(maxsize=4096)
def time_unit_in(key: str) -> str | None:
    """The unit that a name states, as in `wall_sec`, `time (ms)` or `ms/batch`."""
    words = _WORD.findall(key.lower())
    # A leading "min" is a minimum, and a lone letter in mid-name is anything.
    names = [*words[-1:], *(word for word in words if word in ("ms", "sec", "secs", "seconds"))]
    return next((name for name in names if name in SECONDS), None)


@lru_cache(maxsize=4096)
def memory_unit_in(key: str) -> str | None:
    """The unit that a name states, as in `vram_gb` or `memory(GiB)`."""
    words = _WORD.findall(re.sub(r"(?<=[a-z])(?=[KMGT]i?B)", " ", key).lower())
    return next((w for w in words if w in BYTES and (len(w) > 1 or w == words[-1])), None)


def conversion(unit: str | None, wanted: str | None) -> float:
    """The factor from one unit to another of its kind; 1 where they have nothing in common."""
    have, want = (unit or "").lower(), (wanted or "").lower()
    for sizes in (SECONDS, BYTES):
        if have in sizes and want in sizes:
            return sizes[have] / sizes[want]
    return 1.0
