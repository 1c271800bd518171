"""Text from a log, made safe to show."""

import re

# Every alternative is bounded or cannot backtrack, so a hostile line costs linear time.
ESCAPE_SEQUENCE = re.compile(
    r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|[\]PX^_][^\x07\x1b\n\r\x08\0]*+(?:\x07|\x1b\\)?|[ -/]*+[0-~]?)"
)
# C0 and C1 controls, direction overrides, and the surrogates that stand for undecodable bytes.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def without_escapes(text: str) -> str:
    """The text without colour codes and other terminal sequences."""
    return ESCAPE_SEQUENCE.sub("", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """One line that cannot act on a terminal."""
    if text.isprintable():
        return text
    return _CONTROL.sub("", without_escapes(text).replace("\t", " ").replace("\n", " "))


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: max(0, width - 1)] + "…"
