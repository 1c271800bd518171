"""Decompression of a stream that turns out to be gzip, in pieces of bounded size."""

import zlib
from collections.abc import Iterator

from runwatch.sources.files.disk import bad_content

MAX_DECOMPRESSED_BYTES = 16 * 2**30
# Real logs shrink 5 to 100 times, and only one byte repeated comes near deflate's limit of 1,032.
MAX_RATIO = 500
RATIO_APPLIES_FROM_BYTES = 64 * 2**20

_MAGIC = b"\x1f\x8b"
_GZIP_WINDOW = zlib.MAX_WBITS | 16


class Gunzip:
    """Passes other content through as it is."""

    def __init__(self, chunk_bytes: int) -> None:
        self.is_gzip: bool | None = None
        self._chunk_bytes = chunk_bytes
        self._undecided = b""
        self._member = zlib.decompressobj(_GZIP_WINDOW)
        self._bytes_in = self._bytes_out = 0
        self._failure: str | None = None

    def unpack(self, content: bytes) -> Iterator[bytes]:
        if self.is_gzip is None:
            content, self._undecided = self._undecided + content, b""
            if content == _MAGIC[:1]:
                self._undecided = content
                return
            self.is_gzip = content.startswith(_MAGIC)
        if not self.is_gzip:
            yield content
            return
        self._bytes_in += len(content)
        if not self._failure:
            try:
                yield from self._inflate(content)
            except zlib.error:
                self._failure = "its gzip data is damaged"
        self.check()

    def check(self) -> None:
        if self._failure:
            raise bad_content(self._failure)

    def _inflate(self, content: bytes) -> Iterator[bytes]:
        while True:
            if self._member.eof:  # appending to a gzip file adds a member
                content = content.lstrip(b"\0")
                if not content:
                    return
                self._member = zlib.decompressobj(_GZIP_WINDOW)
            text = self._member.decompress(content, self._chunk_bytes)
            content = self._member.unused_data if self._member.eof else self._member.unconsumed_tail
            self._bytes_out += len(text)
            self._failure = self._passed_limit()
            if self._failure or not (text or content):
                return
            if text:
                yield text

    def _passed_limit(self) -> str | None:
        if self._bytes_out > MAX_DECOMPRESSED_BYTES:
            return f"it unpacks to more than {MAX_DECOMPRESSED_BYTES >> 30} GiB"
        if self._bytes_out > max(RATIO_APPLIES_FROM_BYTES, MAX_RATIO * self._bytes_in):
            return f"it unpacks to more than {MAX_RATIO} times its size"
        return None
