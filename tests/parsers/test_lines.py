"""What is known of some lines by their outlines holds for the lines that are made from them."""

import re

import numpy as np
import pytest

from runwatch.parsers.lines import Lines

TEXTS = [b"a 12", b"b |##| 3", b"a 45", b"b |#| 7", b"c", b"a 6"]


@pytest.mark.parametrize(
    ("made", "texts"),
    [
        (lambda lines: lines, TEXTS),
        (lambda lines: lines.between(2, 5), TEXTS[2:5]),
        (lambda lines: lines.without(np.arange(6) % 2 == 0), TEXTS[1::2]),
        (
            lambda lines: lines.replaced(re.compile(rb"#+"), b""),
            [text.replace(b"#", b"") for text in TEXTS],
        ),
    ],
)
def test_outlines_follow_their_lines(made, texts):
    whole = Lines.of(enumerate(TEXTS))
    assert len(whole.outlines.distinct) == 5
    lines = made(whole)
    outlines = [re.sub(rb"\d", b"0", text) + b"\n" for text in texts]
    assert lines.texts == texts
    assert lines.outlines.of_each_line() == outlines
    assert sorted(lines.outlines.distinct) == sorted(set(outlines))
    assert [lines.joined[a:b] for a, b in zip(lines.starts, lines.ends, strict=True)] == texts
    for pattern in (rb"\na", rb"(?m)\d$", rb"z"):
        found = [at for at, text in enumerate(texts) if re.search(pattern, b"\n" + text)]
        assert lines.outlines.holding(re.compile(pattern)) == found
