"""What a log states about its run, apart from its records."""

import math
import re
from collections.abc import Iterable
from copy import copy
from functools import lru_cache
from string import ascii_letters

from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import Quantity
from runwatch.core.names.words import last_part, words_of
from runwatch.parsers.config_lines import (
    CAPACITY_BYTES,
    DECIMAL_MEMORY,
    DUMPED,
    GPU_MENTION,
    HAS_SAMPLES,
    OTHER_FACTS,
    TRACKED_NAME,
)

MOST_SETTINGS = 2000
_TRAITS = (DECIMAL_MEMORY, HAS_SAMPLES)
_NO_SETTINGS = (DUMPED, *OTHER_FACTS)
_MOST_MENTIONS = 16
_NAME_KEYS = ("run_name", "experiment_name", "exp_name")
_PLURAL_STEPS = ("steps", "iters", "iterations")
_OF_NO_NUMBER = frozenset(ascii_letters + "/[{(<") - frozenset("inIN")  # as its first character
_RUN_NAME = re.compile(r"(?!(?i:none|null)$)[\w.+=@ -]{1,80}")


class LoggedConfig:
    """A later launch may change a setting, so the last word counts."""

    def __init__(self) -> None:
        self.settings: dict[str, str] = {}
        self.numbers: dict[str, float] = {}  # by lower_snake_case name
        self.gpu_mentions: tuple[str, ...] = ()
        self.capacity_bytes: float | None = None
        self.traits: frozenset[str] = frozenset()  # of the log, such as that it has samples
        self.name: str | None = None
        self.tracked_name: str | None = None  # in a tracker's store
        self._dumped: dict[str, str] = {}  # only so that a repeat is no news
        self._totals: dict[Quantity, dict[str, tuple[int, float]]] = {}

    def add(self, facts: Iterable[tuple[int, str, str]]) -> list[tuple[int, str, str]]:
        """Gives those that were news."""
        news: list[tuple[int, str, str]] = []
        settings = self.settings
        for fact in facts:
            _, key, text = fact
            if settings.get(key) == text:
                continue
            is_plain = "\0" not in key or not key.startswith(_NO_SETTINGS)  # each has a NUL
            if not is_plain and self._is_known(key, text):
                continue
            if not news:  # snapshots hold on to the old mappings
                settings = self.settings = dict(settings)
                self.numbers = dict(self.numbers)
            news.append(fact)
            if not is_plain:
                self._take_other(key, text)
                continue
            if len(settings) < MOST_SETTINGS or key in settings:
                settings[key] = text
            if "name" in key.lower() and _name_of(key) in _NAME_KEYS and _RUN_NAME.fullmatch(text):
                self.name = text
            if (number := _number(text)) is not None:
                self._take_number(key, number)
        return news

    def _take_number(self, key: str, number: float) -> None:
        if key in self.settings:
            self.numbers[_name_of(key)] = number
        if total := _as_total(key):
            self._take_total(key, number, *total)

    def _is_known(self, key: str, text: str) -> bool:
        """Of a fact that is no plain setting."""
        if key.startswith(DUMPED):
            return self._dumped.get(key) == text
        if key == CAPACITY_BYTES:
            return self.capacity_bytes == float(text)
        if key == GPU_MENTION:
            return text in self.gpu_mentions or len(self.gpu_mentions) >= _MOST_MENTIONS
        return key in self.traits

    def copy(self) -> "LoggedConfig":
        other = copy(self)
        other._dumped = dict(self._dumped)
        other._totals = {quantity: dict(totals) for quantity, totals in self._totals.items()}
        return other

    def totals(self, quantity: Quantity) -> list[tuple[str, float]]:
        """Settings that may give the planned steps or epochs, the likeliest first."""
        found = reversed(self._totals.get(quantity, {}).items())
        return [(key, total) for key, (_, total) in sorted(found, key=lambda each: each[1][0])]

    def _take_total(self, key: str, number: float, quantity: Quantity, preference: int) -> None:
        totals = self._totals.setdefault(quantity, {})
        totals.pop(key, None)
        if 0 < number < math.inf and len(totals) < _MOST_MENTIONS:
            totals[key] = preference, number

    def _take_other(self, key: str, text: str) -> None:
        if key == CAPACITY_BYTES:
            self.capacity_bytes = float(text)
        elif key == GPU_MENTION:
            self.gpu_mentions += (text,)
        elif key == TRACKED_NAME:
            self.tracked_name = text
        elif key in _TRAITS:
            self.traits |= {key}
        else:
            self._dumped[key] = text


@lru_cache(maxsize=4096)
def _number(text: str) -> float | None:
    if text[:1] in _OF_NO_NUMBER:  # a failure takes long
        return None
    try:
        return float(text)
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def _name_of(key: str) -> str:
    name = "_".join(words_of(last_part(key)))
    return "epoch" if name in ("train_epoch", "training_epoch") else name


@lru_cache(maxsize=4096)
def _as_total(key: str) -> tuple[Quantity, int] | None:
    """What a setting may be the total of, and its preference."""
    quantity, preference, _, evaluation = meaning_of(last_part(key))
    if _name_of(key) in _PLURAL_STEPS:
        quantity, preference = Quantity.TOTAL_STEPS, 3
    is_total = quantity in (Quantity.TOTAL_STEPS, Quantity.TOTAL_EPOCHS) and not evaluation
    return (quantity, preference) if is_total else None
