"""The way in: bytes of any log go in, batches come out. It does no I/O."""

from runwatch.core.encoding import NARROW, Narrower, encoding_of
from runwatch.core.event_records import is_record_head
from runwatch.core.options import Options
from runwatch.core.transcript import is_transcript
from runwatch.parsers.batch import Batch
from runwatch.parsers.binary import TextCheck
from runwatch.parsers.formats import all_formats
from runwatch.parsers.readers import LineParser
from runwatch.parsers.trackers import tfevents

_SNIFFED_BYTES = 16
_STRUCTURES = ("csv", "json", "jsonl", "tensorboard", "text", "tsv")


def format_names() -> list[str]:
    """What `--format` accepts."""
    return sorted({*_STRUCTURES, *(each.name for each in all_formats())})


class Parser:
    """Gives the same records however the bytes are cut. Raises `UsageError` on binary data."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._start = b""
        self.is_transcript = False
        self._encoding = NARROW
        self._narrower = Narrower(NARROW)
        self._text: TextCheck | None = None
        self._events: tfevents.EventParser | None = None
        self._lines = LineParser(options)
        if options.format == tfevents.FORMAT_NAME:
            self._events = tfevents.EventParser()

    @property
    def is_binary(self) -> bool:
        return self._events is not None

    @property
    def encoding(self) -> str:
        return self._encoding

    @property
    def is_document(self) -> bool:
        return self._lines.objects.is_document

    @property
    def is_mid_document(self) -> bool:
        return self._lines.objects.is_mid_document

    def feed(self, data: bytes) -> Batch:
        if not (self._text or self._events):
            self._start += data
            if len(self._start) < _SNIFFED_BYTES:
                return Batch()
            data = self._begin()
        return self._parse(data)

    def settle(self) -> list[Batch]:
        """The input has ended or gone quiet, so read what is left if it looks whole."""
        batches = []
        # Fewer bytes could be the start of a byte order mark, and a NUL that of an event file.
        if len(self._start) > 3 and b"\0" not in self._start:
            batches.append(self._parse(self._begin()))
        if self._text:
            self._text.settle()
            batches.append(self._lines.settle())
        return batches

    def _begin(self) -> bytes:
        if is_transcript(self._start):
            self.is_transcript, self._events = True, None
            self._lines = LineParser(self._options, is_transcript=True)
        if is_record_head(self._start[:12]):
            self._events = tfevents.EventParser()
        else:
            start = self._start[:_SNIFFED_BYTES]
            self._encoding = encoding_of(start)
            self._narrower = Narrower(self._encoding)
            self._text = TextCheck(start, is_wide=self._encoding != NARROW)
        data, self._start = self._start, b""
        return data

    def _parse(self, data: bytes) -> Batch:
        if self._events:
            return self._events.feed(data)
        assert self._text
        data = self._narrower.feed(data)
        if not self.is_transcript:  # in which the job may have printed anything
            self._text.feed(data)
        return self._lines.feed(data)
