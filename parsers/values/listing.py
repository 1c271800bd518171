"""Lines of many outlines, each too rare for a matrix, cut and converted all together."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, repeat
from struct import Struct

import numpy as np

from runwatch.core.arrays import raised
from runwatch.core.series import Positions
from runwatch.parsers.values.ids import without_ids
from runwatch.parsers.values.number_table import NumberTable, TabledNumbers
from runwatch.parsers.values.numbers import DIGITS_AS_ZERO, NUMBER, ListedNumbers
from runwatch.parsers.values.outlines import Labels, lengths_of, offsets_of

_ZERO = ord("0")  # as a number, which `in` finds faster
# For `Struct`, of a text and the number after it: one is kept, and the other passed over.
_TEXTS, _NUMBERS = "%ds%dx", "%dx%ds"
# Fewer lines than this, as in a live update, are converted faster without a table.
_SMALLEST_TABLE = 64

# Gives the texts or the numbers of a line.
_Cutter = Callable[[bytes], Sequence[bytes]]


class Listing:
    """Lines in runs of one outline. Only the first of each run, its sample, is searched."""

    def __init__(self, texts: list[bytes], sizes: Positions) -> None:
        self._texts, self._sizes = texts, sizes
        self._begins: list[int] = [0, *accumulate(sizes.tolist())]
        self._samples = samples = list(map(texts.__getitem__, self._begins[:-1]))
        for run, sample in enumerate(map(without_ids, samples)):
            if sample != samples[run]:
                start, stop = self._begins[run : run + 2]
                samples[run] = texts[start] = sample
                texts[start + 1 : stop] = map(without_ids, texts[start + 1 : stop])
        parts = NUMBER.split(b"\n".join(samples))
        self._joined_shapes = b"\0".join(parts[::2])
        self._shapes = self._joined_shapes.split(b"\n")
        # The numbers of all samples, and where among them those of each one start.
        self._tokens = parts[1::2]
        self._bounds = [0, *accumulate(map(bytes.count, self._shapes, repeat(0)))]
        self._cutters: dict[int, _Cutter] = {}

    def groups(self) -> tuple[Positions, Iterable[bytes]]:
        """Each line's group, and each group's shape."""
        shapes = Labels()
        groups = shapes.of(self._shapes).repeat(self._sizes)
        for run in raised(self._sizes > 1).tolist() if len(groups) > len(shapes) else ():
            # Digits in names (`top1`, `top5`) are no numbers, and tell lines apart.
            if _ZERO in self._shapes[run].translate(DIGITS_AS_ZERO):
                start, stop = self._begins[run : run + 2]
                if (lines := self._texts[start:stop]).count(lines[0]) < len(lines):
                    texts = map(self._cutter(run, _TEXTS), lines)
                    groups[start:stop] = shapes.of(map(b"\0".join, texts))
        return groups, shapes

    def row(self, position: int) -> Sequence[bytes]:
        """The numbers of one line."""
        run = bisect_right(self._begins, position) - 1
        if (line := self._texts[position]) == self._samples[run]:
            return self._tokens[self._bounds[run] : self._bounds[run + 1]]
        if run not in self._cutters:
            self._cutters[run] = self._cutter(run, _NUMBERS)
        return self._cutters[run](line)

    def numbers(self, positions: Positions) -> ListedNumbers | TabledNumbers:
        if len(self._texts) < _SMALLEST_TABLE:
            return ListedNumbers(list(map(self._rows.__getitem__, positions.tolist())))
        table, firsts = self._table
        return TabledNumbers(table, firsts[positions])

    def _cutter(self, run: int, layout: str) -> _Cutter:
        texts = self._shapes[run].split(b"\0")
        parts = texts + texts[1:]
        parts[::2], parts[1::2] = texts, self._tokens[self._bounds[run] : self._bounds[run + 1]]
        return Struct((layout * len(texts))[:-3] % tuple(map(len, parts))).unpack

    @cached_property
    def _rows(self) -> list[Sequence[bytes]]:
        return list(map(self.row, range(len(self._texts))))

    @cached_property
    def _table(self) -> tuple[NumberTable, Positions]:
        """The numbers of all lines, and where among them those of each line start."""
        sizes, bounds, widths = self._sizes, np.array(self._bounds), lengths_of(self._samples) + 1
        counts = (bounds[1:] - bounds[:-1]).repeat(sizes)
        firsts = offsets_of(counts)
        # For each number, the one that stands in its place in the sample.
        models = (bounds[:-1].repeat(sizes) - firsts[:-1]).repeat(counts)
        models += np.arange(len(models))
        # How much further on each line stands among all lines than its sample among the samples.
        shifts = offsets_of(widths.repeat(sizes))[:-1] - offsets_of(widths)[:-1].repeat(sizes)
        outlines = Labels()
        labels = outlines.of(b"\n".join(self._tokens).translate(DIGITS_AS_ZERO).split())
        # Among the shapes, each number before it has shrunk to one NUL.
        (starts,) = (np.frombuffer(self._joined_shapes, np.uint8) == 0).nonzero()
        starts += offsets_of((lengths_of(outlines) - 1)[labels])[:-1]
        starts = starts[models] + shifts.repeat(counts)
        return NumberTable(b"\n".join(self._texts), starts, labels[models], list(outlines)), firsts
