"""Everything that a parser finds, in a form that can be compared."""

from dataclasses import dataclass, field
from itertools import pairwise

from runwatch.core.options import Options
from runwatch.parsers.parser import Parser
from support.runs import as_bytes


@dataclass
class Found:
    lines: list = field(default_factory=list)
    records: list = field(default_factory=list)
    notes: list = field(default_factory=list)
    labels: list = field(default_factory=list)
    skipped: list = field(default_factory=list)
    facts: dict = field(default_factory=dict)
    units: dict = field(default_factory=dict)

    def add(self, batch):
        first = len(self.records) - batch.withdrawn_records
        del self.records[first:], self.lines[first:]
        del self.notes[len(self.notes) - batch.withdrawn_notes :]
        self.records += [{} for _ in range(len(batch))]
        self.lines += batch.lines.tolist()
        for key, (rows, values) in batch.columns.items():
            for row, value in zip(rows.tolist(), values.tolist(), strict=True):
                self.records[first + row][key] = "nan" if value != value else value
        self.notes += [each._replace(row=first + each.row) for each in batch.notes]
        self.labels += [each._replace(row=first + each.row) for each in batch.labels]
        self.labels.sort()
        self.skipped += batch.skipped
        self.facts |= {key: text for _, key, text in batch.facts}
        self.units |= batch.units


def pieces_of(data, cuts):
    return [data[start:stop] for start, stop in pairwise([0, *sorted(cuts), len(data)])]


def parse(log, cuts=(), **options):
    parser, found = Parser(Options(**options)), Found()
    for piece in pieces_of(as_bytes(log), cuts):
        found.add(parser.feed(piece))
    for batch in parser.settle():
        found.add(batch)
    return found


def records(log, **options):
    return parse(log, **options).records
