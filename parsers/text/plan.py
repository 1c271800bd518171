"""How to read every line of one shape."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter

from runwatch.core.line_kinds import MOST_SPARE_NUMBERS, Doubt, LineKind, code_of
from runwatch.core.names.made_up_keys import OF, spare_key
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import RESULTS, SCORES, Quantity
from runwatch.core.names.words import EVALUATION_WORDS
from runwatch.core.notes import ENDS, NoteKind
from runwatch.parsers.framework import Format
from runwatch.parsers.text.columns import Header
from runwatch.parsers.text.doubts import Use
from runwatch.parsers.values.formula import Field, Formula

_SAID_AMONG_RECORDS = frozenset(
    {None, NoteKind.CHECKPOINT, NoteKind.EVALUATION, NoteKind.SKIPPED_STEP, NoteKind.NAN}
)
_FIRM = (Use.COUNTED, Use.RESULT)
_PLACED_BY_OTHERS = (Use.RESULT, Use.PLAIN, Use.LOOSE)
# A phase that the line has mentioned goes before an identifier, and is no part of its name.
_IN_WORDS = re.compile(rf"(?!(?:{'|'.join(EVALUATION_WORDS)}) \S*[_.]\S*$).* ")
_FORMULA = attrgetter("formula")
_OUTLAST_THE_END = SCORES | {Quantity.MEMORY}


@dataclass(unsafe_hash=True, slots=True)
class Gist:
    """What a line says by itself. The planner fills it in, and nothing changes it after that."""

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
    hardware_clues: int = 0  # as the sieve gives them
    ignores_error: bool = False  # it says that the job has caught the error that follows

    @property
    def is_firm(self) -> bool:
        return self.use in _FIRM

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
        return any(each.evaluation or each.quantity in _OUTLAST_THE_END for each in meanings)


class Plan:
    """What follows from a gist, worked out once as it is asked of every line."""

    def __init__(self, gist: Gist, doubt: Doubt | None = None) -> None:
        use, note, doubt = gist.use, gist.note, doubt or gist.doubt
        self.gist = gist
        self.is_firm = gist.is_firm
        self.is_settings = doubt is Doubt.SETTINGS
        self.is_placed_by_others = use in _PLACED_BY_OTHERS
        self.is_loose = use is Use.LOOSE
        self.takes_phase = self.is_placed_by_others and not gist.sets_phase
        is_counted = use is Use.COUNTED
        # The lines around it cannot change what it means.
        self.stands_alone = is_counted and not (note or gist.signs or gist.has_unnamed)
        self.leaves_records = self.is_settings or note not in _SAID_AMONG_RECORDS
        # Whether the training is over after it; None if that stays as it was.
        self.finishes = note in ENDS if is_counted or note in ENDS else None
        self.banner = None if self.is_firm or not gist.format else gist.format.decimal_banner
        self.has_notes = bool(note or gist.signs or gist.ignores_error or self.banner)
        self.may_state = not (self.is_firm or note)
        self.moves_context = bool(
            self.is_firm or self.leaves_records or gist.sets_phase or gist.header or gist.is_row
        )
        # `Saving checkpoint at 5 epochs` is no plan.
        has_settings = self.is_settings and gist.fields and note is not NoteKind.CHECKPOINT
        self.settings = _numeric_settings(gist.fields) if has_settings else ()
        self.stored, self.kind = _storage(gist, doubt)
        self.is_record = bool(self.kind) and not doubt
        self._doubted: dict[Doubt, Plan] = {}
        self.code = code_of(self.kind) if self.kind else 0.0

    def doubted(self, doubt: Doubt) -> Plan:
        """For a line that its neighbours speak against."""
        if doubt not in self._doubted:
            self._doubted[doubt] = Plan(self.gist, doubt)
        return self._doubted[doubt]


def _storage(gist: Gist, doubt: Doubt | None) -> tuple[tuple[Field, ...], LineKind | None]:
    """The values to keep of a line, and its kind if it gets a row."""
    own, spare = gist.fields, gist.nameless
    if doubt and own:
        own, spare = (), (*[each for each in gist.fields if each.date is None], *spare)
    if not (own or spare or gist.prefix) and (doubt or gist.use is Use.DOUBTED):
        return (), None
    stored = gist.prefix
    keys: tuple[str, ...] = ()
    names: list[tuple[str, str | None]] = []
    if own:
        keys = tuple([each.key for each in own])
        firsts: dict[str, Field] = {}
        for each in (*own, *stored):
            firsts.setdefault(each.key, each)
        stored = tuple(firsts.values())
    if spare:
        names = [(each.key, each.unit) for each in spare[:MOST_SPARE_NUMBERS]]
        stored = (*map(_as_spare, range(len(names)), map(_FORMULA, spare)), *stored)
    if not doubt and gist.use is Use.ANNOTATION:
        return stored, None
    label = gist.label if keys or spare else ""
    return stored, LineKind(
        label, keys, tuple(names), doubt, gist.unit_name, gist.is_sentence, gist.has_bare_count
    )


@lru_cache(maxsize=4096)
def _as_spare(slot: int, formula: Formula) -> Field:
    return Field(spare_key(slot), formula)


def _numeric_settings(fields: tuple[Field, ...]) -> tuple[Field, ...]:
    """Those of several words. The others are read as text, and so is the N of an `n/N`."""
    if len(fields) < 2:
        return fields
    return tuple(each for each in fields if _IN_WORDS.match(each.key) and not each.key.endswith(OF))
