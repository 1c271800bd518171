"""A job's settings, which are kept as text by their dotted names."""

import json
import math
import re
from typing import NamedTuple

LARGEST_SETTINGS_BYTES = 2**20
TRAINER_STATE = "trainer_state.json"

_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d{0,17})(\.\d*)?|(\.\d+))([eE][-+]?\d{1,3})?")
_WORDS = {"true": True, "false": False, "none": None, "null": None}


class SettingsFile(NamedTuple):
    """One beside a log. `problem` says why there is no content."""

    name: str
    content: bytes = b""
    problem: str | None = None


def typed(text: str) -> object:
    """The number, truth value, nothing or list that the text spells, or else the text."""
    if number := _NUMBER.fullmatch(text):
        if not any(number.groups()):
            return int(text)
        return float(text) if math.isfinite(float(text)) else text
    if text.startswith("["):
        try:
            found = json.loads(text)
            json.dumps(found, allow_nan=False)
        except (ValueError, RecursionError):
            return text
        return found
    return _WORDS.get(text.lower(), text)
