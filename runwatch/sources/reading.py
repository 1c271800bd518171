"""What all sources of one engine share, and the last stage that their pieces go through."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from runwatch.sources.gunzip import Gunzip
from runwatch.sources.pieces import BeginAgain, Data, Piece, Spooled
from runwatch.sources.readers import Readers
from runwatch.sources.spool import Spool, SpoolFolder


@dataclass(frozen=True)
class Reading:
    follows: bool  # else each source is read once, to its end
    has_screen: bool = False  # which needs previews, and spools for the raw log
    clock: Callable[[], float] = time.monotonic
    readers: Readers = field(default_factory=Readers)
    spools: SpoolFolder = field(default_factory=SpoolFolder)

    @property
    def chunk_bytes(self) -> int:
        """A chunk is parsed in one go, so it is smaller while others wait for their turn."""
        return 2**18 if self.follows else 2**20


class Unpacker:
    """Turns a source's bytes into text, and spools the text if its file cannot show it again."""

    def __init__(self, reading: Reading, can_reread: bool) -> None:
        self._reading = reading
        self._can_reread = can_reread
        self._gunzip = Gunzip(reading.chunk_bytes)
        self._spool = Spool(reading.spools)

    def unpack(self, piece: Piece) -> Iterator[Piece]:
        if isinstance(piece, BeginAgain):
            self.close()
            self._gunzip = Gunzip(self._reading.chunk_bytes)
            self._spool = Spool(self._reading.spools)
            yield Spooled(None, 1)
        if not isinstance(piece, Data):
            yield piece
            return
        for text in self._gunzip.unpack(piece.content):
            if self._reading.has_screen and (self._gunzip.is_gzip or not self._can_reread):
                yield from self._spool.append(text)
            yield Data(text, piece.share_read)

    def check(self) -> None:
        """Raise the `OSError` again that ended the unpacking, if one did."""
        self._gunzip.check()

    def close(self) -> None:
        self._spool.close()
