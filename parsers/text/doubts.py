"""What a line of text looks like by itself: a record, or else what speaks against that."""

import re
from enum import StrEnum, auto

from runwatch.core.line_kinds import Doubt
from runwatch.core.names.made_up_keys import INDEX
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import COUNTERS, MEASURES, RESULTS, SETTINGS, Quantity, Variant
from runwatch.core.names.words import words_of
from runwatch.core.notes import ENDS, TROUBLES, NoteKind
from runwatch.parsers.text.pairs import Pairs
from runwatch.parsers.text.prefix import Prefix
from runwatch.parsers.values.numbers import masked_pattern

# More unexplained words than this beside a value make a sentence of the line.
MOST_STRAY_WORDS = 3

# A line that opens with one of these looks back or ahead, and is no point on the curve.
_NOT_NOW = re.compile(
    r"best|resum(?:e|ed|ing)|load(?:ed|ing)?|restor(?:e|ed|ing)|sav(?:e|ed|ing)"
    r"|wandb|previous|lowest|early|new"
)
_NOT_A_HEADING = re.compile(
    _NOT_NOW.pattern + r"|summary|from|checkpoint|warm\w*|every|per|will|until|than|improve\w*"
)
_DUMP_WORDS = frozenset(
    {"namespace", "parameter", "params", "args", "arguments", "config", "hyperparameters"}
)
_WORDY_VALUE = re.compile(r"""[:=] ?(?:(?:None|[Tt]rue|[Ff]alse|null)\b|['"][A-Za-z/.])""")
_USED_MEMORY_WORDS = frozenset({"usage", "used", "allocated", "reserved", "peak"})
_DOTTED = masked_pattern(r"[^#]{0,80}\.\.")
_SUMMING_WORDS = frozenset({"summary", "averaged"})
_OF_A_RECORD = COUNTERS | RESULTS
_COMPLAINTS = ("WARN", "ERROR")


class Use(StrEnum):
    COUNTED = auto()  # a record that says where in training it stands
    RESULT = auto()  # a record of a loss or a score, which the lines before it place
    PLAIN = auto()  # a record of values that have no known meaning
    LOOSE = auto()  # a record among records, and a setting elsewhere
    ANNOTATION = auto()  # the text before a JSON object, whose values belong to that object
    DOUBTED = auto()


def use_of(pairs: Pairs, prefix: Prefix, note: NoteKind | None) -> Use | Doubt:
    if not pairs.fields:
        return Doubt.SETTINGS if _WORDY_VALUE.search(prefix.message) else Doubt.NAMELESS
    if _is_trial(pairs):
        return Use.PLAIN
    if _is_dump(pairs, prefix.message):
        return Doubt.SETTINGS
    if _looks_elsewhere(pairs, note):
        return Doubt.LOOKS_BACK
    opening = [*pairs.opening_words, *words_of(pairs.fields[0].key)[:1]]
    # An evaluation's summary is its result, while the training has a curve of its own.
    if _SUMMING_WORDS.intersection(opening) and not (pairs.has_result and pairs.has_held_out):
        return Doubt.SUMS_UP
    has_result = pairs.has_result
    is_counted = pairs.has(COUNTERS) or (has_result and pairs.fields[0].key == INDEX)
    if note and not has_result and note is not NoteKind.EVALUATION:
        return Doubt.WARNING if note in TROUBLES else Doubt.SENTENCE
    if is_counted and (has_result or _is_status(pairs, prefix.level)):
        return Use.COUNTED
    if note in TROUBLES or prefix.level.startswith(_COMPLAINTS):
        return Doubt.WARNING
    if _reports_a_result(pairs, prefix.message):
        return Use.RESULT
    return _use_of_the_rest(pairs, prefix.message)


def _is_trial(pairs: Pairs) -> bool:
    """A row of a benchmark: settings, then what they measured."""
    quantities = pairs.quantities
    is_bare = len(pairs.stray_words) <= 2 and len(quantities) > 1 and not pairs.has(COUNTERS)
    return (
        is_bare and quantities[0] is Quantity.SETTING and (pairs.has(MEASURES) or pairs.has_failed)
    )


