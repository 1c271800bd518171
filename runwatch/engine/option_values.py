"""The values that options take, from a flag or from TOML. A bad one raises `ValueError`."""

import math
import re
from collections.abc import Mapping
from datetime import datetime, timedelta

from runwatch.core.roles import Role
from runwatch.core.units import SECONDS

_NUMBER = r"\d+(?:\.\d+)?"
_DURATION_PART = re.compile(rf"({_NUMBER})\s*(s(?:ecs?)?|m(?:ins?)?|h|d)\s*")
# A GPU's "80GB" is 80 GiB, as with all memory chips.
_SIZE = re.compile(rf"({_NUMBER})\s*(?:([mgt])(?:i?b)?)?")
_BYTES = {"m": 2**20, "g": 2**30, "t": 2**40}
_LARGEST_BARE_GIB = 1024  # a larger number with no unit is a model, such as 4090
_MULTIPLES = {"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12}
THEMES = ("dark", "light")


def _spelled(value: object) -> str:
    return str(value).strip().lower()


def whole_number(value: object) -> int:
    spelled = _spelled(value).replace(",", "")
    scale = _MULTIPLES.get(spelled[-1:])
    try:
        number = round(float(spelled[:-1]) * scale, 3) if scale else float(spelled)
    except ValueError:
        number = math.nan
    if not (1 <= number < 2**63 and number.is_integer()):
        raise ValueError("a positive whole number, such as 20000 or 20k")
    return int(number)


def seconds(value: object) -> float:
    spelled = _spelled(value)
    total = _duration(spelled + "s" if re.fullmatch(_NUMBER, spelled) else spelled)
    if not total:
        raise ValueError("a duration, such as 90s, 10m or 1h30m")
    return total


def _duration(spelled: str) -> float | None:
    if len(spelled) > 24 or _DURATION_PART.sub("", spelled):
        return None
    return sum(float(size) * SECONDS[unit[0]] for size, unit in _DURATION_PART.findall(spelled))


def moment(value: object, now: float) -> float:
    """Unix time, from a duration that starts now, the next such time of day, or a date and time."""
    spelled = _spelled(value)
    if (length := _duration(spelled)) and length < 3650 * SECONDS["d"]:
        return now + length
    if limit := re.fullmatch(r"(\d{1,3})-(\d\d?):(\d\d):(\d\d)", spelled):  # as Slurm writes it
        days, hours, minutes, rest = map(int, limit.groups())
        return now + timedelta(days, rest, hours=hours, minutes=minutes).total_seconds()
    if isinstance(value, str) and re.fullmatch(r"\d+:\d\d:\d\d", spelled):
        raise ValueError("either a duration, such as 4h, or a time of day, such as 04:00")
    try:
        if clock := re.fullmatch(r"(\d\d?):(\d\d)(?::(\d\d))?", spelled):
            hour, minute, second = (int(part or 0) for part in clock.groups())
            present = datetime.fromtimestamp(now)
            today = present.replace(hour=hour, minute=minute, second=second, microsecond=0)
            return (today if today > present else today + timedelta(days=1)).timestamp()
        if "-" in spelled:
            return datetime.fromisoformat(spelled.upper()).timestamp()
    except (ValueError, OverflowError):
        pass
    raise ValueError("a duration or a time, such as 4h, 18:30 or 2026-03-04T18:30")


def gpu_bytes(value: object) -> float:
    size = _SIZE.fullmatch(_spelled(value))
    if size and (size[2] or float(size[1]) <= _LARGEST_BARE_GIB):
        capacity: float | None = float(size[1]) * _BYTES[size[2] or "g"]
    else:
        from runwatch.insight.memory.gpu_sizes import capacity_of

        capacity = capacity_of(str(value))
    if not capacity or capacity == math.inf:
        raise ValueError("a size such as 80GiB, or a GPU that has only one size, such as H100")
    return capacity


def role_keys(value: object) -> dict[Role, str]:
    """From a table, or from one or more `ROLE=KEY`."""
    if isinstance(value, Mapping):
        pairs = list(value.items())
    else:
        entries = value if isinstance(value, list) else [value]
        pairs = [str(entry).partition("=")[::2] for entry in entries]
    roles = {role.value: role for role in Role}
    if not all(_spelled(role) in roles and isinstance(key, str) and key for role, key in pairs):
        raise ValueError(f"ROLE=KEY, where ROLE is one of {', '.join(roles)}")
    return {roles[_spelled(role)]: key for role, key in pairs}


def text(value: object) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError("some text")
    return value


def theme(value: object) -> str:
    if value not in THEMES:
        raise ValueError(" or ".join(THEMES))
    return str(value)


def switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value
