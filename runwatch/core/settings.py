"""A job's settings, which are kept as text by their dotted names."""

import json
import math
import re
from functools import lru_cache
from typing import NamedTuple

LARGEST_SETTINGS_BYTES = 2**20
TRAINER_STATE = "trainer_state.json"

_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d{0,17})(\.\d*)?|(\.\d+))([eE][-+]?\d{1,3})?")
_STRICT_JSON = json.JSONEncoder(allow_nan=False)
_WORDS = {"true": True, "false": False, "none": None, "null": None}


class SettingsFile(NamedTuple):
    """One beside a log. `problem` says why there is no content."""

    name: str
    content: bytes = b""
    problem: str | None = None


def typed(text: str) -> object:
    """The number, truth value, nothing or list that the text spells, or else the text."""
    if not text.startswith("["):
        return _single(text)
    try:
        found = json.loads(text)
        _STRICT_JSON.encode(found)
    except (ValueError, RecursionError):
        return text
    return found


@lru_cache(maxsize=4096)
def _single(text: str) -> object:
    if number := _NUMBER.fullmatch(text):
        if number.lastindex is None:
            return int(text)
        return float(text) if math.isfinite(float(text)) else text
    return _WORDS.get(text.lower(), text)
