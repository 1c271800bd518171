"""The general reader: the named values of a masked line of text."""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, repeat

from runwatch.core.line_kinds import MOST_SPARE_NUMBERS
from runwatch.core.names.made_up_keys import (
    BARE_COUNT,
    FLAG,
    INDEX,
    nameless_key,
    total_key,
)
from runwatch.core.names.patterns import is_marked_training, meaning_of
from runwatch.core.names.quantities import COUNTERS, RESULTS, SCORES, Quantity
from runwatch.core.names.words import (
    COMMON_COUNTER,
    EVALUATION_WORDS,
    TRAINING_OR_EVALUATION,
    TRAINING_WORDS,
    words_of,
)
from runwatch.core.units import SECONDS
from runwatch.parsers.text.key_names import naming
from runwatch.parsers.text.spellings import in_plain_spelling
from runwatch.parsers.values.formula import Field, Formula
from runwatch.parsers.values.numbers import masked_pattern, sifted_pattern
from runwatch.parsers.values.value import END_OF_VALUE, NOT_FINITE, Value, value_at

_LABEL_WORDS = 4
_SEPARATORS = " \t|,;()[]"
_NUMBER = masked_pattern("#")
_NUMBER_OR_WORD = masked_pattern(rf"#|{NOT_FINITE}")
_MAY_BE_NOT_FINITE = sifted_pattern(NOT_FINITE)
_WORD = re.compile(r"[^\W\d_][\w./-]*+")
_NAME_AFTER = masked_pattern(
    r" ((?:[^\W\d][\w/]{0,30} ){0,2}[^\W\d][\w/]{0,30})(?= *(?:[|,;)\]]|$))"
)
_MORE_OF_A_LIST = masked_pattern(rf"(?:[ ,|]++#(?={END_OF_VALUE}))+")
_COUNTED_NOUN = re.compile(r" ([a-z]{3,20}?)(?:(?<=batch)e)?s(?= *(?:[|,;)\]]|$))")
_GLUED_COUNTER = sifted_pattern(
    rf"(?i)(?:(?<![\w/.-])\b(?P<word>{COMMON_COUNTER}|ep)[-_]?"
    r"|^\W{0,4}\be(?=\d)(?=.{0,40}(?:loss|train)))"
    r"(?=[0123456789])(?P<count>\d{1,12})(?:/(?P<total>#)|\b)(?![./-])"
)
_PHASE = sifted_pattern(rf"(?i:{'|'.join(sorted(TRAINING_OR_EVALUATION))})\b")
_TELLING_BITS = _PHASE.bits | _MAY_BE_NOT_FINITE.bits | _GLUED_COUNTER.bits
_PHASE_AND_MORE = re.compile(r"(?i)\b(train|test|val|valid|eval)-(?=(?:log|set)\b)")
_NESTING = re.compile(r"""['"]([^'"]{1,60})['"]: ?\{|\{|\}""")


@dataclass(slots=True)
class Pairs:
    fields: list[Field]
    quantities: list[Quantity]  # of the fields
    # As many values with no name as can be stored, each with its turn: a line may list thousands.
    nameless: list[tuple[int, Formula, str | None]]
    stray_words: list[str]
    opening_words: list[str]  # the stray ones before any field
    evaluation: str | None = None  # set where the whole line is about evaluation
    explicit: int = 0  # how many values were joined to their names by `:` or `=`
    unnamed: int = 0  # how many have no name
    has_bare_count: bool = False  # its step is an `n/N` that has no name

    @property
    def label(self) -> str:
        return " ".join(self.opening_words[:_LABEL_WORDS])

    @property
    def nameless_fields(self) -> tuple[Field, ...]:
        label = self.label or (self.fields[0].key if self.fields else "")
        return tuple([_nameless_field(label, *each) for each in self.nameless])

    @property
    def has_result(self) -> bool:
        return self.has(RESULTS)

    @property
    def has_held_out(self) -> bool:
        return any(meaning_of(each.key).evaluation for each in self.fields)

    @property
    def has_failed(self) -> bool:
        return self.stray_words[-1:] == ["oom"]

    def has(self, quantities: Set[Quantity]) -> bool:
        return not quantities.isdisjoint(self.quantities)

    def says(self, words: Set[str]) -> bool:
        """Whether one of these stands among its stray words or in a name."""
        in_names = (word for each in self.fields for word in words_of(each.key))
        return not (words.isdisjoint(self.stray_words) and words.isdisjoint(in_names))


@lru_cache(maxsize=4096)
def _nameless_field(label: str, turn: int, formula: Formula, unit: str | None) -> Field:
    return Field(nameless_key(label, turn), formula, unit)


@lru_cache(maxsize=4096)
def _words_in(text: str) -> list[str]:
    if "-" in text and _PHASE_AND_MORE.search(text):
        text = _PHASE_AND_MORE.sub(r"\1 ", text)
    return [word.rstrip(".").lower() for word in _WORD.findall(text)]


def is_mere_words(text: str, met: int) -> bool:
    """Whether it surely has no value and names no phase, so that reading it would tell nothing."""
    return not met & _TELLING_BITS and (text.isascii() or not _NUMBER.search(text))


def read_pairs(text: str, evaluation: str | None = None) -> Pairs:
    return _Scan(evaluation).read(text)


