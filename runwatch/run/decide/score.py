"""The score: what the job itself judges by, as far as its words or its settings show it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import is_among, raised
from runwatch.core.names.patterns import (
    is_marked_training,
    is_training_loss,
    meaning_of,
    without_best,
    without_phase,
)
from runwatch.core.names.quantities import RESULTS, Quantity, Variant
from runwatch.core.names.words import TEST_WORDS, last_part, words_of
from runwatch.core.notes import NoteKind
from runwatch.core.roles import RoleKey
from runwatch.core.series import extremes
from runwatch.parsers.batch import RawNote
from runwatch.run.decide.roles import best_of, key_spelt
from runwatch.run.store.column import RawColumn
from runwatch.run.store.table import Table

_NUMBER = re.compile(r"(?<![\w.])-?\d{1,9}\.(\d{1,20})(?:[eE]([-+]?\d{1,3}))?(?![\w]|\.\d)")
_PRAISE = re.compile(r"(?i)best|improved")
_CHANGE = re.compile(r"\d\W*(?:to\b|->|→)")
_CLAIMS_JUDGED = 8
_MOST_KEYS = 120
_SUMMARIES = 2
_SCALES = (1, 100, 0.01)  # either side may be a percentage
# A score comes at most once an evaluation, so a longer column is judged by its latest values.
_LONGEST_SEARCHED = 4096
_NAMING_SETTINGS = (
    *("metric_for_best_model", "monitor", "best_checkpoint_metric", "save_best", "key_indicator"),
    *("valid_metric", "main_metric", "primary_metric", "early_stopping_metric", "eval_metric"),
)


class Claim(NamedTuple):
    """Numbers that the log calls best, each with the error of its rounding."""

    row: int
    numbers: tuple[tuple[float, float], ...]
    text: str

    @property
    def words(self) -> list[str]:
        return re.findall(r"[a-z]+|\d+", self.text.lower())


@lru_cache(maxsize=4096)
def rises(key: str) -> bool:
    """Whether more is better, by the name alone."""
    return meaning_of(without_best(key) or key).quantity not in (Quantity.LOSS, Quantity.ERROR)


@lru_cache(maxsize=4096)
def _has_direction(key: str) -> bool:
    """A bare `score` may as well be an error."""
    return meaning_of(key).quantity in RESULTS and without_phase(words_of(key)) != "score"


@lru_cache(maxsize=256)
def claim_of(note: RawNote) -> Claim:
    count = 1 + bool(_CHANGE.search(note.text))
    starts = [praise.start() for praise in _PRAISE.finditer(note.text)][:_CLAIMS_JUDGED] or [0]
    after = [n for start in starts for n in islice(_NUMBER.finditer(note.text, start), count)]
    found = after or _NUMBER.finditer(note.text)
    numbers = ((float(n[0]), 0.51 * 10.0 ** min(int(n[2] or 0) - len(n[1]), 9)) for n in found)
    # Fewer than two significant digits fit some value by chance.
    exact = tuple((value, error) for value, error in numbers if 10 * error < abs(value))
    return Claim(note.row, exact, note.text)


def is_named_by(claim: Claim, *values: float) -> bool:
    for number, error in claim.numbers:
        allowed = max(error, 1e-6 * abs(number))
        for scale in _SCALES:
            for value in values:
                miss = abs(value * scale - number)
                # A record may be rounded more than the line that praises it.
                if miss <= allowed or (miss < scale / 1000 and miss <= _rounding(values) * scale):
                    return True
    return False


def _may_lie_between(claim: Claim, low: float, high: float) -> bool:
    """False only if `is_named_by` holds for no value in this range, so it allows more than that.

    NaN rules nothing out.
    """
    for number, error in claim.numbers:
        for scale in _SCALES:
            slack = 2 * error + abs(number) / 1000 + scale / 500
            if not (number + slack < low * scale or number - slack > high * scale):
                return True
    return False


def _rounding(values: Sequence[float]) -> float:
    """Less than a thousandth."""
    for decimals in (3, 4, 5, 6):
        if all(value == round(value, decimals) for value in values):
            return 0.51 * 10.0**-decimals if min(map(abs, values)) > 10.0 ** (2 - decimals) else 0.0
    return 0.0


class ScoreJudge:
    """What it remembers saves work, and never changes what it finds."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._kept: tuple[object, RoleKey | None] = (None, None)

    def judged(self, default: RoleKey | None) -> RoleKey | None:
        """`default` is the score by the names of the keys."""
        table = self._table
        if default and default.is_given:
            return default
        notes = table.notes_of(NoteKind.BEST)[-8 * _CLAIMS_JUDGED :]
        notes = ([each for each in notes if "test" not in each.text.lower()] or notes)[
            -_CLAIMS_JUDGED:
        ]
        keys = self._candidates()
        bests = [key for key in table.columns if "best" in words_of(key)]
        after = notes[-1].row if notes else len(table)
        # Only records just after a claim can change what it means.
        later = [table.columns[key].rows.item(-1) >= after for key in keys]
        state = (
            table.revision,
            default,
            notes,
            keys,
            later,
            [table.columns[key].last for key in bests],
            len(table.facts),
        )
        if state != self._kept[0]:
            claims = [*map(claim_of, notes), *self._logged_claims(bests)]
            found = (
                self._by_value(claims, keys, default) or self._by_setting() or self._by_key(bests)
            )
            self._kept = state, found or self._by_moment(notes, keys, default)
        return self._kept[1] or default

    def _candidates(self) -> list[str]:
        table = self._table
        keys = (
            key for quantity in (*sorted(RESULTS), Quantity.OTHER) for key in table.keys(quantity)
        )
        named = [key for key in keys if "best" not in words_of(key)]
        if len(named) > _MOST_KEYS:  # the score of each class must not crowd out that of all
            named.sort(key=lambda key: meaning_of(key).variant is not Variant.MAIN)
        return named[:_MOST_KEYS]

    def _logged_claims(self, bests: Sequence[str]) -> Iterator[Claim]:
        """A key such as `best_acc`, in the records or in a trainer's state."""
        table = self._table
        for key in bests:
            if (column := table.columns[key]).last and not column.is_whole_numbers():
                yield claim_of(
                    RawNote(int(column.rows[-1]) + 1, 0, NoteKind.BEST, f"{key} {column.last}")
                )
        if best := table.stated.numbers.get("best_metric"):
            yield claim_of(RawNote(len(table), 0, NoteKind.BEST, str(best)))

    def _by_value(
        self, claims: Sequence[Claim], keys: list[str], default: RoleKey | None
    ) -> RoleKey | None:
        votes: Counter[str] = Counter()
        rising: Counter[str] = Counter()
        numbered = [claim for claim in claims if claim.numbers]
        curves = [_Curve(key, self._table.columns[key]) for key in keys if numbered]
        for claim, curve in product(numbered, curves):
            if sides := curve.sides_named(claim):
                votes[curve.key] += 1
                rising[curve.key] += (True in sides) - (False in sides)
        if not votes:
            return None
        if any(
            meaning_of(key).quantity in RESULTS and 2 * votes[key] > max(votes.values())
            for key in votes
        ):
            votes = Counter({k: n for k, n in votes.items() if meaning_of(k).quantity in RESULTS})
        if default and len(self._table.columns[default.key]) > _SUMMARIES:
            # A last test of the best model repeats the best value, and is no curve.
            lengths = {key: len(self._table.columns[key]) for key in votes}
            votes = Counter({key: n for key, n in votes.items() if lengths[key] > _SUMMARIES})
        most = max(votes.values(), default=0)
        held_out = [key for key in votes if meaning_of(key).evaluation and 2 * votes[key] >= most]
        held_out = [k for k in held_out if meaning_of(k).evaluation not in TEST_WORDS] or held_out
        named = held_out or [key for key in votes if 2 * votes[key] >= most]
        if default and default.key in named:
            best: str | None = default.key
        else:
            said = frozenset[str]().union(*(claim.words for claim in claims))
            named = [key for key in named if votes[key] == max(votes[k] for k in named)]
            named = [key for key in named if said.issuperset(words_of(key)[-1:])] or named
            best = best_of(
                self._table, [k for k in named if meaning_of(k).quantity in RESULTS] or named
            )
        if best is None:
            return None
        is_known = _has_direction(best)
        higher_is_better = rises(best) if is_known or not rising[best] else rising[best] > 0
        return RoleKey(best, "a line calls its value the best", higher_is_better=higher_is_better)

    def _by_setting(self) -> RoleKey | None:
        table = self._table
        for setting, name in table.stated.settings.items():
            if setting.endswith(_NAMING_SETTINGS) and last_part(setting) in _NAMING_SETTINGS:
                spellings = (f"{phase} {name}" for phase in ("eval", "val", "valid", ""))
                key = next(filter(None, (key_spelt(table, each) for each in spellings)), None)
                if key and not is_training_loss(key):
                    return RoleKey(key, f"named by the setting {setting}")
        return None

    def _by_key(self, bests: Sequence[str]) -> RoleKey | None:
        """The best value itself may never have been printed as a record."""
        names = filter(None, map(without_best, bests))
        keys = filter(None, (key_spelt(self._table, name) for name in names))
        key = next((k for k in keys if not is_training_loss(k) and not is_marked_training(k)), None)
        return RoleKey(key, "the log keeps track of its best") if key else None

    def _by_moment(
        self, notes: Sequence[RawNote], keys: list[str], default: RoleKey | None
    ) -> RoleKey | None:
        """`New best, saving` names no value, but comes only when one key has just improved."""
        table = self._table
        rows = sorted({note.row for note in notes if not claim_of(note).numbers})
        if len(rows) < 2:
            return None
        fitting = [
            key
            for key in keys
            if meaning_of(key).quantity in RESULTS and not is_marked_training(key)
            if not is_training_loss(key) and _improves_just_at(rows, table.columns[key], rises(key))
        ]
        said = frozenset().union(*(claim_of(note).words for note in notes))
        named = [key for key in fitting if said.issuperset(words_of(key)[-1:])]
        fitting = named or fitting
        if default and default.key in fitting:
            return None
        key = best_of(table, [k for k in fitting if meaning_of(k).evaluation] or fitting)
        return RoleKey(key, "the log speaks of a new best just when it improves") if key else None


