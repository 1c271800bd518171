"""Works out the fields of shaped lines, and hands them to the collector."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from runwatch.parsers.collector import Collector
from runwatch.parsers.lines import Places
from runwatch.parsers.values.formula import Field
from runwatch.parsers.values.numbers import Numbers
from runwatch.parsers.values.shapes import Members, Shaped

_Source = tuple[Places, Numbers]


@dataclass(slots=True)
class _Uses:
    """The lines that have a field."""

    field: Field
    listed: list[int]
    aligned: list[_Source]


class Tally:
    """Rare shapes share fields, such as their timestamp, and each is worked out once for all."""

    def __init__(self, shaped: Shaped, places: Places) -> None:
        self._shaped = shaped
        self._places = places
        self._uses: dict[Field, _Uses] = {}
        self._by_key: dict[tuple[str, str | None], list[_Uses]] = {}

    def add(self, group: int, members: Members, fields: Iterable[Field]) -> None:
        """These lines of a group have these fields. Keys keep the order in which they are added."""
        known = self._uses.get
        if group >= len(self._shaped.matrices):
            for field in fields:
                (known(field) or self._new(field)).listed.extend(members)
            return
        indices, numbers = self._shaped.matrices[group]
        if len(members) < len(indices):
            indices, numbers = np.asarray(members), numbers.only(indices.searchsorted(members))
        source = self._places[indices], numbers
        for field in fields:
            (known(field) or self._new(field)).aligned.append(source)

    def hand_over(self, out: Collector) -> None:
        last: list[int] = []
        for of_key in self._by_key.values():
            if len(of_key) > 1:
                self._join(of_key, out)
            for uses in of_key:
                for places, numbers in uses.aligned:
                    _hand_over(uses.field, places, numbers, out)
                if listed := uses.listed:
                    listed.sort()
                    if listed != last:
                        last, indices = listed, np.array(listed)
                        source = self._places[indices], self._shaped.listed_numbers(indices)
                    _hand_over(uses.field, *source, out)

    def _new(self, field: Field) -> _Uses:
        uses = self._uses[field] = _Uses(field, [], [])
        self._by_key.setdefault((field.key, field.unit), []).append(uses)
        return uses

    def _join(self, of_key: list[_Uses], out: Collector) -> None:
        """Takes together the listed lines in which a key is one number, wherever that stands."""
        lines: list[int] = []
        columns: list[int] = []
        for uses in of_key:
            if uses.listed and (field := uses.field).is_one_number:
                lines += uses.listed
                columns += [field.formula.terms[0][0]] * len(uses.listed)
                uses.listed = []
        if lines:
            indices = np.array(lines)
            order = self._places[indices].argsort()
            indices = indices[order]
            values = self._shaped.listed_numbers(indices).picked(np.array(columns)[order])
            out.values(field.key, self._places[indices], values + 0.0, field.unit)


def _hand_over(field: Field, places: Places, numbers: Numbers, out: Collector) -> None:
    values = field.formula.values(numbers)
    dates = field.date.values(numbers) if field.date else None
    if field.negative_is_missing:
        values, places = values[~(values < 0)], places[~(values < 0)]
    out.values(field.key, places, values, field.unit, dates)
