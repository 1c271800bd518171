"""Takes findings from several readers in any order, and puts them into a batch in the log's."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, chain, compress, filterfalse, repeat
from operator import attrgetter, itemgetter
from typing import TypeVar

import numpy as np

from runwatch.core.arrays import Flags, Floats, Indices, counting, raised
from runwatch.core.encoding import decoded
from runwatch.core.line_kinds import LineKind
from runwatch.core.names.made_up_keys import KIND, is_of_a_kind
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import RESULTS
from runwatch.core.notes import NoteKind
from runwatch.core.secrets import MASK, is_secret, masked
from runwatch.core.series import Positions
from runwatch.core.text import printable, shortened
from runwatch.core.units import conversion
from runwatch.parsers.batch import Batch, Fact, Label, RawNote, Skipped, Values, made_of
from runwatch.parsers.lines import PLACE_SHIFT, Places
from runwatch.parsers.values.calendar import NO_DATE, Calendar
from runwatch.parsers.values.outlines import lengths_of, outlines_among

MOST_KEYS = 5000
MOST_DOUBTED_KINDS = 2000
# Text in cells serves to tell the rows of a sweep apart, and no sweep is longer.
MOST_LABELLED_RECORDS = 5000
_LONGEST_TEXT = 400
# Most settings are plain numerals, which need no cleaning.
_NUMERAL = re.compile(r"[-+.0-9e]{1,32}")
# More places than this are found faster by their lines, where no line holds several records.
_MOST_SEARCHED = 1024
_WITHIN_A_LINE = (1 << PLACE_SHIFT) - 1

_Array = TypeVar("_Array", Floats, Indices, Places)


@dataclass(slots=True)
class _Part:
    places: Places
    values: Floats
    unit: str | None
    dates: Floats | None
    rows: Indices = field(init=False)  # these two are found last
    first_row: int = field(init=False)


_FIRST_ROW = attrgetter("first_row")


class _RowFinder:
    """The keys of a kind of line share one array of places, whose rows are looked up once."""

    def __init__(self, places: Places, parts: Iterable[_Part]) -> None:
        wanted = {id(part.places): part.places for part in parts}
        # By the id of some places: their rows, and which have one unless all do.
        self._found: dict[int, tuple[Indices, Flags | None]] = {}
        self._merged: dict[tuple[int, ...], tuple[Indices, Positions | slice]] = {}
        if wanted.pop(id(places), None) is not None:
            self._found[id(places)] = counting(0, len(places)), None
        if wanted:
            self._look_up(list(wanted.values()), places)

    def place(self, part: _Part) -> bool:
        """Drops its values that stand in no record, and says whether any are left."""
        rows, is_record = self._found[id(part.places)]
        if not len(rows):
            return False
        part.rows, part.first_row = rows, rows.item(0)
        if is_record is not None:
            part.values = part.values[is_record]
            part.dates = None if part.dates is None else part.dates[is_record]
        return True

    def merged(self, parts: list[Indices]) -> tuple[Indices, Positions | slice]:
        """Their rows in order, and which value is taken for each: the first that was handed in."""
        if (known := self._merged.get(ids := tuple(map(id, parts)))) is not None:
            return known
        rows = _chained(parts)
        order: Positions | slice = slice(None)
        if len(parts) > 1 and np.count_nonzero(rows[1:] <= rows[:-1]):
            order = rows.argsort(kind="stable")
            rows = rows[order]
            if np.count_nonzero(is_again := rows[1:] == rows[:-1]):
                is_first = np.concatenate(([True], ~is_again))
                rows, order = rows[is_first], order[is_first]
        self._merged[ids] = rows, order
        return rows, order

    def _look_up(self, wanted: list[Places], places: Places) -> None:
        """All in one search, as most are short."""
        rows, is_record = _rows_of(_chained(wanted), places)
        stops = row_stops = list(accumulate(map(len, wanted)))
        if len(rows) < len(is_record):
            row_stops = raised(is_record).searchsorted(stops).tolist()
        row_start = 0
        for each, stop, row_stop in zip(wanted, stops, row_stops, strict=True):
            is_whole = row_stop - row_start == len(each)
            kept = None if is_whole else is_record[stop - len(each) : stop]
            self._found[id(each)], row_start = (rows[row_start:row_stop], kept), row_stop


class Collector:
    """One per file: a key keeps the unit in which it first appeared."""

    def __init__(self) -> None:
        self._units: dict[str, str | None] = {}
        self._calendars: defaultdict[str, Calendar] = defaultdict(Calendar)
        self._record_count = 0
        self._first_firm_line = math.inf
        self._is_full = False
        self._doubted_codes: set[float] = set()
        self.begin(np.empty(0, np.int32))

    def begin(self, line_numbers: Indices) -> None:
        self.takes_records = True
        self._line_numbers = line_numbers
        self._records: list[Places] = []
        self._firm: set[int] = set()
        self._newly_firm: list[Places] = []  # most blocks are never asked about them
        self._parts: defaultdict[str, list[_Part]] = defaultdict(list)
        self._key_order: dict[str, int] = {}
        self._moved: dict[int, int] = {}
        self._labels: list[tuple[int, str, str]] = []
        self._notes: list[tuple[int, NoteKind, str]] = []
        self._facts: list[tuple[int, tuple[tuple[str, str], ...]]] = []
        self._skipped: list[Skipped] = []
        self._formats: dict[str, int] = {}
        self._kinds: dict[float, LineKind] = {}

    def line_of(self, place: int) -> int:
        return int(self._line_numbers[place >> PLACE_SHIFT])

    def is_between_records(self, place: int) -> bool:
        """Whether a firm record comes before this line, which has been read, and none is on it."""
        while self._newly_firm:
            self._firm.update(self._newly_firm.pop().tolist())
        return place not in self._firm and self._first_firm_line < self.line_of(place)

    def records(self, places: Places, format_name: str, is_firm: bool = True) -> None:
        """Values count only at places that are declared to be records."""
        if self.takes_records and len(places):
            if is_firm:
                self._first_firm_line = min(self._first_firm_line, self.line_of(int(places[0])))
                self._newly_firm.append(places)
            self._records.append(places)
            self._formats[format_name] = self._formats.get(format_name, 0) + len(places)

    def admits(self, code: float, kind: LineKind) -> bool:
        """Notes a kind if there is room. A doubted one that names a result has room of its own."""
        if kind.doubt and code not in self._doubted_codes:
            if (count := len(self._doubted_codes)) >= MOST_DOUBTED_KINDS:
                has_result = any(meaning_of(key).quantity in RESULTS for key, _ in kind.spare)
                if not has_result or count >= 2 * MOST_DOUBTED_KINDS:
                    return False
            self._doubted_codes.add(code)
        if self.takes_records:
            self._kinds[code] = kind
        return True

    def kinds(self, places: Places, codes: Floats) -> None:
        """Each line's kind, which has been admitted. Doubted lines get rows, as records do."""
        if self.takes_records and np.count_nonzero(is_doubted := codes < 0):
            self._records.append(places[is_doubted])
        self.values(KIND, places, codes)

    def move(self, place: int, line: int) -> None:
        """A record that spans lines is found at its last, and belongs to its first."""
        self._moved[place] = line

    def values(
        self,
        key: str,
        places: Places,
        values: Floats,
        unit: str | None = None,
        dates: Floats | None = None,
    ) -> None:
        if self.takes_records and len(places):
            self._note_key(key, places.item(0))
            self._parts[key].append(_Part(places, values, unit, dates))

    def labels(self, key: str, texts: Mapping[int, str]) -> None:
        """By their places."""
        if texts and self.takes_records and self._record_count < MOST_LABELLED_RECORDS:
            self._note_key(key, min(texts))
            self._labels += zip(texts, repeat(key), _shown(key, texts.values()))

    def note(self, place: int, kind: NoteKind, text: str) -> None:
        self._notes.append((place, kind, _remembered(text[: 2 * _LONGEST_TEXT])))

    def facts(self, place: int, facts: Iterable[tuple[str, str]]) -> None:
        self._facts.append((place, tuple(facts)))

    def skip(self, line: int, reason: str, text: bytes = b"") -> None:
        self._skipped.append(Skipped(line, reason, _cleaned(decoded(text[: 4 * _LONGEST_TEXT]))))

    def finish(self) -> Batch:
        places = _union(self._records)
        lines = self._line_numbers[places >> PLACE_SHIFT]
        if self._moved and len(places):
            rows, is_record = _rows_of(np.array(list(self._moved)), places)
            lines[rows] = np.array(list(self._moved.values()))[is_record]
        columns = self._columns(places, lines)
        self._record_count += sum(self._formats.values())
        labelled = MOST_LABELLED_RECORDS - self._record_count + len(places)
        batch = Batch(
            lines,
            columns,
            {key: self._units[key] for key in columns},
            self._sorted_labels(places, labelled),
            sorted(self._key_order, key=self._key_order.__getitem__) if labelled > 0 else (),
            self._sorted_notes(places),
            self._sorted_facts(places),
            self._kinds,
            sorted(self._skipped, key=itemgetter(0)),
            self._formats,
        )
        self.begin(np.empty(0, np.int32))  # lets go of the block
        return batch

    def _sorted_labels(self, places: Places, most_rows: int) -> list[Label]:
        if not (self._labels and len(places := places[: max(0, most_rows)])):
            return []
        at, keys, texts = zip(*sorted(self._labels, key=itemgetter(0)), strict=True)
        rows, is_record = _rows_of(np.array(at), places)
        kept = is_record.tobytes()
        return made_of(Label, rows.tolist(), compress(keys, kept), compress(texts, kept))

    def _sorted_notes(self, places: Places) -> list[RawNote]:
        if not self._notes:
            return []
        at, kinds, texts = zip(*sorted(self._notes, key=itemgetter(0)), strict=True)
        rows = places.searchsorted(placed := np.array(at), "right").tolist()
        lines = self._line_numbers[placed >> PLACE_SHIFT].tolist()
        return made_of(RawNote, rows, lines, kinds, texts)

    def _sorted_facts(self, places: Places) -> list[Fact]:
        if not self._facts:
            return []
        self._facts.sort(key=itemgetter(0))
        rows = places.searchsorted(list(map(itemgetter(0), self._facts)), "right")
        said = list(map(itemgetter(1), self._facts))
        pairs = list(chain.from_iterable(said))
        texts = list(map(itemgetter(1), pairs))
        changed = {
            text: cleaned
            for text in filterfalse(_NUMERAL.fullmatch, set(texts))
            if (cleaned := _remembered(text[: 2 * _LONGEST_TEXT])) != text
        }
        return made_of(
            Fact,
            rows.repeat(lengths_of(said)).tolist(),
            map(itemgetter(0), pairs),
            map(changed.get, texts, texts) if changed else texts,
        )

    def _note_key(self, key: str, place: int) -> None:
        if place <= self._key_order.get(key, place):
            self._key_order[key] = place

    def _columns(self, places: Places, lines: Indices) -> dict[str, Values]:
        if not len(places):
            return {}
        finder = _RowFinder(places, chain.from_iterable(self._parts.values()))
        placed = [
            (min(kept, key=_FIRST_ROW) if len(kept) > 1 else kept[0], key, kept)
            for key, parts in self._parts.items()
            if (kept := list(filter(finder.place, parts)))
        ]
        placed.sort(key=lambda each: each[0].first_row)
        columns = {}
        for first, key, parts in placed:
            if key in self._units or len(self._units) < MOST_KEYS or is_of_a_kind(key):
                unit = self._units.setdefault(key, first.unit)
                columns[key] = self._merged(key, unit, parts, finder)
            elif not self._is_full:
                self._is_full = True
                self.skip(int(lines[first.first_row]), f"keys beyond the first {MOST_KEYS:,}")
        return columns

    def _merged(self, key: str, unit: str | None, parts: list[_Part], finder: _RowFinder) -> Values:
        if len(parts) == 1 and (part := parts[0]).dates is not None:
            seconds = self._calendars[key].seconds(part.dates, _in_unit(part, unit))
            return Values(part.rows, seconds)
        if len(parts) == 1 and key not in self._calendars:
            return Values(part.rows, _in_unit(part, unit))
        rows, order = finder.merged([part.rows for part in parts])
        values = _chained([_in_unit(part, unit) for part in parts])[order]
        if key in self._calendars or any(part.dates is not None for part in parts):
            dates = _chained(
                [np.full(len(p.values), NO_DATE) if p.dates is None else p.dates for p in parts]
            )
            values = self._calendars[key].seconds(dates[order], values)
        return Values(rows, values)


