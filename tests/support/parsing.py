"""Everything that a parser finds, in a form that can be compared."""

from dataclasses import dataclass, field
from itertools import accumulate, compress, pairwise

from runwatch.core.names.made_up_keys import KIND, is_of_a_kind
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
    doubted: list = field(default_factory=list)

    def set_doubted_lines_aside(self):
        is_record = [record.get(KIND, 1) > 0 for record in self.records]
        before = [0, *accumulate(is_record)]
        self.doubted = [each for each in self.records if each.get(KIND, 1) < 0]
        self.lines = list(compress(self.lines, is_record))
        self.records = [
            {key: value for key, value in record.items() if not is_of_a_kind(key)}
            for record in compress(self.records, is_record)
        ]
        self.notes = [each._replace(row=before[each.row]) for each in self.notes]
        self.labels = [each._replace(row=before[each.row]) for each in self.labels]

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
    found.set_doubted_lines_aside()
    return found


def records(log, **options):
    return parse(log, **options).records
