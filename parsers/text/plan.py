"""How to read every line of one shape."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import COUNTERS, Quantity
from runwatch.core.names.words import (
    COMMON_COUNTER_WORDS,
    EVALUATION_WORDS,
    TRAINING_WORDS,
    words_of,
)
from runwatch.core.notes import TROUBLES, NoteKind
from runwatch.parsers.formats import format_of_line
from runwatch.parsers.framework import Format
from runwatch.parsers.json.objects import OBJECT_MARK
from runwatch.parsers.text.bars import Bar, split_bar, without_keras_bar
from runwatch.parsers.text.columns import Header, as_pairs, header_of
from runwatch.parsers.text.notes import has_note_words, note_kind
from runwatch.parsers.text.pairs import Pairs, read_pairs
from runwatch.parsers.text.prefix import Prefix, split_prefix
from runwatch.parsers.text.uses import MOST_STRAY_WORDS, Use, use_of
from runwatch.parsers.values.formula import Field
from runwatch.parsers.values.numbers import masked, masked_pattern


@dataclass(frozen=True, eq=False)
class Plan:
    use: Use
    fields: tuple[Field, ...] = ()
    prefix: tuple[Field, ...] = ()
    note: NoteKind | None = None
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
    def holds_after_the_end(self) -> bool:
        """A final test, or the peak of memory."""
        meanings = (meaning_of(field.key) for field in self.fields)
        return any(each.evaluation or each.quantity is Quantity.MEMORY for each in meanings)

    @property
    def takes_phase(self) -> bool:
        return self.use in (Use.RESULT, Use.PLAIN, Use.LOOSE) and not self.sets_phase

    @property
    def stands_alone(self) -> bool:
        """Whether the lines around it cannot change what it means."""
        return self.use is Use.COUNTED and not self.note and not self.has_unnamed


_TRAINING_BAR_WORDS = TRAINING_WORDS | {*COMMON_COUNTER_WORDS, "epochs", "steps"}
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
            prefix = split_prefix(text) if has_note_words(text) else Prefix("")
            return Plan(Use.TALK, note=note_kind(prefix.message, prefix.level))
        framework = format_of_line(text, self._forced)
        prefix = split_prefix(framework.rewritten(text) if framework else text)
        message = without_keras_bar(prefix.message)
        if message.endswith(OBJECT_MARK):
            found = read_pairs(message).fields
            counters = (f for f in found if meaning_of(f.key).quantity in {*COUNTERS, Quantity.OF})
            return Plan(Use.ANNOTATION, tuple(counters), prefix.fields)
        note = note_kind(message, prefix.level)
        if bar := split_bar(message):
            plan = _plan_bar(bar, header)
        else:
            row = as_pairs(message, header) if header else None
            pairs = read_pairs(row or message, prefix.evaluation or evaluation)
            use = use_of(pairs, prefix, note, self._named_keys)
            if row and use is not Use.COUNTED:
                use = Use.RESULT if pairs.has_result else Use.PLAIN
            plan = replace(_plan_pairs(pairs, use, message, note), is_row=bool(row))
        if plan.is_firm and note in (NoteKind.EVALUATION, NoteKind.LAUNCH, NoteKind.RESUME):
            note = None
        if plan.use is Use.SETTINGS and len(plan.fields) > 1 and note not in TROUBLES:
            note = None
        fields = framework.adjusted(plan.fields) if framework else plan.fields
        note = note or plan.note
        return replace(plan, fields=fields, prefix=prefix.fields, note=note, format=framework)


def _is_prose(text: str) -> bool:
    """A long line that names no value. Each has a shape of its own, so it has to be quick."""
    return len(_WORD.findall(text)) > _PROSE_WORDS and not _MAY_HOLD_VALUES.search(text.lower())


def _plan_pairs(pairs: Pairs, use: Use, message: str, note: NoteKind | None) -> Plan:
    words = {*pairs.stray_words, *(word for f in pairs.fields for word in words_of(f.key))}
    is_heading = len(pairs.stray_words) <= MOST_STRAY_WORDS and use is Use.TALK
    evaluation = pairs.evaluation
    if note is NoteKind.EVALUATION and use is Use.TALK:
        evaluation, is_heading = evaluation or "eval", True
    names_phase = bool(evaluation) or not TRAINING_WORDS.isdisjoint(words)
    is_marked = use is Use.RESULT and not words.isdisjoint([*TRAINING_WORDS, *EVALUATION_WORDS])
    return Plan(
        use,
        tuple(pairs.fields),
        evaluation=evaluation,
        sets_phase=use is Use.COUNTED or is_marked or (is_heading and names_phase),
        has_unnamed=pairs.unnamed > 0 and not pairs.explicit and not pairs.has_result,
        header=None if pairs.fields or pairs.unnamed else header_of(message),
    )


def _plan_bar(bar: Bar, header: Header | None) -> Plan:
    label_text = bar.label.strip(" :")
    if names := header_of(label_text) if "  " in label_text else None:
        return Plan(
            Use.TALK, note=NoteKind.EVALUATION, evaluation="val", sets_phase=True, header=names
        )
    row = as_pairs(label_text, header) if header else None
    pairs = read_pairs(f"{row or bar.label} | {bar.postfix}")
    words = set(words_of(bar.label))
    evaluation = next((word for word in EVALUATION_WORDS if word in words), None)
    has_result = pairs.has_result
    if pairs.evaluation or (evaluation and not has_result) or "sanity" in words:
        if not has_result:
            return Plan(Use.TALK, note=NoteKind.EVALUATION)
        return Plan(Use.RESULT, tuple(pairs.fields), evaluation=pairs.evaluation, sets_phase=True)
    label = [word for word in pairs.opening_words if word not in _TRAINING_BAR_WORDS]
    is_training = has_result or not label or (len(label) == 1 and words & _TRAINING_BAR_WORDS)
    if bar.counts_bytes or not is_training or words & {"split", "dataset", "data", "map"}:
        return Plan(Use.TALK, has_unnamed=pairs.unnamed > 1)
    fields = (*bar.fields, *pairs.fields)
    return Plan(
        Use.COUNTED, fields, sets_phase=True, has_unnamed=pairs.unnamed > 1, is_row=bool(row)
    )
