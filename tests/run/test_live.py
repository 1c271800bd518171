"""A log that is followed as it grows ends up as a cold read of it would."""

import random

import pytest

from runwatch.core.options import Options
from runwatch.report.json_report import report
from runwatch.run.run import Run
from support.parsing import pieces_of
from support.runs import outside, read
from support.samples import EXAMPLES


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_looking_at_every_cut_changes_nothing(name):
    data, rng = EXAMPLES[name], random.Random(name)
    run = Run("test", Options())
    feed = run.open("test.log")
    for piece in pieces_of(data, [rng.randrange(len(data)) for _ in range(25)]):
        feed.write(piece)
        if rng.random() < 0.5:
            feed.settle()
        run.snapshot(outside())
    feed.settle()
    assert report(run.snapshot(outside())) == report(read(data))


def test_long_lines_that_are_held_for_one_batch_are_all_read():
    norms = "".join(f', "layer_{index}": 0.123456789' for index in range(800))
    data = "".join(f'{{"step": {n}, "loss": {1 / n}{norms}}}\n' for n in range(1, 121)).encode()
    run = Run("test", Options())
    feed = run.open("test.log")
    feed.write(data[: 2 * 2**20])  # whole slices only, with too few lines to be parsed yet
    feed.settle()
    assert len(run.snapshot(outside()).metrics["loss"]) == data[: 2 * 2**20].count(b"\n")
    feed.write(data[2 * 2**20 :])
    feed.settle()
    assert report(run.snapshot(outside())) == report(read(data))
