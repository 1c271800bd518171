"""Reads JSON wherever it stands: a line each, behind a prefix, in an array or over many lines."""

import re
from collections.abc import Collection

from runwatch.core.vocabulary import EVALUATION_WORDS, RESULTS, TRAINING_WORDS, Quantity, meaning_of
from runwatch.parsers.cells import add_cells
from runwatch.parsers.collector import Collector
from runwatch.parsers.documents import LARGEST_DOCUMENT_BYTES, OpenObject, inner_rows, parsed
from runwatch.parsers.facts import settings_in
from runwatch.parsers.lines import Lines
from runwatch.parsers.numbers import decoded
from runwatch.parsers.rows import Row, Rows, Standing, facts_of, flattened, message_of
from runwatch.parsers.uniform import read_uniform

JSON_LINES, JSON_DOCUMENT = "jsonl", "json"
# Stands in for the object, when the text before it goes on to the reader of text.
OBJECT_MARK = "{…}"

_START = re.compile(rb'\{\s*+(?:"|\|?\s*+$)')
_FRAME = b" \t|,[]"  # the bars of a pasted table, and an array's own marks
_PHASE = re.compile(rf"(?i)\b({'|'.join([*EVALUATION_WORDS, *TRAINING_WORDS])})\b(?![./])".encode())
_LONGEST_PREFIX = 400


