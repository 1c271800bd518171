"""How far a file has been read, and whether another file is still that one."""

import zlib

from runwatch.sources.files.disk import File, Span

FINGERPRINT_BYTES = 1024
# Up to this size, a rewrite that changes neither the length nor the ends is still noticed.
MAX_CHECKSUM_BYTES = 2**20


class Bookmark:
    def __init__(self, is_kept: bool = True) -> None:
        """Only one that `is_kept` after the file was read needs a checksum."""
        self.offset = 0
        self._most_checked = MAX_CHECKSUM_BYTES if is_kept else 0
        self._head = b""
        self._last = b""
        self._checksum = 0

    def advance(self, content: bytes) -> None:
        self.offset += len(content)
        self._head += content[: FINGERPRINT_BYTES - len(self._head)]
        self._last = (self._last + content[-FINGERPRINT_BYTES:])[-FINGERPRINT_BYTES:]
        if self.offset <= self._most_checked:
            self._checksum = zlib.crc32(content, self._checksum)

    def spans(self, length: int) -> list[Span]:
        """The fingerprints are read last, so a rewrite at any moment before is caught."""
        return [
            Span(self.offset, length),
            Span(0, len(self._head)),
            Span(self.offset - len(self._last), len(self._last)),
        ]

    def read_on(self, file: File, length: int) -> bytes | None:
        """What follows, or None if the file does not hold what was read so far."""
        content, head, last = file.read(*self.spans(length))
        return content if (head, last) == (self._head, self._last) else None

    def differs_inside(self, file: File) -> bool:
        if self.offset > self._most_checked:
            return False
        return zlib.crc32(file.read(Span(0, self.offset))[0]) != self._checksum

    def may_grow_back(self, file: File) -> bool:
        """Whether a shorter file could be the same text, on its way to being written again."""
        if file.status.size >= self.offset:
            return False
        return self._head.startswith(file.read(Span(0, len(self._head)))[0])
