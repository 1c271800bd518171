"""Works out the fields of shaped lines, and hands them to the collector."""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from runwatch.parsers.collector import Collector
from runwatch.parsers.lines import Places
from runwatch.parsers.values.formula import Field
from runwatch.parsers.values.numbers import ListedNumbers, Numbers, floats_of
from runwatch.parsers.values.shapes import Members, Shaped


class _Source(NamedTuple):
    places: Places
    numbers: Numbers


class Tally:
    """Rare shapes share fields, such as their timestamp, and each is worked out once for all."""

    def __init__(self, shaped: Shaped, places: Places) -> None:
        self._shaped = shaped
        self._places = places
        self._fields: dict[Field, tuple[list[int], list[_Source]]] = {}

    def add(self, group: int, members: Members, fields: Iterable[Field]) -> None:
        """These lines of a group have these fields. Keys keep the order in which they are added."""
        listed: Iterable[int] = members
        sources = []
        if group < len(self._shaped.matrices):
            indices, numbers = self._shaped.matrices[group]
            if len(members) < len(indices):
                numbers = numbers.only(indices.searchsorted(members))
            listed, sources = (), [_Source(self._places[members], numbers)]
        for field in fields:
            if (known := self._fields.get(field)) is None:
                known = self._fields[field] = [], []
            known[0].extend(listed)
            known[1].extend(sources)

    def hand_over(self, out: Collector) -> None:
        by_key: dict[tuple[str, str | None], list[Field]] = {}
        for field in self._fields:
            by_key.setdefault((field.key, field.unit), []).append(field)
        last: Sequence[int] = ()
        for fields in by_key.values():
            self._join(fields, out)
            for field in fields:
                listed, sources = self._fields[field]
                if listed:
                    listed.sort()
                    if listed != last:
                        rows = list(map(self._shaped.rows.__getitem__, listed))
                        last, source = listed, _Source(self._places[listed], ListedNumbers(rows))
                    sources.append(source)
                for places, numbers in sources:
                    _hand_over(field, places, numbers, out)

    def _join(self, fields: list[Field], out: Collector) -> None:
        """Takes together the listed lines in which a key is one number, wherever that stands."""
        plain = [each for each in fields if each.is_one_number] if len(fields) > 1 else ()
        indices: list[int] = []
        tokens: list[bytes] = []
        for field in plain:
            listed = self._fields[field][0]
            indices += listed
            tokens += map(
                itemgetter(field.formula.terms[0][0]), map(self._shaped.rows.__getitem__, listed)
            )
            listed.clear()
        if indices:
            places = self._places[indices]
            order = places.argsort()
            out.values(field.key, places[order], floats_of(tokens)[order] + 0.0, field.unit)


def _hand_over(field: Field, places: Places, numbers: Numbers, out: Collector) -> None:
    values = field.formula.values(numbers)
    dates = field.date.values(numbers) if field.date else None
    if field.negative_is_missing:
        values, places = values[~(values < 0)], places[~(values < 0)]
    out.values(field.key, places, values, field.unit, dates)