class ObjectReader:
    def __init__(self, named_keys: Collection[str] = ()) -> None:
        self._rows = Rows(named_keys)
        self._open: OpenObject | None = None
        self._open_prefix = b""
        self._is_in_array = False
        self._has_records = False
        self.is_document = False

    @property
    def is_mid_document(self) -> bool:
        return self._open is not None or self._is_in_array

    def take(self, lines: Lines, out: Collector) -> Lines:
        self._out = out
        self._left: list[tuple[int, bytes]] = []
        if not (self.is_mid_document or lines.texts[0].startswith(b"{")):
            if b"{" not in lines.joined and (self._has_records or b"[" not in lines.texts):
                return lines
        index = 0
        while index < len(lines):
            stop = index + 1
            if self._has_records and not self.is_mid_document:
                index, stop = read_uniform(lines, index, out, self._rows, JSON_LINES)
            for place, text in zip(
                lines.places[index:stop].tolist(), lines.texts[index:stop], strict=True
            ):
                self._read_line(place, text)
            index = stop
        self._rows.flush(out, JSON_DOCUMENT if self.is_document else JSON_LINES)
        return Lines.of(self._left)

    def is_whole(self, text: bytes) -> bool | None:
        """Whether a line that has no newline yet is complete; None if it is no JSON."""
        if self._open:
            return self._open.closes_with(text)
        if not (start := _START.search(text)):
            return None
        return OpenObject().add(text[start.start() :], 0) is not None and (
            not text.lstrip().startswith(b"[{") or text.rstrip().endswith((b"]", b"}", b","))
        )

    def _read_line(self, place: int, text: bytes) -> None:
        if self._open:
            inner = text.strip(b" \t|")
            if self._open.accepts(
                inner if text[:1] != b" " else b" " * inner.startswith(b"{") + inner
            ):
                self._continue(place, inner)
                return
            self._abandon(place, "JSON that breaks off")
        start = _START.search(text) if b"{" in text else None
        prefix = text[: start.start()] if start else text
        if prefix.strip(b" \t|") == b"[" and not self._has_records:
            self._is_in_array = self.is_document = True
        elif not start or len(prefix) > _LONGEST_PREFIX:
            if text.strip(_FRAME):
                self._left.append((place, text))
            if text.strip(b" \t|,"):
                self._is_in_array = False
            return
        if start:
            self._begin(place, prefix, text[start.start() :])

    def _begin(self, place: int, prefix: bytes, text: bytes) -> None:
        prefix = prefix if prefix.strip(_FRAME) else b""
        if isinstance(tree := parsed(text.rstrip(_FRAME)), dict):
            self._read_object(place, prefix, tree, [])
            self._is_in_array &= not text.rstrip(b" \t|").endswith(b"]")
            return
        self._open, self._open_prefix = OpenObject(), prefix
        self._continue(place, text.rstrip(b" \t|"))
        if self._open and not text.rstrip(b" \t|").endswith((b"{", b"[", b",")):
            self._abandon(place, "JSON that breaks off")

    def _continue(self, place: int, text: bytes) -> None:
        line = self._out.line_of(place)
        while (found := self._open) and (rest := found.add(text, line)) is not None:
            if not isinstance(tree := parsed(b"\n".join(found.pieces)), dict):
                self._abandon(place, "not valid JSON")
                return
            self._open = None
            place = self._read_object(place, self._open_prefix, tree, found.opening_lines)
            # Several objects share a line in an array, and where two processes wrote at once.
            start = _START.search(rest, 0, 16)
            self._is_in_array &= bool(start) or b"]" not in rest
            if start:
                self._open, self._open_prefix, text = OpenObject(), b"", rest[start.start() :]
        if self._open and self._open.size > LARGEST_DOCUMENT_BYTES:
            self._abandon(place, f"a JSON document of over {LARGEST_DOCUMENT_BYTES >> 20} MiB")

    def _abandon(self, place: int, reason: str) -> None:
        assert self._open
        pieces, line, self._open = self._open.pieces, self._open.opening_lines[0], None
        if (not self._open_prefix and pieces[0] != b"{") or "MiB" in reason:
            self._out.skip(line, reason, pieces[0])
        elif len(pieces) == 1 and line == self._out.line_of(place):
            self._left.append((place, self._open_prefix + pieces[0]))
        else:  # a dump of settings, in another syntax or mixed with other output
            for piece in pieces[:1000]:
                self._out.facts(place, settings_in(decoded(piece[:1000])))

    def _read_object(
        self, place: int, prefix: bytes, tree: dict[str, object], opening_lines: list[int]
    ) -> int:
        """Gives the next free place."""
        out, row = self._out, flattened(tree)
        if not (self._has_records or prefix or self._is_in_array):
            if (end := self._read_document(place, tree, opening_lines)) > place:
                out.facts(place, facts_of(row))
                return end
        message = message_of(row)
        if message and not self._is_in_array and not _has_result(row):
            if not self._rows.counts(
                {key: row[key] for key in row if not _is_time(key)}, Standing.QUOTED
            ):
                if "error" not in row or not self._rows.last_keys:
                    return self._unwrap(place, row, message)
        phases = _PHASE.findall(prefix)
        phase = phases[-1].decode().lower() if phases else None
        standing = Standing.QUOTED if prefix or len(set(opening_lines)) > 1 else Standing.BARE
        if self._is_in_array:
            standing = Standing.LISTED
        if self._rows.add(out, place, row, standing, phase if phase in EVALUATION_WORDS else None):
            self._has_records = True
            if opening_lines:
                out.move(place, opening_lines[0])
        if prefix:
            self._left.append((place, prefix + OBJECT_MARK.encode()))
        return place + 1

    def _read_document(self, place: int, tree: dict[str, object], opening_lines: list[int]) -> int:
        inner = inner_rows(tree)
        if not any(self._rows.counts(each.row, Standing.BARE) for each in inner[:8]):
            return place
        self._has_records = self.is_document = True
        for at, (row, ordinal, phase) in enumerate(inner, place):
            standing = Standing.BARE if ordinal else Standing.LISTED
            if self._rows.add(self._out, at, row, standing, phase) and ordinal < len(opening_lines):
                self._out.move(at, opening_lines[ordinal])
        return place + len(inner)

    def _unwrap(self, place: int, row: Row, message: str) -> int:
        """The message goes on as text, and keeps the time of its wrapper."""
        texts = [text for text in re.split(r"[\n\r\x08\0]", message) if text]
        placed = [(at, text.encode(errors="replace")) for at, text in enumerate(texts, place)]
        self._left += placed
        for key in filter(_is_time, row):
            add_cells(self._out, key, Lines.of(placed).places, [row[key]] * len(placed))
        return place + len(placed)


def _is_time(key: str) -> bool:
    return meaning_of(key).quantity is Quantity.TIME


def _has_result(row: Row) -> bool:
    return any(meaning_of(key).quantity in RESULTS and not isinstance(row[key], str) for key in row)