def _shown(key: str, texts: Collection[str]) -> Iterable[str]:
    """A column repeats a few words, or has times that differ only in their digits."""
    outlines = outlines_among(distinct := set(texts))
    if outlines and all(_label(key, outline) == outline for outline in outlines):
        return texts
    return map({text: _label(key, text) for text in distinct}.__getitem__, texts)


def _label(key: str, text: str) -> str:
    return MASK if is_secret(key, text) else _cleaned(text)


def _cleaned(text: str) -> str:
    return shortened(masked(printable(text[: 2 * _LONGEST_TEXT])).strip(), _LONGEST_TEXT)


_remembered = lru_cache(maxsize=1024)(_cleaned)


def _chained(arrays: list[_Array]) -> _Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _union(records: list[Places]) -> Places:
    if not records:
        return np.empty(0, np.int64)
    places = _chained(records)
    if len(records) == 1 or (places[1:] > places[:-1]).all():
        return places
    places = np.sort(places, kind="stable")
    return places[np.concatenate(([True], places[1:] > places[:-1]))]


def _rows_of(wanted: Places, places: Places) -> tuple[Indices, Flags]:
    is_many = len(wanted) > max(_MOST_SEARCHED, len(places) // 2)
    if is_many and not np.count_nonzero(places & _WITHIN_A_LINE):
        by_line = np.zeros((places.item(-1) >> PLACE_SHIFT) + 1, np.int32)
        by_line[places >> PLACE_SHIFT] = counting(0, len(places))
        rows = by_line.take(wanted >> PLACE_SHIFT, mode="clip")
    else:
        rows = places.searchsorted(wanted).astype(np.int32)
    is_record = places.take(rows, mode="clip") == wanted
    return rows[is_record], is_record


def _in_unit(part: _Part, unit: str | None) -> Floats:
    if part.unit == unit:
        return part.values
    with np.errstate(over="ignore"):
        return part.values * conversion(part.unit, unit)
