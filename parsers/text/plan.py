"""How to read every line of one shape."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property

from runwatch.core.exits import own_note
from runwatch.core.line_kinds import MOST_SPARE_NUMBERS, Doubt, LineKind
from runwatch.core.names.made_up_keys import BAR, BAR_REMAINING, EPOCHS_DONE, total_key
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import COUNTERS, RESULTS, SCORES, Quantity
from runwatch.core.names.words import (
    COMMON_COUNTER_WORDS,
    EVALUATION_WORDS,
    TRAINING_WORDS,
    words_of,
)
from runwatch.core.notes import TROUBLES, NoteKind
from runwatch.core.samples import is_sentence
from runwatch.parsers.formats import format_of_line
from runwatch.parsers.framework import Format
from runwatch.parsers.json.objects import OBJECT_MARK
from runwatch.parsers.text.bars import Bar, split_bar, without_keras_bar
from runwatch.parsers.text.columns import Header, as_pairs, header_of
from runwatch.parsers.text.doubts import MOST_STRAY_WORDS, Use, use_of
from runwatch.parsers.text.notes import has_note_words, note_kind, signs_in
from runwatch.parsers.text.pairs import Pairs, read_pairs
from runwatch.parsers.text.prefix import Prefix, split_prefix
from runwatch.parsers.values.formula import Field
from runwatch.parsers.values.numbers import masked, masked_pattern


@dataclass(frozen=True, eq=False)
class Plan:
    use: Use
    fields: tuple[Field, ...] = ()
    doubt: Doubt | None = None
    label: str = ""
    nameless: tuple[Field, ...] = ()
    unit_name: str | None = None
    signs: tuple[NoteKind, ...] = ()
    prefix: tuple[Field, ...] = ()
    note: NoteKind | None = None
    evaluation: str | None = None  # the word by which the line speaks of evaluation
    sets_phase: bool = False  # `evaluation` holds for the lines that follow
    format: Format | None = None
    has_unnamed: bool = False  # it may be a row of a table
    header: Header | None = None
    is_row: bool = False
    is_sentence: bool = False
    has_bare_count: bool = False

    @cached_property
    def kind(self) -> LineKind:
        keys = () if self.doubt else tuple(each.key for each in self.fields)
        spare = tuple((each.key, each.unit) for each in self.spare)
        label = self.label if keys or spare else ""
        return LineKind(
            label, keys, spare, self.doubt, self.unit_name, self.is_sentence, self.has_bare_count
        )

    @cached_property
    def spare(self) -> tuple[Field, ...]:
        named = (each for each in self.fields if self.doubt and each.date is None)
        return (*named, *self.nameless)[:MOST_SPARE_NUMBERS]

    @cached_property
    def as_setting(self) -> Plan:
        return replace(self, doubt=Doubt.SETTINGS)

    @cached_property
    def after_the_end(self) -> Plan:
        return replace(self, doubt=Doubt.AFTER_THE_END)

    @property
    def is_firm(self) -> bool:
        return self.use is Use.COUNTED or self.use is Use.RESULT

    @property
    def is_point(self) -> bool:
        """Whether it gives a result, and says where in training that stands."""
        return self.use is Use.COUNTED and any(
            meaning_of(f.key).quantity in RESULTS for f in self.fields
        )

    @property
    def holds_after_the_end(self) -> bool:
        """A final test or score, or the peak of memory."""
        meanings = (meaning_of(field.key) for field in self.fields)
        return any(
            each.evaluation or each.quantity in {*SCORES, Quantity.MEMORY} for each in meanings
        )

    @property
    def takes_phase(self) -> bool:
        return self.use in (Use.RESULT, Use.PLAIN, Use.LOOSE) and not self.sets_phase

    @property
    def stands_alone(self) -> bool:
        """Whether the lines around it cannot change what it means."""
        return self.use is Use.COUNTED and not (self.note or self.signs or self.has_unnamed)


_TRAINING_BAR_WORDS = TRAINING_WORDS | {
    *COMMON_COUNTER_WORDS,
    "epochs",
    "steps",
    "batch",
    "batches",
}
_LOADING = re.compile(
    r"\b(?:(?:down|up)?load|fetch|tokeniz|split|data|map\b|filter|shard|resolving|captur|pack)"
)
_BEST_HEADING = re.compile(r"(?i)\W*best[ _](?:metrics|results|scores)(?: so far)?\W*")
_PROSE_WORDS = 9
_WORD = re.compile(r" [A-Za-z]{2}")
_MAY_HOLD_VALUES = masked_pattern(
    r"[=|{]|[a-z)'\"] ?:\W{0,4}#|#/#"
    r"|loss|acc|epoch|step|iter|reward|score|cost|eval|val(?!ue)|test|train"
)


class Planner:
    """Plans each shape once. Prose is passed over, unless the user's own keys may be in it."""

    # A log of ever new shapes must not fill the memory.
    MOST_PLANS = 20_000

    def __init__(self, reads_prose: bool = False, forced: Format | None = None) -> None:
        self._reads_prose = reads_prose
        self._forced = forced
        self._plans: dict[tuple[bytes, str | None, Header | None], Plan] = {}

    def plan(
        self, shape: bytes, evaluation: str | None = None, header: Header | None = None
    ) -> Plan:
        plan = self._plans.get((shape, evaluation, header))
        if plan is None:
            if len(self._plans) >= self.MOST_PLANS:
                self._plans.clear()
            text = masked(shape)
            plan = self._plan(text, evaluation, header)
            plan = replace(plan, is_sentence=True) if is_sentence(text) else plan
            self._plans[shape, evaluation, header] = plan
        return plan

    def _plan(self, text: str, evaluation: str | None, header: Header | None) -> Plan:
        if own := own_note(text):
            return Plan(Use.DOUBTED, note=own)
        if not self._reads_prose and _is_prose(text):
            prefix = split_prefix(text) if has_note_words(text) else Prefix("")
            return Plan(Use.DOUBTED, note=note_kind(prefix.message, prefix.level))
        framework = format_of_line(text, self._forced)
        prefix = split_prefix(framework.rewritten(text) if framework else text)
        message = without_keras_bar(prefix.message)
        if message.endswith(OBJECT_MARK):
            found = read_pairs(message).fields
            counters = (f for f in found if meaning_of(f.key).quantity in {*COUNTERS, Quantity.OF})
            return Plan(Use.ANNOTATION, tuple(counters), prefix=prefix.fields)
        note = note_kind(message, prefix.level)
        if bar := split_bar(message):
            plan = _plan_bar(bar, header)
        else:
            row = as_pairs(message, header) if header else None
            pairs = read_pairs(row or message, prefix.evaluation or evaluation)
            use = use_of(pairs, prefix, note)
            if row and use is not Use.COUNTED:
                use = Use.RESULT if pairs.has_result else Use.PLAIN
            plan = replace(_plan_pairs(pairs, use, message, note), is_row=bool(row))
        if plan.is_firm and note in (NoteKind.EVALUATION, NoteKind.LAUNCH, NoteKind.RESUME):
            note = None
        if plan.doubt is Doubt.SETTINGS and len(plan.fields) > 1 and note not in TROUBLES:
            note = None
        fields = framework.adjusted(plan.fields) if framework else plan.fields
        note = note or plan.note
        is_dump = plan.doubt is Doubt.SETTINGS and len(fields) > MOST_STRAY_WORDS
        signs = () if bar or is_dump or note in TROUBLES else signs_in(message, plan.is_point)
        return replace(
            plan, fields=fields, prefix=prefix.fields, note=note, signs=signs, format=framework
        )


