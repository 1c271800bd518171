"""Numbers that recur outside the records. They become series only when someone looks at them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import Floats, Indices
from runwatch.core.axes import Axes, Axis
from runwatch.core.line_kinds import LineKind
from runwatch.core.names.made_up_keys import is_bookkeeping, is_nameless, spare_key
from runwatch.core.series import Series, SeriesBuilder
from runwatch.parsers.batch import Values
from runwatch.run.store.column import latest_of
from runwatch.run.store.evidence import Evidence

_MOST_NAMES = 200


class _Source(NamedTuple):
    kind_rows: Indices
    slot_rows: Indices
    slot_values: Floats


class SpareSeries(Mapping[str, Series]):
    """The numbers that change, of the kinds that come `fewest` times among these records.

    Each point lies where the last record before it does. It holds only frozen views.
    """

    def __init__(
        self,
        evidence: Evidence,
        record_rows: Indices,
        axes: Axes,
        taken: Iterable[str],
        fewest: int,
    ) -> None:
        # In the evidence, of each row of the axes.
        self._record_rows = record_rows[: len(axes.columns[Axis.STEP])]
        self._axes, self._taken, self._fewest = axes, frozenset(taken), fewest
        self._kinds = [
            (kind, rows)
            for code, rows in (evidence.kind_rows.items() if len(self._record_rows) else ())
            if len(rows) >= fewest and (kind := evidence.kinds[code]).spare
        ]
        most = max((len(kind.spare) for kind, _ in self._kinds), default=0)
        columns = (evidence.columns.get(spare_key(slot)) for slot in range(most))
        self._slots = [Values(each.rows, each.values) if each else None for each in columns]
        self._made: dict[str, Series] = {}

    @cached_property
    def _sources(self) -> dict[str, _Source]:
        sources: dict[str, _Source] = {}
        for kind, all_rows in self._kinds:
            rows = all_rows[all_rows.searchsorted(self._record_rows[0]) :]
            if len(rows) >= self._fewest and len(sources) < _MOST_NAMES:
                for name, source in _changing(kind, rows, self._slots, self._taken):
                    sources.setdefault(name, source)
        return sources

    def __len__(self) -> int:
        return len(self._sources)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __contains__(self, name: object) -> bool:
        return name in self._sources

    def __getitem__(self, name: str) -> Series:
        if name not in self._made:
            kind_rows, slot_rows, slot_values = self._sources[name]
            rows = (self._record_rows.searchsorted(kind_rows, "right") - 1).astype(np.int32)
            steps = self._axes.columns[Axis.STEP][rows]
            is_kept = steps < np.append(np.minimum.accumulate(steps[::-1])[-2::-1], np.inf)
            builder = SeriesBuilder()
            builder.extend(rows[is_kept], slot_values[slot_rows.searchsorted(kind_rows[is_kept])])
            self._made[name] = builder.series(name, self._axes)
        return self._made[name]


def _changing(
    kind: LineKind, rows: Indices, slots: Sequence[Values | None], taken: Set[str]
) -> Iterator[tuple[str, _Source]]:
    probes = rows.take((0, len(rows) // 2, -1))
    for (name, _), slot in zip(kind.spare, slots, strict=False):
        if name in taken and not is_nameless(name) and kind.doubt:
            name = f"{name} ({kind.label or 'other lines'})"
        if slot and name not in taken and not is_bookkeeping(name):
            first, middle, last = latest_of(*slot, probes).tolist()
            if not first == middle == last:
                yield name, _Source(rows, *slot)
