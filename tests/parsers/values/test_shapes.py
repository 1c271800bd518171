"""However many lines are sorted together, each has the shape and the numbers that it has alone."""

import random

import numpy as np
import pytest

from runwatch.parsers.values.shapes import Shaped, shape_of

NUMBERS = {
    b"7": (7, 7),
    b"007": (7, 7),
    b"-0.25": (-0.25, -0.25),
    b".5": (0.5, 0.5),
    b"1e-05": (1e-5, 1e-5),
    b"0,5": (0.5, 0.5),
    b"12,345": (12345, 12.345),
    b"01,345": (1.345, 1.345),
    b"1,234,567": (1234567, 1234567),
    b"1,234.5": (1234.5, 1234.5),
    b"999999999999999": (999999999999999, 999999999999999),
    b"0.12345678901234568": (0.12345678901234568, 0.12345678901234568),
}
TEMPLATES = [b"%b of %b", b"top1 %b top5 %b", b"top3 %b top7 %b", b"at 0x7f3a9c01 loss=%b %b."]


@pytest.mark.parametrize("count", [1, 20, 300, 40_000])
@pytest.mark.parametrize("comma_is_decimal", [False, True])
def test_lines_keep_their_shapes_and_numbers(count, comma_is_decimal):
    rng = random.Random(count)
    rows = [rng.choices(list(NUMBERS), [50, *[1] * (len(NUMBERS) - 1)], k=2) for _ in range(count)]
    lines = [b" " + rng.choice(TEMPLATES) % tuple(row) for row in rows]
    shaped = Shaped(lines)
    assert [shaped.shapes[group] for group in shaped.group_of] == list(map(shape_of, lines))
    assert [list(shaped.row(index)) for index in range(count)] == rows
    for group, members in shaped.members([True] * len(shaped.shapes)):
        is_matrix = group < len(shaped.matrices)
        numbers = (
            shaped.matrices[group].numbers
            if is_matrix
            else shaped.listed_numbers(np.array(members))
        )
        for column in (0, 1):
            expected = [NUMBERS[rows[index][column]][comma_is_decimal] for index in members]
            assert numbers.column(column, comma_is_decimal).tolist() == expected


def test_lines_with_no_numbers_differ_in_the_digits_of_their_names():
    lines = [b"layer1", b"plain", b"layer2", b"layer1"]
    shaped = Shaped(lines)
    assert [shaped.shapes[group] for group in shaped.group_of] == lines
    assert len(shaped.shapes) == 3
