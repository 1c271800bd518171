"""Works out the fields of shaped lines, and hands them to the collector."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from runwatch.parsers.collector import Collector
from runwatch.parsers.lines import Places
from runwatch.parsers.values.formula import Field
from runwatch.parsers.values.numbers import Numbers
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
                        last, indices = listed, np.array(listed)
                        source = _Source(
                            self._places[indices], self._shaped.listed_numbers(indices)
                        )
                    sources.append(source)
                for places, numbers in sources:
                    _hand_over(field, places, numbers, out)

    def _join(self, fields: list[Field], out: Collector) -> None:
        """Takes together the listed lines in which a key is one number, wherever that stands."""
        plain = [each for each in fields if each.is_one_number] if len(fields) > 1 else ()
        lines: list[int] = []
        columns: list[int] = []
        for field in plain:
            listed = self._fields[field][0]
            lines += listed
            columns += [field.formula.terms[0][0]] * len(listed)
            listed.clear()
        if lines:
            indices = np.array(lines)
            order = self._places[indices].argsort()
            indices = indices[order]
            values = self._shaped.listed_numbers(indices).column(np.array(columns)[order])
            out.values(field.key, self._places[indices], values + 0.0, field.unit)


def _hand_over(field: Field, places: Places, numbers: Numbers, out: Collector) -> None:
    values = field.formula.values(numbers)
    dates = field.date.values(numbers) if field.date else None
    if field.negative_is_missing:
        values, places = values[~(values < 0)], places[~(values < 0)]
    out.values(field.key, places, values, field.unit, dates)