def _is_prose(text: str) -> bool:
    """A long line that names no value. Each has a shape of its own, so it has to be quick."""
    return len(_WORD.findall(text)) > _PROSE_WORDS and not _MAY_HOLD_VALUES.search(text.lower())


def _plan_pairs(pairs: Pairs, found: Use | Doubt, message: str, note: NoteKind | None) -> Plan:
    use, doubt = (Use.DOUBTED, found) if isinstance(found, Doubt) else (found, None)
    is_talk = doubt not in (None, Doubt.SETTINGS)
    words = {*pairs.stray_words, *(word for f in pairs.fields for word in words_of(f.key))}
    is_heading = len(pairs.stray_words) <= MOST_STRAY_WORDS + 2 * pairs.has(COUNTERS) and is_talk
    evaluation = pairs.evaluation
    if note is NoteKind.EVALUATION and is_talk:
        evaluation, is_heading = evaluation or "eval", True
    if _BEST_HEADING.fullmatch(message):  # what follows repeats earlier values
        evaluation, is_heading = "best", True
    names_phase = bool(evaluation) or not TRAINING_WORDS.isdisjoint(words)
    is_marked = use is Use.RESULT and not words.isdisjoint([*TRAINING_WORDS, *EVALUATION_WORDS])
    return Plan(
        use,
        tuple(pairs.fields),
        doubt,
        pairs.label,
        pairs.nameless_fields,
        evaluation=evaluation,
        sets_phase=use is Use.COUNTED or is_marked or (is_heading and names_phase),
        has_unnamed=pairs.unnamed > 0 and not pairs.explicit and not pairs.has_result,
        header=None if pairs.fields or pairs.unnamed else header_of(message),
        has_bare_count=pairs.has_bare_count,
    )