def _is_dump(pairs: Pairs, message: str) -> bool:
    quantities = pairs.quantities
    # Among records, a lone `total steps` is the count so far.
    if (
        quantities == [Quantity.TOTAL_STEPS]
        and meaning_of(pairs.fields[0].key).variant is not Variant.LIMIT
    ):
        return False
    named = sum(map(SETTINGS.__contains__, quantities))
    known = len(quantities) - named - quantities.count(Quantity.OTHER)
    settings = named + len(_WORDY_VALUE.findall(message))
    if pairs.has_result and pairs.has(COUNTERS):
        return settings > 2 * known + 2 or "namespace" in pairs.opening_words
    if _DUMP_WORDS.intersection(pairs.opening_words) and pairs.explicit:
        return True
    return settings > (known if pairs.has(_OF_A_RECORD) else 0)


def _looks_elsewhere(pairs: Pairs, note: NoteKind | None) -> bool:
    opening = [*pairs.opening_words[-6:], *words_of(pairs.fields[0].key)[:1]]
    if any(map(_NOT_NOW.fullmatch, opening)):
        return True
    is_closing = note in ENDS or "final" in opening
    return is_closing and not pairs.has_held_out and not pairs.has({Quantity.STEP})


def _is_status(pairs: Pairs, level: str) -> bool:
    """A counter with no result beside it: a heading, or a line of other values."""
    values, stray = len(pairs.fields) - pairs.quantities.count(Quantity.OF), pairs.stray_words
    if values > MOST_STRAY_WORDS and len(stray) <= values:
        return True
    if level.startswith(_COMPLAINTS) or len(stray) > MOST_STRAY_WORDS:
        return False
    key = pairs.fields[0].key
    # `iters: 200` is a setting, and the `3/10` of a sentence may count anything.
    is_doubtful = key.lower().endswith("s") or (key == "step" and stray and not pairs.explicit)
    return not (values == 1 and is_doubtful) and not any(map(_NOT_A_HEADING.fullmatch, stray))


def _reports_a_result(pairs: Pairs, message: str) -> bool:
    meanings = [meaning_of(field.key) for field in pairs.fields]
    results = [meaning for meaning in meanings if meaning.quantity in RESULTS]
    if not results or len(pairs.stray_words) > 2 * MOST_STRAY_WORDS + len(meanings):
        return False
    if message.endswith(",") or (_DOTTED.match(message) and len(meanings) == 1):
        return False
    # A sentence that a model wrote may speak of a cost or a score.
    if (
        not pairs.explicit
        and len(results) == 1
        and results[0].variant is not Variant.MAIN
        and pairs.stray_words[1:]
    ):
        return False
    if len(pairs.fields) == 1 and len(pairs.fields[0].key) == 1:  # `L = 3` may be anything
        return False
    if len(results) > 1 or results[0].evaluation:
        return True
    return results[0].variant is not Variant.PART and (
        len(meanings) > 1 or not message.startswith("  ")
    )


def _use_of_the_rest(pairs: Pairs, message: str) -> Use | Doubt:
    stray, count = len(pairs.stray_words), len(pairs.fields)
    if stray > MOST_STRAY_WORDS or pairs.unnamed > count:
        return Doubt.SENTENCE
    memories = (f for f in pairs.fields if meaning_of(f.key).quantity is Quantity.MEMORY)
    if any(field.unit and _USED_MEMORY_WORDS & {*words_of(field.key)} for field in memories):
        return Use.PLAIN
    if pairs.explicit == count > 1 and not stray and "(" not in message[:40]:
        return Use.LOOSE if message.startswith("  ") or message.endswith(",") else Use.PLAIN
    is_known = pairs.quantities.count(Quantity.OTHER) < count
    return Use.LOOSE if is_known or (pairs.explicit and stray <= 1) else Doubt.NAMELESS
