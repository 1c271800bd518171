"""Brings a file's bytes to UTF-8, and refuses those that are no text."""

import codecs
import re

from runwatch.core.errors import UsageError

SNIFFED_BYTES = 16

_SIGNATURES = {
    rb"PK\x03\x04": "a zip archive, such as a PyTorch checkpoint",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"\x93NUMPY|\x89HDF|PAR1\x15|[^\0].{3}\0{4}\{\"": "a file of arrays",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|%PDF-": "a picture or a document",
    rb"\x7fELF": "a program",
    rb"SQLite format": "a database",
    rb"\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY|\x1f\x8b": "compressed; unpack it into `runwatch -`",
}
_ENCODINGS = (
    (rb"\xff\xfe\0\0", "utf-32-le"),
    (rb"\xff\xfe|(?:[\t-~]\0){4}", "utf-16-le"),
    (rb"\xfe\xff|(?:\0[\t-~]){4}", "utf-16-be"),
)
# A run of NULs counts once: a crash or a truncation leaves them in any log.
_NOT_TEXT = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]|(?<!\0)\0")
_JUDGED_BYTES = 2048
_MOST_NOT_TEXT = 48


class Decoder:
    def __init__(self, start: bytes) -> None:
        for signature, kind in _SIGNATURES.items():
            if re.match(signature, start, re.DOTALL):
                raise UsageError(f"not a log: it is {kind}")
        self.encoding = next((name for mark, name in _ENCODINGS if re.match(mark, start)), "utf-8")
        self._wide = None
        if self.encoding != "utf-8":
            self._wide = codecs.getincrementaldecoder(self.encoding)("replace")
        self._start = b""

    def decode(self, data: bytes) -> bytes:
        if self._wide:
            data = self._wide.decode(data).encode(errors="replace")
        if not self._start:
            data = data.removeprefix(codecs.BOM_UTF8)
        if len(self._start) < _JUDGED_BYTES:
            self._start += data[: _JUDGED_BYTES - len(self._start)]
            self._refuse_beyond(_MOST_NOT_TEXT)
        return data

    def settle(self) -> None:
        """A short file is judged by its share of odd bytes."""
        self._refuse_beyond(max(3, len(self._start) // 20))

    def _refuse_beyond(self, most: int) -> None:
        if len(_NOT_TEXT.findall(self._start)) > most:
            raise UsageError("not a log: it is binary data")
