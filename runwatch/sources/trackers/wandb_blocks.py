"""The framing of a `.wandb` file: LevelDB's log, after a header of W&B's own."""

import struct
import zlib
from collections.abc import Iterator

from runwatch.sources.files.disk import bad_content

BLOCK_BYTES = 2**15
# Larger records hold tables or artifacts' manifests.
LARGEST_RECORD_BYTES = 2**22

_MAGIC, _VERSION = b":W&B\xe1\xbe", b"\0"
_HEAD = struct.Struct("<IHB")  # checksum, length, kind
_WHOLE, _FIRST, _LAST = 1, 2, 4  # and 3 lies between a first and a last


class Blocks:
    def __init__(self) -> None:
        self.offset = 0  # of what is pending
        self._pending = b""
        self._record: bytearray | None = None  # that goes on in the next block
        self._is_lost = False

    @property
    def is_at_a_boundary(self) -> bool:
        """As a file is whose writer holds back what does not fill a block."""
        size = self.offset + len(self._pending)
        return size % BLOCK_BYTES == 0 or size == len(_MAGIC + _VERSION)

    def check(self) -> None:
        start = self._pending[: len(_MAGIC) + 1] if self.offset == 0 else b""
        if not _MAGIC.startswith(start[: len(_MAGIC)]):
            raise bad_content("it is no W&B store")
        if start[len(_MAGIC) :] not in (b"", _VERSION):
            raise bad_content(f"it is a W&B store of an unknown version, {start[-1]}")

    def records(self, data: bytes) -> Iterator[bytes | None]:
        """None stands for a damaged stretch, which reaches at most to the end of its block."""
        self.check()
        data, at = self._pending + data, 0
        self._pending = data
        self.check()
        if self.offset == 0 and len(data) > len(_MAGIC):
            at = len(_MAGIC + _VERSION)
        while at + _HEAD.size <= len(data):
            room = BLOCK_BYTES - (self.offset + at) % BLOCK_BYTES
            if room < _HEAD.size:
                at += room
                continue
            checksum, length, kind = _HEAD.unpack_from(data, at)
            size = _HEAD.size + length
            if at + min(size, room) > len(data):
                break
            # The checksum covers the kind too, which is the last byte of the head.
            if size <= room and zlib.crc32(data[at + _HEAD.size - 1 : at + size]) == checksum:
                yield from self._join(kind, data[at + _HEAD.size : at + size])
                at += size
                continue
            yield from self._lose()
            if at + room > len(data):
                break
            at += room
        self.offset, self._pending = self.offset + at, data[at:]

    def _join(self, kind: int, chunk: bytes) -> Iterator[bytes | None]:
        if kind in (_WHOLE, _FIRST):
            if self._record is not None:
                yield from self._lose()
            self._record, self._is_lost = bytearray(), False
        if self._record is None or kind > _LAST or len(self._record) > LARGEST_RECORD_BYTES:
            yield from self._lose()
            return
        self._record += chunk
        if kind in (_WHOLE, _LAST):
            record, self._record = bytes(self._record), None
            yield record

    def _lose(self) -> Iterator[None]:
        was_lost, self._is_lost, self._record = self._is_lost, True, None
        if not was_lost:
            yield None
