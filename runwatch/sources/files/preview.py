"""Both ends of a large log, to show while the rest is read."""

import re

from runwatch.sources.files.disk import File, Span
from runwatch.sources.messages import Preview

# Anything smaller is read in full before a preview would be of use.
MIN_PREVIEWED_BYTES = 2 * 2**20
HEAD_BYTES = 32 * 2**10
TAIL_BYTES = 64 * 2**10

# Gzip, and a JSON document spread over lines: neither makes sense with its middle gone.
_INDIVISIBLE = re.compile(rb"\x1f\x8b|\s*+(?:\{\s*?\n|\[\s*+\{)")
_LINE_END = re.compile(rb"\r\n?|\n")


def preview_of(file: File) -> Preview | None:
    size = file.status.size
    if size < MIN_PREVIEWED_BYTES:
        return None
    head, tail = file.read(Span(0, HEAD_BYTES), Span(size - TAIL_BYTES, TAIL_BYTES))
    first_end = _LINE_END.search(tail)
    # Wide text and binary formats, which both hold NULs, cannot be cut at a newline's byte.
    if b"\0" in head or _INDIVISIBLE.match(head) or not first_end:
        return None
    return Preview(_whole_lines(head), _whole_lines(tail[first_end.end() :]))


def _whole_lines(text: bytes) -> bytes:
    return text[: max(text.rfind(b"\n"), text.rfind(b"\r")) + 1]
