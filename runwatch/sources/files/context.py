"""What all sources of one engine share, and the last stage that their messages go through."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from runwatch.sources.files.gunzip import Gunzip
from runwatch.sources.files.spool import Spool, SpoolFolder
from runwatch.sources.files.threads import IoThreads
from runwatch.sources.messages import BeginAgain, Data, Message, Spooled


@dataclass(frozen=True)
class SourceContext:
    follows: bool  # else each source is read once, to its end
    has_screen: bool = False  # which needs previews, and spools for the raw log
    quotes_lines: bool = False  # which needs the spools too
    clock: Callable[[], float] = time.monotonic
    threads: IoThreads = field(default_factory=IoThreads)
    spools: SpoolFolder = field(default_factory=SpoolFolder)

    @property
    def chunk_bytes(self) -> int:
        """A chunk is parsed in one go, so it is smaller while others wait for their turn."""
        return 2**18 if self.follows else 2**20

    @property
    def ahead_bytes(self) -> int:
        """What is fetched from a host at once. A new line may have to wait for as much."""
        return 2**19 if self.follows else 2**22


class Unpacker:
    """Turns a source's bytes into text, and spools the text if its file cannot show it again."""

    def __init__(self, context: SourceContext, can_reread: bool) -> None:
        self._context = context
        self._can_reread = can_reread
        self._gunzip = Gunzip(context.chunk_bytes)
        self._spool = Spool(context.spools)

    def unpack(self, message: Message) -> Iterator[Message]:
        if isinstance(message, BeginAgain):
            self.close()
            self._gunzip = Gunzip(self._context.chunk_bytes)
            self._spool = Spool(self._context.spools)
            yield Spooled(None, 1)
        if not isinstance(message, Data):
            yield message
            return
        wants_text = self._context.has_screen or self._context.quotes_lines
        for text in self._gunzip.unpack(message.content):
            if wants_text and (self._gunzip.is_gzip or not self._can_reread):
                yield from self._spool.append(text)
            yield Data(text, message.share_read)

    def check(self) -> None:
        """Raise the `OSError` again that ended the unpacking, if one did."""
        self._gunzip.check()

    def close(self) -> None:
        self._spool.close()
