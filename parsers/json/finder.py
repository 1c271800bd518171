"""Finds JSON wherever it stands: a line each, behind a prefix, in an array or over many lines."""

import json
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import cached_property

import orjson

from runwatch.core.encoding import decoded
from runwatch.parsers.collector import Collector
from runwatch.parsers.config_lines import settings_in
from runwatch.parsers.json.objects import Found, TreeReader
from runwatch.parsers.json.same_keys import read_uniform
from runwatch.parsers.lines import LONGEST_LINE_BYTES, Lines

JSON_LINES, JSON_DOCUMENT = "jsonl", "json"
LARGEST_DOCUMENT_BYTES = LONGEST_LINE_BYTES

_START = re.compile(rb'(?m)\{[ \t]*+(?:"|\|?[ \t]*+$)')
_LAST_BRACKET = re.compile(rb"(?m)\[[ \t|]*+$")
_STRING = rb'"(?>(?:[^"\\]++|\\.)*)"'
_BRACE = re.compile(rb'(?>(?:[^{}"]++|' + _STRING + rb"?)*)([{}])")
_ONLY_JSON = re.compile(
    rb"(?>(?:[\s{}\[\],:]++|"
    + _STRING
    + rb"|-?(?:\d[\d.]*+(?>(?:[eE][-+]?\d++)?)(?=\s*+(?:[,\]}]|$))"
    rb"|Infinity)|true|false|null|NaN)*)"
)
_LAST_COMMA = re.compile(rb",(?=\s*+[}\]])")
_PASTE = b" \t|"  # the bars of a table that the log was pasted from
# `in` finds a number in bytes several times as fast as it finds bytes.
_OPENING_BRACE, _CLOSING_BRACE = b"{}"
_FRAME = _PASTE + b",[]"
_LONGEST_PREFIX = 400
_MOST_SALVAGED = 1000
# So many lines of other text are passed on faster as one piece.
_FEWEST_PASSED_ON = 32


class _OpenObject:
    """An object whose closing brace has not come yet."""

    def __init__(self, prefix: bytes = b"") -> None:
        self.prefix = prefix
        self.pieces: list[bytes] = []
        self.opening_lines: list[int] = []  # of each object in it, itself first
        self.size = 0
        self._depth = 0

    def accepts(self, line: bytes, bare: bytes) -> bool:
        if bare.startswith(b'"'):
            return True
        if line.lstrip(b"|").startswith((b'{"', b' {"')):
            # Unless this is an element of a list, the line before was torn.
            return self.pieces[-1].endswith((b"[", b"},"))
        return bool(_ONLY_JSON.fullmatch(bare))

    def closes_with(self, text: bytes) -> bool:
        return sum(1 if brace[1] == b"}" else -1 for brace in _braces(text)) >= self._depth

    def add_members(self, texts: list[bytes], start: int) -> int:
        """Takes lines that start with a string and hold no brace. Gives where it stopped."""
        for index in range(start, len(texts)):
            bare = texts[index].strip(_PASTE)
            size = self.size + len(bare) + 1
            has_brace = _OPENING_BRACE in bare or _CLOSING_BRACE in bare
            if has_brace or bare[:1] != b'"' or size > LARGEST_DOCUMENT_BYTES:
                return index
            self.pieces.append(bare)
            self.size = size
        return len(texts)

    def add(self, text: bytes, start: int, line: int) -> int | None:
        """Takes a line from `start`. Once the object is closed, gives where it ended."""
        has_brace = _OPENING_BRACE in text or _CLOSING_BRACE in text
        for brace in _braces(text, start) if has_brace else ():
            if brace[1] == b"{":
                self._depth += 1
                self.opening_lines.append(line)
            elif self._depth > 1:
                self._depth -= 1
            else:
                self.pieces.append(text[start : brace.end()])
                return brace.end()
        self.pieces.append(text[start:])
        self.size += len(text) - start + 1
        return None


