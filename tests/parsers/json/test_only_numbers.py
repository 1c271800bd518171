import json
import random
import struct

import pytest

from runwatch.parsers.json.only_numbers import packed_numbers
from support.parsing import parse, records

ROWS = [{"step": step, "loss": 1 / step, "grad_norm": step % 7 * 1e-9} for step in range(1, 4001)]


@pytest.mark.parametrize("separators", [(", ", ": "), (",", ":"), (" , ", " : ")])
def test_a_long_log_of_numbers_gives_every_value(separators):
    assert records([json.dumps(row, separators=separators) for row in ROWS]) == ROWS


@pytest.mark.parametrize(
    ("line", "record"),
    [
        ('{"step": 2501, "grad_norm": 2, "loss": 3}', {"grad_norm": 2, "loss": 3}),
        ('{"step": 2501, "mAcc": 2, "grad_norm": 3}', {"mAcc": 2, "grad_norm": 3}),
        ('{"step": 2501, "loss": NaN, "grad_norm": 3}', {"loss": "nan", "grad_norm": 3}),
        ('{"step": 2501, "loss": null, "grad_norm": 3}', {"grad_norm": 3}),
        ('{"step": 2501, "loss": 2}', {"loss": 2}),
    ],
)
def test_an_odd_line_far_into_such_a_log_keeps_its_own_keys(line, record):
    lines = list(map(json.dumps, ROWS))
    lines[2500] = line
    found = parse(lines)
    assert found.records == [*ROWS[:2500], {"step": 2501, **record}, *ROWS[2501:]]
    assert found.lines == list(range(1, len(ROWS) + 1))


def test_damaged_lines_are_refused_or_read_as_json_reads_them():
    rng, keys, outcomes = random.Random(1), tuple(ROWS[0]), set()
    for _ in range(5000):
        text = bytearray("\n".join(map(json.dumps, rng.sample(ROWS, rng.randint(1, 3)))).encode())
        for _ in range(rng.randint(0, 3)):
            at = rng.randrange(len(text))
            text[at : at + rng.randint(0, 2)] = rng.choices(b'{}[]":, \n1e.-', k=rng.randint(0, 2))
        lines = bytes(text).split(b"\n")
        packed = packed_numbers(lines, keys)
        outcomes.add(packed is None)
        if packed is not None:
            found = [dict(zip(keys, row, strict=True)) for row in struct.iter_unpack("3d", packed)]
            assert found == [json.loads(line, parse_int=float) for line in lines]
    assert outcomes == {True, False}
