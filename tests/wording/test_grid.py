from runwatch.wording.grid import axes, grid
from support.snapshots import sweep


def texts(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_a_parameter_that_is_constant_or_follows_from_another_is_no_axis():
    rows = [
        ({"gpu": "H100", "size": size, "layers": layers, "batch": batch}, {"ms": 1.0})
        for size, layers in (("s", "12"), ("l", "36"))
        for batch in "18"
    ]
    assert axes(sweep(rows).sweep) == ["size", "batch"]


def test_repeats_are_averaged_and_say_so():
    rows = [({"size": "s"}, {"ms": 1.0}), ({"size": "s"}, {"ms": 3.0})]
    assert texts(grid(sweep(rows).sweep)) == [["2 (mean of 2)"]]


def test_what_was_not_tried_differs_from_what_failed():
    rows = [
        ({"size": "s", "batch": "8"}, {"ms": 1.0}),
        ({"size": "s", "batch": "2"}, {"ms": 2.0}),
        ({"size": "l", "batch": "8"}, "OOM"),
    ]
    table = grid(sweep(rows).sweep)
    assert table.columns == ("8", "2")
    assert texts(table) == [["1", "2"], ["OOM", ""]]
    assert [row.reach for row in table.rows] == ["all", "none"]
