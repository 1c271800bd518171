"""Passes over a model's samples unread: each has a shape of its own, which is costly to plan."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from runwatch.core.encoding import decoded
from runwatch.core.samples import FEWEST_SENTENCES, is_sentence
from runwatch.parsers.collector import Collector
from runwatch.parsers.config_lines import HAS_SAMPLES
from runwatch.parsers.lines import Lines

_LAST_BYTES = frozenset(b".?! " + "…".encode()[-1:])
_IS_LAST_BYTE = np.array([byte in _LAST_BYTES for byte in range(256)])
_IS_FIRST_BYTE = np.array([chr(byte).isupper() or chr(byte).isspace() for byte in range(256)])
_DIGITS = b"0123456789"
_CODE = re.compile(
    rb" *+(?:(?:def|class|import|from|for|while|if|elif|return|raise) |#+ )| ++\w++ [-+*/]?= "
)
_DECIMAL = re.compile(rb"\.(?<=\d\.)\d")
_OPERAND = re.compile(rb"[-+*/] \d++\.\d")
_MOST_REMEMBERED = 2**16


class Samples:
    def __init__(self) -> None:
        self._sentences = 0
        self._has_recurred: dict[int, bool] = {}  # by the hash of a line without its digits

    def without_samples(self, lines: Lines, out: Collector) -> Iterator[Lines]:
        """The lines to read, in pieces. Each is to be read before the next is asked for."""
        start, sentences = 0, self._new_sentences(lines)
        # A piece holds no more sentences than are still wanted, so none is read past the last.
        while indices := list(islice(sentences, FEWEST_SENTENCES - self._sentences)):
            yield lines.between(start, indices[-1] + 1)
            start, places = indices[-1] + 1, lines.places[indices].tolist()
            self._sentences += sum(map(out.is_between_records, places))
            if self._sentences == FEWEST_SENTENCES:
                out.facts(places[-1], [(HAS_SAMPLES, "")])
        rest = lines.between(start, len(lines))
        if self._sentences == FEWEST_SENTENCES:
            rest = rest.without(np.fromiter(map(self._is_sample, rest.texts), np.bool_, len(rest)))
        if rest:
            yield rest

    def _new_sentences(self, lines: Lines) -> Iterator[int]:
        first, last = lines.characters[lines.starts], lines.characters[lines.ends - 1]
        (indices,) = (_IS_FIRST_BYTE[first] & _IS_LAST_BYTE[last]).nonzero()
        for index in indices.tolist():
            if self._is_new(text := lines.texts[index]) and is_sentence(decoded(text)):
                yield index

    def _is_sample(self, text: bytes) -> bool:
        """The first of a kind of record must not be lost, so a line with a decimal is read."""
        if not (_CODE.match(text) or (text[-1] in _LAST_BYTES and is_sentence(decoded(text)))):
            return False
        has_value = _DECIMAL.search(_OPERAND.sub(b"", text) if text[:1] == b" " else text)
        return not has_value and self._is_new(text)

    def _is_new(self, text: bytes) -> bool:
        seen, key = self._has_recurred, hash(text.translate(None, _DIGITS))
        if len(seen) >= _MOST_REMEMBERED:
            kept = [each for each in seen if seen[each]][: _MOST_REMEMBERED // 2]
            seen = self._has_recurred = dict.fromkeys(kept, True)
        seen[key] = key in seen
        return not seen[key]