def _plan_bar(bar: Bar, header: Header | None) -> Plan:
    label_text = bar.label.strip(" :")
    if names := header_of(label_text) if "  " in label_text else None:
        return Plan(
            Use.DOUBTED, note=NoteKind.EVALUATION, evaluation="val", sets_phase=True, header=names
        )
    row = as_pairs(label_text, header) if header else None
    pairs = read_pairs(f"{row or bar.label} | {bar.postfix}")
    words = set(words_of(bar.label))
    evaluation = next((word for word in EVALUATION_WORDS if word in words), None)
    has_result = pairs.has_result
    if pairs.evaluation or (evaluation and not has_result) or "sanity" in words:
        if not has_result:
            return Plan(
                Use.DOUBTED, bar.fields, Doubt.OTHER_BAR, pairs.label, note=NoteKind.EVALUATION
            )
        return Plan(Use.RESULT, tuple(pairs.fields), evaluation=pairs.evaluation, sets_phase=True)
    counts_epochs = bar.unit_name == "epoch" or (
        not words.isdisjoint(("epoch", "epochs")) and not pairs.has({Quantity.EPOCH})
    )
    fields = (*(_as_epochs(bar.fields) if counts_epochs else bar.fields), *pairs.fields)
    plan = Plan(Use.COUNTED, fields, None, pairs.label, unit_name=bar.unit_name)
    plan = replace(plan, has_unnamed=pairs.unnamed > 1)
    label = [word for word in pairs.opening_words if word not in _TRAINING_BAR_WORDS]
    is_loading = bar.counts_bytes or bool(_LOADING.search(" ".join(words_of(bar.label))))
    is_training = not label or (len(label) == 1 and not words.isdisjoint(_TRAINING_BAR_WORDS))
    if has_result or (is_training and not is_loading):
        # A bar with no words says nothing of whether it trains or evaluates.
        return replace(plan, sets_phase=bool(words or has_result), is_row=bool(row))
    return replace(
        plan, use=Use.DOUBTED, doubt=Doubt.LOADING_BAR if is_loading else Doubt.OTHER_BAR
    )


def _as_epochs(fields: tuple[Field, ...]) -> tuple[Field, ...]:
    names = {BAR: EPOCHS_DONE, total_key(BAR): total_key(EPOCHS_DONE)}
    return tuple(replace(f, key=names.get(f.key, f.key)) for f in fields if f.key != BAR_REMAINING)
