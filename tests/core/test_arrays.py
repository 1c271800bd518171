"""A growing array against a plain list, while views of it are held and let go."""

import random

import numpy as np
import pytest

from runwatch.core.arrays import (
    Column,
    IndexColumn,
    Points,
    differences,
    has_all,
    has_any,
    is_among,
)

# Large arrays take turns with their memory, and small ones do not.
LARGE = 50_000


@pytest.mark.parametrize("size", [3, LARGE])
@pytest.mark.parametrize("seed", range(5))
def test_views_keep_their_values_whatever_is_cut_and_added(size, seed):
    rng, column, expected, held = random.Random(seed), Column(), np.arange(float(size)), []
    column.extend(expected)
    for _ in range(150):
        expected = expected[: max(0, len(expected) - rng.choice([0, 1, 1, 1, 7]))]
        column.truncate(len(expected))
        added = np.array([rng.random() for _ in range(rng.choice([0, 1, 2, 9]))])
        column.extend(added)
        expected = np.append(expected, added)
        held = [each for each in held if rng.random() < 0.6]
        if rng.random() < 0.7:
            held.append((column.view()[-20:], expected[-20:]))
        assert np.array_equal(column.view(), expected)
        assert all(np.array_equal(view, values) for view, values in held)


def test_replacing_the_last_value_reuses_the_memory_of_views_that_are_gone():
    column = Column()
    column.extend(np.zeros(LARGE))
    first = column.view()
    start = first.ctypes.data

    def replace_last(value):
        column.truncate(LARGE - 1)
        column.extend(np.array([value]))
        return column.view()

    second = replace_last(1.0)
    assert second.ctypes.data != start
    del first
    # If that memory had been given back, these would be the ones to get it.
    others = [np.empty(2 * LARGE) for _ in range(4)]
    assert start not in [each.ctypes.data for each in others]
    third = replace_last(2.0)
    assert (third.ctypes.data, second[-1], third[-1]) == (start, 1, 2)


@pytest.mark.parametrize(("kind", "number"), [(Column, np.float64), (IndexColumn, np.int32)])
def test_a_borrower_keeps_its_values_when_the_lender_changes(kind, number):
    lender = kind()
    borrower = kind(lender)
    for column in (lender, borrower):
        column.extend(np.array([1, 5, 9], number))
    assert np.shares_memory(lender.view(), borrower.view())
    lender.truncate(2)
    lender.extend(np.array([7, 11], number))
    assert borrower.view().tolist() == [1, 5, 9]
    borrower.extend(np.array([11], number))
    assert (borrower.view().tolist(), lender.view().tolist()) == ([1, 5, 9, 11], [1, 5, 7, 11])


def test_a_view_cannot_be_written_to():
    column = Column()
    column.extend(np.ones(3))
    with pytest.raises(ValueError, match="read-only"):
        column.view()[0] = 2


@pytest.mark.parametrize("wanted", [(), (3.0,), (7.0, -1.0, np.nan, 3.0, np.inf)])
def test_is_among_agrees_with_numpy(wanted):
    values = np.array([3, np.nan, 8, -2, 7, np.inf])
    assert is_among(values, wanted).tolist() == np.isin(values, wanted).tolist()


def test_a_column_keeps_its_values_when_the_given_array_changes():
    column, values = Column(), np.ones(3)
    column.extend(values)
    values[0] = 2
    assert column.view().tolist() == [1, 1, 1]


def add(points, rows, values):
    points.extend(np.array(rows, np.int32), np.array(values, float))


def test_points_keep_their_first_arrays_and_freeze_them():
    points, values = Points(), np.ones(2)
    points.extend(np.array([0, 1], np.int32), values)
    assert points.values is values
    assert not values.flags.writeable


def test_points_do_not_keep_a_larger_array_alive():
    points, table = Points(), np.ones((2, 3))
    points.extend(np.array([0, 1], np.int32), table[:, 0])
    assert not np.shares_memory(points.values, table)


def test_points_that_grow_borrow_only_what_is_the_same_from_the_start():
    lender = Points()
    same, other = Points(lender), Points(lender)
    for points, first in ((lender, 1), (same, 1), (other, 7)):
        add(points, [0, 1], [first, 2])
    for points in (lender, same, other):
        add(points, [2], [3])
    assert np.shares_memory(same.values, lender.values)
    assert other.values.tolist() == [7, 2, 3]


def test_a_view_of_points_outlasts_a_cut():
    points = Points()
    add(points, [0, 4], [1, 2])
    held = points.values
    points.keep_first(1)
    add(points, [5], [9])
    assert (held.tolist(), points.rows.tolist(), points.values.tolist()) == ([1, 2], [0, 5], [1, 9])


@pytest.mark.parametrize("flags", [[], [True], [False], [False, True], [True, False]])
def test_any_and_all_agree_with_python(flags):
    array = np.array(flags, bool)
    assert (has_any(array), has_all(array)) == (any(flags), all(flags))


@pytest.mark.parametrize("values", [[], [2.0], [2.0, 7.0, 3.0]])
def test_differences_agree_with_numpy(values):
    assert differences(np.array(values)).tolist() == np.diff(values).tolist()
    assert differences(np.array(values), 1).tolist() == np.diff(values, prepend=1).tolist()
