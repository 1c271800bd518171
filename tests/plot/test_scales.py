import pytest
from hypothesis import given
from hypothesis import strategies as st

from runwatch.plot import scales


@given(st.floats(-1e300, 1e300), st.floats(-1e300, 1e300), st.integers(2, 12))
def test_ticks_lie_in_the_range_and_read_as_their_values(one, other, most):
    low, high = scales.limits(min(one, other), max(one, other), 40)
    ticks = scales.ticks(low, high, most)
    assert len({label for _, label in ticks}) == len(ticks) >= 2
    for value, label in ticks:
        number = label.replace(",", "").translate(
            str.maketrans({"k": "e3", "M": "e6", "B": "e9", "T": "e12"})
        )
        assert float(number) == pytest.approx(value, abs=(high - low) / 100, rel=0)
        assert low - (high - low) / 100 <= value <= high + (high - low) / 100


@given(st.floats(-1e300, 1e300), st.floats(-1e300, 1e300), st.integers(2, 70))
def test_a_y_axis_holds_its_range_and_has_each_tick_in_the_middle_of_a_row(one, other, rows):
    scale = scales.row_scale(min(one, other), max(one, other), rows, overhang=0.375)
    assert all(-1e-4 <= scale.share(value) <= 1 + 1e-4 for value in (one, other))
    for value, _ in scale.ticks:
        row = scale.share(value) * (rows - 0.25) - 0.375
        assert row == pytest.approx(round(row), abs=0.01)