class _Curve:
    """A key that may be the score. Claims often find the same values, which it looks up once."""

    def __init__(self, key: str, column: RawColumn) -> None:
        self.key, self._column = key, column
        self._is_known = _has_direction(key)
        self._sides = [rises(key)] if self._is_known else [True, False] if column.varies else []
        is_short = self._sides and len(column.values) <= _LONGEST_SEARCHED
        self._range = extremes(column.values) if is_short else (-math.inf, math.inf)
        self._found: dict[int, list[tuple[bool, tuple[float, ...]]]] = {0: []}

    def sides_named(self, claim: Claim) -> set[bool]:
        """Whether the claim names its highest value so far (True), its lowest (False), or both."""
        sides: set[bool] = set()
        if self._sides and _may_lie_between(claim, *self._range):
            index = self._column.index(claim.row)
            # The line may come just before the record that it praises.
            for stop in range(index, min(index + 1, len(self._column.values)) + 1):
                if stop not in self._found:
                    self._found[stop] = self._best_before(stop)
                for side, values in self._found[stop]:
                    if is_named_by(claim, *values):
                        sides.add(side)
        return sides

    def _best_before(self, stop: int) -> list[tuple[bool, tuple[float, ...]]]:
        values = self._column.values[max(0, stop - _LONGEST_SEARCHED) : stop]
        low, high = extremes(values)
        if not math.isfinite(high - low):
            if not len(values := values[np.isfinite(values)]):
                return []
            low, high = extremes(values)
        latest = [values.item(-1)] if self._is_known else []
        return [(side, (high if side else low, *latest)) for side in self._sides]


def _improves_just_at(rows: list[int], column: RawColumn, higher_is_better: bool) -> bool:
    """It was at a new best just before each of these rows, and nowhere between them."""
    if len(column) > _LONGEST_SEARCHED:
        return False
    values = column.values[: column.index(rows[-1])] * (1 if higher_is_better else -1)
    praised = column.rows.searchsorted(rows) - 1
    if praised[0] < 0 or praised[0] == praised[-1]:
        return False
    before = np.fmax.accumulate(np.append(-np.inf, values[:-1]))
    improved = raised(values > before)
    is_each_praised = is_among(improved[improved >= praised[0]], praised).all()
    return bool((values[praised] >= before[praised]).all() and is_each_praised)
