"""Lines of many outlines, each too rare for a matrix, cut and converted all together."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import compress, count
from operator import itemgetter
from struct import Struct

import numpy as np

from runwatch.core.series import Positions
from runwatch.parsers.values.ids import may_hold_an_id, without_ids
from runwatch.parsers.values.numbers import DIGITS_AS_ZERO, NUMBER, ListedNumbers, NumberTable
from runwatch.parsers.values.outlines import Labels, lengths_of, offsets_of

_ZERO = ord("0")  # as a number, which `in` finds faster
_TEXTS = itemgetter(slice(None, None, 2))

# Gives the texts and the numbers of a line in turn.
_Cutter = Callable[[bytes], Sequence[bytes]]


class Listing:
    """Lines in runs of one outline. Only the first of each run, its sample, is searched."""

    def __init__(self, texts: list[bytes], sizes: Positions) -> None:
        self._texts, self._sizes = texts, sizes
        self._begins: list[int] = offsets_of(sizes).tolist()
        samples = list(map(texts.__getitem__, self._begins[:-1]))
        for run in compress(count(), map(may_hold_an_id, samples)):
            if (sample := without_ids(samples[run])) != samples[run]:
                start, stop = self._begins[run : run + 2]
                samples[run] = texts[start] = sample
                texts[start + 1 : stop] = map(without_ids, texts[start + 1 : stop])
        parts = NUMBER.split(b"\n".join(samples))
        self._shapes = b"\0".join(parts[::2]).split(b"\n")
        self._tokens = parts[1::2]
        self._widths = lengths_of(samples) + 1
        spans = lengths_of(parts)[:-1].cumsum().reshape(-1, 2)
        sample_starts = offsets_of(self._widths)
        # The numbers of all samples stand in one row, in which these divide the runs.
        bounds = spans[:, 0].searchsorted(sample_starts)
        self._bounds: list[int] = bounds.tolist()
        self._first_models, self._counts = bounds[:-1], bounds[1:] - bounds[:-1]
        self._starts = spans[:, 0] - sample_starts[:-1].repeat(self._counts)
        self._cutters: dict[int, _Cutter] = {}

    def groups(self) -> tuple[Positions, Iterable[bytes]]:
        """Each line's group, and each group's shape."""
        shapes = Labels()
        groups = shapes.of(self._shapes).repeat(self._sizes)
        for run in (self._sizes > 1).nonzero()[0].tolist():
            # Digits in names (`top1`, `top5`) are no numbers, and tell lines apart.
            if _ZERO in self._shapes[run].translate(DIGITS_AS_ZERO):
                start, stop = self._begins[run : run + 2]
                parts = map(self._cutter(run), self._texts[start:stop])
                groups[start:stop] = shapes.of(map(b"\0".join, map(_TEXTS, parts)))
        return groups, shapes

    def row(self, position: int) -> Sequence[bytes]:
        """The numbers of one line."""
        run = bisect_right(self._begins, position) - 1
        if position == self._begins[run]:
            return self._tokens[self._bounds[run] : self._bounds[run + 1]]
        return self._cutter(run)(self._texts[position])[1::2]

    def numbers(self, positions: Positions) -> ListedNumbers:
        table, firsts = self._table
        return ListedNumbers(table, firsts[positions])

    def _cutter(self, run: int) -> _Cutter:
        if run not in self._cutters:
            parts = self._shapes[run].split(b"\0")
            tokens = self._tokens[self._bounds[run] : self._bounds[run + 1]]
            parts += tokens
            parts[::2], parts[1::2] = parts[: len(tokens) + 1], tokens
            self._cutters[run] = Struct("%ds" * len(parts) % tuple(map(len, parts))).unpack
        return self._cutters[run]

    @cached_property
    def _table(self) -> tuple[NumberTable, Positions]:
        """The numbers of all lines, and where among them those of each line start."""
        sizes, outlines = self._sizes, Labels()
        counts = self._counts.repeat(sizes)
        firsts = offsets_of(counts)
        # For each number, the one that stands in its place in the sample.
        models = (self._first_models.repeat(sizes) - firsts[:-1]).repeat(counts)
        models += np.arange(len(models))
        starts = offsets_of(self._widths.repeat(sizes))[:-1].repeat(counts) + self._starts[models]
        labels = outlines.of(b"\n".join(self._tokens).translate(DIGITS_AS_ZERO).split())
        return NumberTable(b"\n".join(self._texts), starts, labels[models], list(outlines)), firsts
