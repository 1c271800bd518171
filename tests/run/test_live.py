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