class ObjectReader:
    def __init__(self, named_keys: Collection[str] = ()) -> None:
        self._trees = TreeReader(named_keys)
        self._open: _OpenObject | None = None
        self._is_in_array = False
        self._is_overlarge = False

    @property
    def is_document(self) -> bool:
        return self._trees.is_document

    @property
    def is_mid_document(self) -> bool:
        return self._open is not None or self._is_in_array or self._is_overlarge

    def take(self, lines: Lines, out: Collector) -> Lines:
        trees = self._trees
        if not self._may_hold_json(lines):
            return lines
        index, texts, places = 0, lines.texts, lines.places
        left, openings = list[Lines](), _Openings(lines)
        while index < len(texts):
            if self.is_mid_document:
                self._read_line(texts[index], places.item(index), out)
                index = self._open.add_members(texts, index + 1) if self._open else index + 1
                continue
            stop = openings.next_from(index)
            if stop - index < _FEWEST_PASSED_ON:
                trees.texts += zip(places[index:stop].tolist(), texts[index:stop], strict=True)
            else:
                left += [Lines.of(trees.texts), lines.between(index, stop)]
                trees.texts = []
            if (index := stop) == len(texts):
                break
            stop = index + 1
            if trees.has_records:
                index, stop = read_uniform(lines, index, out, trees.rows, JSON_LINES)
            for place, text in zip(places[index:stop].tolist(), texts[index:stop], strict=True):
                self._read_line(text, place, out)
            index = stop
        trees.rows.flush(out, JSON_DOCUMENT if self.is_document else JSON_LINES)
        left.append(Lines.of(trees.texts))
        trees.texts = []
        return Lines.chained(left)

    def is_whole(self, text: bytes) -> bool | None:
        """Whether a line that has no newline yet is complete; None if it is no JSON."""
        if self._open:
            return self._open.closes_with(text)
        if not (start := _START.search(text)):
            return None
        is_closed = _OpenObject().add(text, start.start(), 0) is not None
        is_array = text.lstrip().startswith(b"[{")
        return is_closed and (not is_array or text.rstrip().endswith((b"]", b"}", b",")))

    def _may_hold_json(self, lines: Lines) -> bool:
        if self.is_mid_document or lines.texts[0].startswith(b"{"):
            return True
        if (brace := lines.joined.find(b"{")) >= 0 and _START.search(lines.joined, brace):
            return True
        return lines.texts[-1].strip(_PASTE) == b"["

    def _read_line(self, text: bytes, place: int, out: Collector) -> None:
        if self._is_overlarge:  # its pieces would be misread, up to the brace that closes it
            self._is_overlarge = not text.startswith(b"}")
            return
        if self._open:
            if self._open.accepts(text, bare := text.strip(_PASTE)):
                self._continue(bare, place, out)
                return
            self._abandon("JSON that breaks off", place, out)
        if text.startswith(b'{"'):  # as JSON Lines do, with no prefix to look at
            self._begin(b"", text, place, out)
            return
        start = _START.search(text) if _OPENING_BRACE in text else None
        prefix = text[: start.start()] if start else text
        opens_array = prefix.strip(_PASTE) == b"[" and not self._trees.has_records
        if start and len(prefix) <= _LONGEST_PREFIX:
            self._is_in_array |= opens_array
            self._begin(prefix if prefix.strip(_FRAME) else b"", text[start.start() :], place, out)
        else:
            self._trees.texts.append((place, text))
            self._is_in_array = opens_array or (self._is_in_array and text.strip(_PASTE) == b",")

    def _begin(self, prefix: bytes, text: bytes, place: int, out: Collector) -> None:
        text = text.rstrip(_PASTE)
        if isinstance(tree := _parsed(text.rstrip(_FRAME)), dict):
            if prefix or self._is_in_array or not self._trees.take_if_plain(tree, place):
                self._trees.read(Found(tree, prefix, (), self._is_in_array), place, out)
                self._is_in_array &= not text.endswith(b"]")
            return
        self._open = _OpenObject(prefix)
        self._continue(text, place, out)
        if self._open and not text.endswith((b"{", b"[", b",")):
            self._abandon("JSON that breaks off", place, out)

    def _continue(self, text: bytes, place: int, out: Collector) -> None:
        line, start = out.line_of(place), 0
        while (each := self._open) and (end := each.add(text, start, line)) is not None:
            if not isinstance(tree := _parsed(b"\n".join(each.pieces)), dict):
                self._abandon("not valid JSON", place, out, text[end:])
                return
            found = Found(tree, each.prefix, each.opening_lines, self._is_in_array)
            place = self._trees.read(found, place, out)
            # Several objects share a line in an array, and where two processes wrote at once.
            following = _START.search(text, end, end + 16)
            self._is_in_array &= bool(following) or b"]" not in text[end:]
            self._open, start = (_OpenObject(), following.start()) if following else (None, 0)
        if self._open and self._open.size > LARGEST_DOCUMENT_BYTES:
            reason = f"a JSON document of over {LARGEST_DOCUMENT_BYTES >> 20} MiB"
            out.skip(self._open.opening_lines[0], reason, self._open.pieces[0])
            self._open, self._is_overlarge = None, True

    def _abandon(self, reason: str, place: int, out: Collector, rest: bytes = b"") -> None:
        assert self._open
        broken, self._open = self._open, None
        line, first = broken.opening_lines[0], broken.pieces[0]
        if not broken.prefix and first != b"{":
            out.skip(line, reason, first)
        elif line == out.line_of(place) and len(broken.pieces) == 1:
            self._trees.texts.append((place, broken.prefix + first + rest))
        else:  # a dump of settings, in another syntax or mixed with other output
            for piece in broken.pieces[:_MOST_SALVAGED]:
                out.facts(place, settings_in(decoded(piece[:_MOST_SALVAGED])))


class _Openings:
    """The lines that may open an object or an array."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines

    def next_from(self, start: int) -> int:
        if _START.match(self._lines.texts[start]):  # so JSON Lines need no search
            return start
        return self._all[bisect_left(self._all, start)]

    @cached_property
    def _all(self) -> list[int]:
        lines = self._lines
        return sorted([*lines.holding(_START), *lines.holding(_LAST_BRACKET), len(lines)])


def _parsed(text: bytes) -> object:
    """The JSON value, or None. Python's own reader takes the NaN that its writer emits."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        try:
            return json.loads(decoded(_LAST_COMMA.sub(b"", text)), parse_int=float, strict=False)
        except (ValueError, RecursionError):
            return None


def _braces(text: bytes, position: int = 0) -> Iterator[re.Match[bytes]]:
    while found := _BRACE.match(text, position):
        yield found
        position = found.end()
