"""Spares a text the regular expressions that cannot match in it, which are nearly all.

A search costs microseconds, and a new line meets hundreds. So the clues in a text are found once,
from its pieces, and an expression is compiled and tried only where its own are among them.

Each alternative of an expression has a run of bits in one long number: one for each clue that it
needs, and one above them. Adding 1 to a run carries into that last bit only if all its clues are
there, so one addition tests every expression.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

from runwatch.core.clues import clues_of

Answer = TypeVar("Answer")
Replacement = str | Callable[[re.Match[str]], str]

_MOST_PIECES = 20_000
_LONGEST_REMEMBERED = 80
_MOST_CHOICES = 4096
# A line is asked about whole, without its prefix, and in another spelling.
_LATEST_TEXTS = 8

_LETTERS = b"abcdefghijklmnopqrstuvwxyz"
_NO_LETTERS = bytes(range(256)).translate(None, _LETTERS)
_ONLY_LETTERS = bytes.maketrans(_NO_LETTERS, b" " * len(_NO_LETTERS))
_WITHOUT_LETTERS = bytes.maketrans(_LETTERS, b" " * len(_LETTERS))
# Case does not count, and digits are all alike. Beyond ASCII, a character is only its first byte
# in UTF-8, and those of two bytes, among which are the other alphabets with a case, are all alike.
_PLAIN = bytes.maketrans(
    _LETTERS.upper() + b"123456789" + bytes(range(0xC0, 0xE0)), _LETTERS + b"0" * 9 + b"\xc0" * 32
)
_LATER_BYTES = bytes(range(0x80, 0xC0))

# Clues by their bytes, one to a level: the bits of the clue that ends there, and those that go on.
_Tree = dict[int, tuple[int, "_Tree"]]


class Sieve:
    """For expressions that meet the same texts. They are added at import, before threads share it.

    `stand_in` is a character of the texts, and what the expressions have in place of its like.
    """

    def __init__(
        self,
        compiled: Callable[[str], re.Pattern[str]] = re.compile,
        stand_in: tuple[str, str] = (" ", " "),
    ) -> None:
        self.compiled = compiled
        found, written = (each.encode()[:1] for each in stand_in)
        self._plain = _PLAIN.replace(found, written)
        self._pieces = _PieceClues()
        self._width = self._ones = self._carries = 0
        self.met_in = lru_cache(_LATEST_TEXTS)(self._met_in)

    def add(self, source: str) -> int:
        """The bits of its alternatives, as `met_in` gives them."""
        before = self._carries
        for clues in clues_of(source):
            self._ones |= 1 << self._width
            for clue in clues:
                for text in clue:
                    self._pieces.look_for(self._simplified(text), self._width)
                self._width += 1
            self._carries |= 1 << self._width
            self._width += 1
        self.met_in.cache_clear()
        return self._carries - before

    def _met_in(self, text: str) -> int:
        """The alternatives that have all their clues in it."""
        plain, pieces, clues = self._simplified(text), self._pieces, 0
        for piece in plain.translate(_ONLY_LETTERS).split():
            clues |= pieces[piece]
        for piece in plain.translate(_WITHOUT_LETTERS).split():
            clues |= pieces[piece]
        return (clues + self._ones) & self._carries

    def _simplified(self, text: str) -> bytes:
        return text.encode("utf-8", "replace").translate(self._plain, _LATER_BYTES)


class _PieceClues(dict[bytes, int]):
    __slots__ = ("_longest", "_tree")

    def __init__(self) -> None:
        self._tree: _Tree = {}
        self._longest = 0

    def look_for(self, text: bytes, bit: int) -> None:
        node = self._tree
        for byte in text[:-1]:
            node = node.setdefault(byte, (0, {}))[1]
        bits, longer = node.get(text[-1], (0, {}))
        node[text[-1]] = bits | 1 << bit, longer
        self._longest = max(self._longest, len(text))
        self.clear()

    def __missing__(self, piece: bytes) -> int:
        clues, spaced, root, longest = 0, b" %b " % piece, self._tree, self._longest
        for start in range(len(piece) + 1):
            node = root
            for byte in spaced[start : start + longest]:
                if byte not in node:
                    break
                bits, node = node[byte]
                if bits:
                    clues |= bits
        if len(self) >= _MOST_PIECES:
            self.clear()
        if len(piece) <= _LONGEST_REMEMBERED:
            self[piece] = clues
        return clues


class Sifted:
    """A regular expression behind a sieve."""

    def __init__(self, sieve: Sieve, source: str) -> None:
        self._compiled, self._met_in, self._source = sieve.compiled, sieve.met_in, source
        self.bits = sieve.add(source)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return self._compiled(self._source)

    def may_match(self, text: str) -> bool:
        return self._met_in(text) & self.bits != 0

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(text) if self._met_in(text) & self.bits else None

    def sub(self, replacement: Replacement, text: str) -> str:
        return self.pattern.sub(replacement, text) if self._met_in(text) & self.bits else text


class Rules(Generic[Answer]):
    """Regular expressions in order, each with what a match means."""

    def __init__(self, sieve: Sieve, rules: Iterable[tuple[str, Answer]]) -> None:
        self._met_in = sieve.met_in
        self._rules = [(Sifted(sieve, source), answer) for source, answer in rules]
        self._bits = [rule.bits for rule, _ in self._rules]
        self.bits = sum(self._bits)
        self._chosen = lru_cache(_MOST_CHOICES)(self._choose)

    def candidates(self, text: str) -> tuple[tuple[int, re.Pattern[str], Answer], ...]:
        """The rules that may match, each with its position."""
        return self._chosen(self._met_in(text) & self.bits)

    def first(self, text: str, in_lower_case: bool = False) -> Answer | None:
        if met := self._met_in(text) & self.bits:
            text = text.lower() if in_lower_case else text
            for _, pattern, answer in self._chosen(met):
                if pattern.search(text):
                    return answer
        return None

    def _choose(self, met: int) -> tuple[tuple[int, re.Pattern[str], Answer], ...]:
        chosen = []
        while met:
            at = bisect_left(self._bits, met & -met)  # whose is the lowest bit
            rule, answer = self._rules[at]
            chosen.append((at, rule.pattern, answer))
            met &= ~rule.bits
        return tuple(chosen)
