"""Lines of many outlines, each too rare for a matrix, cut and converted all together."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import compress, count
from operator import itemgetter

import numpy as np

from runwatch.core.series import Positions
from runwatch.parsers.values.ids import may_hold_an_id, without_ids
from runwatch.parsers.values.numbers import DIGITS_AS_ZERO, NUMBER, ListedNumbers, NumberTable
from runwatch.parsers.values.outlines import Labels, lengths_of, offsets_of

_ZERO = ord("0")  # as a number, which `in` finds faster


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
        self._bounds = spans[:, 0].searchsorted(sample_starts)
        self._counts = self._bounds[1:] - self._bounds[:-1]
        self._starts, self._stops = spans.T - sample_starts[:-1].repeat(self._counts)

    def groups(self) -> tuple[Positions, Iterable[bytes]]:
        """Each line's group, and each group's shape."""
        shapes = Labels()
        groups = shapes.of(self._shapes).repeat(self._sizes)
        for run in (self._sizes > 1).nonzero()[0].tolist():
            # Digits in names (`top1`, `top5`) are no numbers, and tell lines apart.
            if _ZERO in self._shapes[run].translate(DIGITS_AS_ZERO):
                start, stop = self._begins[run : run + 2]
                groups[start:stop] = shapes.of(self._shapes_of(run, self._texts[start:stop]))
        return groups, shapes

    def row(self, position: int) -> list[bytes]:
        """The numbers of one line."""
        run = bisect_right(self._begins, position) - 1
        first, last = self._bounds.item(run), self._bounds.item(run + 1)
        if position == self._begins[run]:
            return self._tokens[first:last]
        text, starts, stops = self._texts[position], *self._spans
        return [text[starts[at] : stops[at]] for at in range(first, last)]

    def numbers(self, positions: Positions) -> ListedNumbers:
        table, firsts = self._table
        return ListedNumbers(table, firsts[positions])

    def _shapes_of(self, run: int, texts: list[bytes]) -> list[bytes]:
        first, last = self._bounds.item(run), self._bounds.item(run + 1)
        if first == last:
            return texts
        starts, stops = self._spans
        around = map(slice, [0, *stops[first:last]], [*starts[first:last], None])
        return list(map(b"\0".join, map(itemgetter(*around), texts)))

    @cached_property
    def _spans(self) -> tuple[list[int], list[int]]:
        return self._starts.tolist(), self._stops.tolist()

    @cached_property
    def _table(self) -> tuple[NumberTable, Positions]:
        """The numbers of all lines, and where among them those of each line start."""
        sizes, outlines = self._sizes, Labels()
        counts = self._counts.repeat(sizes)
        firsts = offsets_of(counts)
        # For each number, the one that stands in its place in the sample.
        models = (self._bounds[:-1].repeat(sizes) - firsts[:-1]).repeat(counts)
        models += np.arange(len(models))
        starts = offsets_of(self._widths.repeat(sizes))[:-1].repeat(counts) + self._starts[models]
        labels = outlines.of(b"\n".join(self._tokens).translate(DIGITS_AS_ZERO).split())
        return NumberTable(b"\n".join(self._texts), starts, labels[models], list(outlines)), firsts
