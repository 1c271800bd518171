"""An address, a hash or a file's name would make each line a new shape, and holds no numbers."""

import re

_ID = re.compile(
    rb"([=: (])(?:\dx[\da-f]{6,}+"
    rb"|(?=[\da-f]{8})(?=\d*+[a-df]|\d*+e\d*+[a-f])(?=[a-f]*+\d)[\da-f-]++(?!\w)"
    rb"|(?<==)[\w.-]{0,99}+/[\w./-]{0,200}\.[a-z]{2,5}\b)"
)
_HEX_AS_ZERO = bytes.maketrans(b"123456789abcdefx", b"0" * 16)
_EQUALS, _SLASH = b"=/"  # as numbers, which `in` finds faster


def _may_hold_an_id(line: bytes) -> bool:
    """Far cheaper than to look for one."""
    return (_EQUALS in line and _SLASH in line) or line.translate(_HEX_AS_ZERO).find(b"0" * 8) >= 0


def without_ids(line: bytes) -> bytes:
    return _ID.sub(_without_id, line) if _may_hold_an_id(line) else line


def _without_id(found: re.Match[bytes]) -> bytes:
    return found[1] + b"_"