class _Scan:
    def __init__(self, evaluation: str | None) -> None:
        self._pairs = Pairs([], [], [], [], [], evaluation)
        self._evaluation = evaluation
        self._keys: set[str] = set()
        self._sections: list[str] = []
        self._has_result = False
        self._count = 0
        self._last_quantity = Quantity.OTHER

    def read(self, text: str) -> Pairs:
        text = _GLUED_COUNTER.sub(self._take_glued_counter, in_plain_spelling(text))
        used = searched = 0
        starts = _NUMBER_OR_WORD if _MAY_BE_NOT_FINITE.may_match(text) else _NUMBER
        while found := starts.search(text, searched):
            end = self._read_value(text, used, found)
            used, searched = (used, found.end()) if end is None else (end, end)
        if rest := text[used:].strip(_SEPARATORS):
            self._pass_over(rest)
        if self._pairs.has_failed and self._pairs.fields:
            self._add([Field("oom", Formula(constant=1), FLAG)])
        return self._pairs

    def _take_glued_counter(self, glued: re.Match[str]) -> str:
        key = glued["word"] or "epoch"
        total = [Field(total_key(key), Formula.of(glued["total"]))] if glued["total"] else []
        self._add([Field(key, Formula(constant=int(glued["count"]))), *total])
        return "|"

    def _read_value(self, text: str, used: int, found: re.Match[str]) -> int | None:
        """Takes in one value, and says where it ends; None where it is only a word."""
        start, end = found.span()
        key, is_explicit, unused = naming(text[used:start])
        is_word = end - start > 1
        if is_word and not is_explicit and meaning_of(key).quantity is Quantity.OTHER:
            return None
        value = value_at(text, start, key)
        phase = _PHASE_AND_MORE.split(key.lower())[:2][-1] if "-" in key else key.lower()
        if phase in TRAINING_OR_EVALUATION:
            self._pass_over(f"{unused} {phase}")
            key = ""
        elif unused.strip(_SEPARATORS):
            self._pass_over(unused)
        if not value:
            self._pairs.stray_words += key.lower().split()
            return end
        self._count += 1
        if not key:
            return self._read_unnamed(text, start, value)
        self._pairs.explicit += is_explicit
        self._name(value, ".".join([*filter(None, self._sections), key]) if self._sections else key)
        return value.end

    def _read_unnamed(self, text: str, start: int, value: Value) -> int:
        unit = value.unit or ""
        if value.total and self._last_quantity in SCORES:  # its right answers, of so many
            pass
        elif value.total and not unit and not value.total_unit:
            if noun := _COUNTED_NOUN.match(text, value.end):
                self._name(value, noun[1])
                return noun.end()
            self._pairs.has_bare_count = not self._pairs.has(COUNTERS)
            self._name(value, BARE_COUNT if self._pairs.has_bare_count else "batch")
        elif "/" in unit.lstrip("/") or " per " in unit:
            self._name(value, "epoch time" if unit.endswith("s/epoch") else unit)
        elif unit in SECONDS:
            self._name(value, "time")
        elif after := _NAME_AFTER.match(text, value.end):
            self._name(value, after[1])
            return after.end()
        elif not self._keys and text[start - 1 : value.end + 1 : 2] == "[]":
            self._name(value, INDEX)
        else:
            return self._read_list(text, value)
        return value.end

    def _read_list(self, text: str, first: Value) -> int:
        """A value with no name, and the plain numbers that are listed after it."""
        pairs, more = self._pairs, _MORE_OF_A_LIST.match(text, first.end)
        marks = _NUMBER.findall(more[0]) if more else []
        if first.date is None and len(pairs.nameless) < MOST_SPARE_NUMBERS:
            pairs.nameless.append((self._count, first.formula, first.unit))
        if more:
            stored = map(Formula.of, marks[: MOST_SPARE_NUMBERS - len(pairs.nameless)])
            pairs.nameless += zip(count(self._count + 1), stored, repeat(None))
        pairs.unnamed += 1 + len(marks)
        self._count += len(marks)
        return more.end() if more else first.end

    def _name(self, value: Value, key: str) -> None:
        key = key[:-1] if value.total and key.lower() == "epochs" else key
        quantity, _, _, evaluation = meaning_of(key)
        if " " in key and (evaluation or not TRAINING_WORDS.isdisjoint(words_of(key)[:2])):
            self._evaluation = evaluation
        is_unmarked = self._evaluation and not (evaluation or is_marked_training(key))
        if is_unmarked and self._belongs_to_phase(quantity):
            key = f"{self._evaluation} {key}"
        self._last_quantity = quantity
        self._has_result |= quantity in RESULTS
        # Over the batches of an evaluation, the average is the result.
        is_one_batch = bool(self._pairs.evaluation) and self._pairs.has({Quantity.OF})
        self._add(value.fields(key, prefers_average=is_one_batch))

    def _belongs_to_phase(self, quantity: Quantity) -> bool:
        """On a line about evaluation all is evaluation's; after `val loss`, only the results."""
        if self._pairs.evaluation:
            return quantity not in (Quantity.EPOCH, Quantity.LR, Quantity.RANK)
        return quantity in RESULTS

    def _add(self, fields: list[Field]) -> None:
        if fields[0].key not in self._keys:
            self._pairs.fields += fields
            for each in fields:
                self._keys.add(each.key)
                self._pairs.quantities.append(meaning_of(each.key).quantity)

    def _pass_over(self, text: str) -> None:
        """Words that name no value may still open a section or change the phase."""
        for nesting in _NESTING.finditer(text) if "{" in text or "}" in text else ():
            if nesting[0] == "}":
                del self._sections[-1:]
            else:
                self._sections.append(nesting[1] or "")
        if not (words := _words_in(text)):
            return
        self._pairs.stray_words += words
        if not self._keys:
            self._pairs.opening_words += words
        for word in words:
            if word in TRAINING_OR_EVALUATION:
                self._evaluation = word if word in EVALUATION_WORDS else None
                only_epoch = COUNTERS.issuperset(self._pairs.quantities)
                if only_epoch or not self._has_result:
                    self._pairs.evaluation = self._evaluation
