"""What a shape of line is: a record, a setting or mere talk."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum, auto

from runwatch.core.notes import NoteKind
from runwatch.core.vocabulary import (
    COUNTERS,
    EVALUATION_WORDS,
    INDEX,
    RESULTS,
    SETTINGS,
    TRAINING_WORDS,
    Quantity,
    meaning_of,
    words_of,
)
from runwatch.parsers.aligned import Header, as_pairs, header_of
from runwatch.parsers.bars import Bar, split_bar, without_keras_bar
from runwatch.parsers.formats import format_of_line
from runwatch.parsers.formula import Field
from runwatch.parsers.framework import Format
from runwatch.parsers.numbers import masked, masked_pattern
from runwatch.parsers.pairs import Pairs, read_pairs
from runwatch.parsers.prefix import Prefix, split_prefix
from runwatch.parsers.remarks import has_remark_words, remark_kind
from runwatch.parsers.trees import OBJECT_MARK


class Use(Enum):
    COUNTED = auto()  # a record that says where in training it stands
    RESULT = auto()  # a record of a loss or a score, which the lines before it place
    PLAIN = auto()  # a record of values that have no known meaning
    LOOSE = auto()  # a record among records, and a setting elsewhere
    ANNOTATION = auto()  # the text before a JSON object, whose values belong to that object
    SETTINGS = auto()
    TALK = auto()


@dataclass(frozen=True, eq=False)
class Plan:
    use: Use
    fields: tuple[Field, ...] = ()
    prefix: tuple[Field, ...] = ()
    remark: NoteKind | None = None
    evaluation: str | None = None  # the word by which the line speaks of evaluation
    sets_phase: bool = False  # `evaluation` holds for the lines that follow
    format: Format | None = None
    has_unnamed: bool = False  # it may be a row of a table
    header: Header | None = None
    is_row: bool = False

    @property
    def is_firm(self) -> bool:
        return self.use is Use.COUNTED or self.use is Use.RESULT

    @property
    def is_about_evaluation(self) -> bool:
        return any(meaning_of(field.key).evaluation for field in self.fields)

    @property
    def takes_phase(self) -> bool:
        return self.use in (Use.RESULT, Use.PLAIN, Use.LOOSE) and not self.sets_phase

    @property
    def stands_alone(self) -> bool:
        """Whether the lines around it cannot change what it means."""
        return self.use is Use.COUNTED and not self.remark and not self.has_unnamed


# A line that opens with one of these looks back or ahead, and is no point on the curve.
_NOT_NOW = re.compile(
    r"best|summary|averaged|resum\w*|load\w*|restor\w*|sav\w*|wandb|previous|lowest|early|new"
)
_NOT_A_HEADING = _NOT_NOW.pattern + r"|from|checkpoint|warm\w*|every|per|will|until|than|improve\w*"
_DUMP_WORDS = frozenset(
    {"namespace", "parameter", "params", "args", "arguments", "config", "hyperparameters"}
)
_WORDY_VALUE = re.compile(
    r"""[:=] ?(?:None\b|True\b|False\b|null\b|true\b|false\b|['"][A-Za-z/.])"""
)
_TRAINING_BAR_WORDS = TRAINING_WORDS | {"epoch", "epochs", "step", "steps", "iter", "iteration"}
_ENDINGS = (
    NoteKind.OOM,
    NoteKind.CAUGHT_OOM,
    NoteKind.ERROR,
    NoteKind.AFTERMATH,
    NoteKind.CANCELLED,
    NoteKind.NAN,
)
# More unexplained words than this beside a value make a sentence of the line.
_MOST_STRAY_WORDS = 3
_PROSE_WORDS = 9
_WORD = re.compile(r" [A-Za-z]{2}")
_MAY_HOLD_VALUES = masked_pattern(
    r"[=|{]|[a-z)'\"] ?:\W{0,4}#|#/#"
    r"|loss|acc|epoch|step|iter|reward|score|cost|eval|val(?!ue)|test|train"
)


class Planner:
    """Plans each shape once. `named_keys` are the user's, and always make a record."""

    # A log of ever new shapes must not fill the memory.
    MOST_PLANS = 20_000

    def __init__(self, named_keys: Collection[str] = (), forced: Format | None = None) -> None:
        self._named_keys = {words_of(key) for key in named_keys}
        self._forced = forced
        self._plans: dict[tuple[bytes, str | None, Header | None], Plan] = {}

    def plan(
        self, shape: bytes, evaluation: str | None = None, header: Header | None = None
    ) -> Plan:
        plan = self._plans.get((shape, evaluation, header))
        if plan is None:
            if len(self._plans) >= self.MOST_PLANS:
                self._plans.clear()
            plan = self._plan(masked(shape), evaluation, header)
            self._plans[shape, evaluation, header] = plan
        return plan

    def _plan(self, text: str, evaluation: str | None, header: Header | None) -> Plan:
        if not self._named_keys and _is_prose(text):
            prefix = split_prefix(text) if has_remark_words(text) else Prefix("")
            return Plan(Use.TALK, remark=remark_kind(prefix.message, prefix.level))
        framework = format_of_line(text, self._forced)
        prefix = split_prefix(framework.rewritten(text) if framework else text)
        message = without_keras_bar(prefix.message)
        if message.endswith(OBJECT_MARK):
            found = read_pairs(message).fields
            counters = (f for f in found if meaning_of(f.key).quantity in {*COUNTERS, Quantity.OF})
            return Plan(Use.ANNOTATION, tuple(counters), prefix.fields)
        remark = remark_kind(message, prefix.level)
        if bar := split_bar(message):
            plan = _plan_bar(bar, header)
        else:
            row = as_pairs(message, header) if header else None
            pairs = read_pairs(row or message, prefix.evaluation or evaluation)
            use = self._use(pairs, prefix, remark)
            if row and use is not Use.COUNTED:
                use = Use.RESULT if _has_result(pairs) else Use.PLAIN
            plan = replace(_plan_pairs(pairs, use, message, remark), is_row=bool(row))
        if plan.is_firm and remark in (NoteKind.EVALUATION, NoteKind.LAUNCH, NoteKind.RESUME):
            remark = None
        if plan.use is Use.SETTINGS and len(plan.fields) > 1 and remark not in _ENDINGS:
            remark = None
        fields = framework.adjusted(plan.fields) if framework else plan.fields
        remark = remark or plan.remark
        return replace(plan, fields=fields, prefix=prefix.fields, remark=remark, format=framework)

    def _use(self, pairs: Pairs, prefix: Prefix, remark: NoteKind | None) -> Use:
        keys = [field.key for field in pairs.fields]
        quantities = [meaning_of(key).quantity for key in keys]
        if _is_dump(pairs, quantities, prefix.message):
            return Use.SETTINGS
        if not keys or _looks_elsewhere(pairs, remark):
            return Use.TALK
        is_named = any(words_of(key) in self._named_keys for key in keys)
        has_result = is_named or not RESULTS.isdisjoint(quantities)
        is_counted = (INDEX in keys and has_result) or not COUNTERS.isdisjoint(quantities)
        if remark and not has_result and remark is not NoteKind.EVALUATION:
            return Use.TALK
        if is_counted and (has_result or _is_status(pairs, quantities, prefix.level)):
            return Use.COUNTED
        if remark in _ENDINGS or prefix.level.startswith(("WARN", "ERROR")):
            return Use.TALK
        if is_named or _reports_a_result(pairs, prefix.message):
            return Use.RESULT
        return _use_of_the_rest(pairs, quantities, prefix.message)


def _is_prose(text: str) -> bool:
    """A long line that names no value. Each has a shape of its own, so it has to be quick."""
    return len(_WORD.findall(text)) > _PROSE_WORDS and not _MAY_HOLD_VALUES.search(text.lower())


def _is_dump(pairs: Pairs, quantities: list[Quantity], message: str) -> bool:
    settings = sum(quantity in SETTINGS for quantity in quantities)
    # Among records, a lone `total steps` is the count so far.
    if quantities == [Quantity.TOTAL_STEPS] and meaning_of(pairs.fields[0].key).rank:
        return False
    settings += len(_WORDY_VALUE.findall(message))
    known = sum(
        quantity not in SETTINGS and quantity is not Quantity.OTHER for quantity in quantities
    )
    is_counted = not COUNTERS.isdisjoint(quantities)
    if not RESULTS.isdisjoint(quantities) and is_counted:
        return settings > 2 * known + 2 or "namespace" in pairs.opening_words
    if _DUMP_WORDS.intersection(pairs.opening_words) and pairs.explicit:
        return True
    return settings > (known if is_counted or not RESULTS.isdisjoint(quantities) else 0)


def _looks_elsewhere(pairs: Pairs, remark: NoteKind | None) -> bool:
    opening = [*pairs.opening_words[-6:], *words_of(pairs.fields[0].key)[:1]]
    if any(map(_NOT_NOW.fullmatch, opening)):
        return True
    is_closing = remark is NoteKind.FINISHED or "final" in opening
    return is_closing and not any(
        (meaning := meaning_of(field.key)).evaluation or meaning.quantity is Quantity.STEP
        for field in pairs.fields
    )


def _is_status(pairs: Pairs, quantities: list[Quantity], level: str) -> bool:
    """A counter with no result beside it: a heading, or a line of other values."""
    values = sum(quantity is not Quantity.OF for quantity in quantities)
    if values > _MOST_STRAY_WORDS and len(pairs.stray_words) <= values:
        return True
    if level.startswith(("WARN", "ERROR")) or len(pairs.stray_words) > _MOST_STRAY_WORDS:
        return False
    if values == 1:
        key = pairs.fields[0].key
        # `iters: 200` is a setting, and a lone `3/10` may count anything.
        if key.lower().endswith("s") or (
            key == "step" and not pairs.explicit and pairs.stray_words
        ):
            return False
    return not any(re.fullmatch(_NOT_A_HEADING, word) for word in pairs.stray_words)


def _reports_a_result(pairs: Pairs, message: str) -> bool:
    meanings = [meaning_of(field.key) for field in pairs.fields]
    results = [meaning for meaning in meanings if meaning.quantity in RESULTS]
    if not results or len(pairs.stray_words) > 2 * _MOST_STRAY_WORDS + len(meanings):
        return False
    if message.endswith(",") or (".." in message[:80] and len(meanings) == 1):
        return False
    if len(results) > 1 or any(meaning.evaluation for meaning in results):
        return True
    return results[0].rank <= 2 and (len(meanings) > 1 or not message.startswith("  "))


def _use_of_the_rest(pairs: Pairs, quantities: list[Quantity], message: str) -> Use:
    stray = len(pairs.stray_words)
    if stray > _MOST_STRAY_WORDS or pairs.unnamed > len(quantities):
        return Use.TALK
    if any(
        quantity is Quantity.MEMORY
        and field.unit
        and {"usage", "used", "allocated", "reserved", "peak"} & {*words_of(field.key)}
        for field, quantity in zip(pairs.fields, quantities, strict=True)
    ):
        return Use.PLAIN
    if pairs.explicit == len(quantities) > 1 and not stray and "(" not in message[:40]:
        return Use.LOOSE if message.startswith("  ") or message.endswith(",") else Use.PLAIN
    is_known = any(quantity is not Quantity.OTHER for quantity in quantities)
    return Use.LOOSE if is_known or (pairs.explicit and stray <= 1) else Use.TALK


def _has_result(pairs: Pairs) -> bool:
    return any(meaning_of(field.key).quantity in RESULTS for field in pairs.fields)


def _plan_pairs(pairs: Pairs, use: Use, message: str, remark: NoteKind | None) -> Plan:
    words = {*pairs.stray_words, *(word for f in pairs.fields for word in words_of(f.key))}
    is_heading = len(pairs.stray_words) <= _MOST_STRAY_WORDS and use is Use.TALK
    evaluation = pairs.evaluation
    if remark is NoteKind.EVALUATION and use is Use.TALK:
        evaluation, is_heading = evaluation or "eval", True
    names_phase = bool(evaluation) or not TRAINING_WORDS.isdisjoint(words)
    is_marked = use is Use.RESULT and not words.isdisjoint([*TRAINING_WORDS, *EVALUATION_WORDS])
    return Plan(
        use,
        tuple(pairs.fields),
        evaluation=evaluation,
        sets_phase=use is Use.COUNTED or is_marked or (is_heading and names_phase),
        has_unnamed=pairs.unnamed > 0 and not pairs.explicit and not _has_result(pairs),
        header=None if pairs.fields or pairs.unnamed else header_of(message),
    )


def _plan_bar(bar: Bar, header: Header | None) -> Plan:
    label_text = bar.label.strip(" :")
    if names := header_of(label_text) if "  " in label_text else None:
        return Plan(
            Use.TALK, remark=NoteKind.EVALUATION, evaluation="val", sets_phase=True, header=names
        )
    row = as_pairs(label_text, header) if header else None
    pairs = read_pairs(f"{row or bar.label} | {bar.postfix}")
    words = set(words_of(bar.label))
    evaluation = next((word for word in EVALUATION_WORDS if word in words), None)
    has_result = _has_result(pairs)
    if pairs.evaluation or (evaluation and not has_result) or "sanity" in words:
        if not has_result:
            return Plan(Use.TALK, remark=NoteKind.EVALUATION)
        return Plan(Use.RESULT, tuple(pairs.fields), evaluation=pairs.evaluation, sets_phase=True)
    label = [word for word in pairs.opening_words if word not in _TRAINING_BAR_WORDS]
    is_training = has_result or not label or (len(label) == 1 and words & _TRAINING_BAR_WORDS)
    if bar.counts_bytes or not is_training or words & {"split", "dataset", "data", "map"}:
        return Plan(Use.TALK, has_unnamed=pairs.unnamed > 1)
    fields = (*bar.fields, *pairs.fields)
    return Plan(
        Use.COUNTED, fields, sets_phase=True, has_unnamed=pairs.unnamed > 1, is_row=bool(row)
    )
