"""Several metrics on one chart."""

import re

import pytest

from runwatch.core.series import Series
from runwatch.core.snapshot import Throughput
from support.screens import frame
from support.snapshots import training

SMALL = 80, 24
RISING = [step / 100 for step in range(1, 101)]
GAN = {"d_loss": RISING, "g_loss": [3 - value for value in RISING], "fid": RISING}


def chart(*runs, keys):
    return frame(*runs, keys=f"m {keys}", size=SMALL)


def test_a_kept_metric_shares_the_chart_with_the_chosen_one():
    text = chart(training(metrics=GAN), keys="space j")
    assert "A d_loss 1  B g_loss 2" in text
    assert "own scales" not in text


def test_a_metric_that_was_only_passed_leaves_the_chart():
    assert "A d_loss 1  B fid 1 ─" in chart(training(metrics=GAN), keys="space j j")


def test_a_curve_keeps_its_letter_as_the_choice_moves():
    assert "A d_loss 1  B g_loss 2" in chart(training(metrics=GAN), keys="space j space k")


def test_the_list_marks_what_is_kept():
    text = frame(training(metrics=GAN), keys="space j", size=SMALL)
    assert re.search(r"│  A d_loss", text)
    assert re.search(r"│ ▸  g_loss", text)


@pytest.mark.parametrize("keys", ["space space j", "space j escape"])
def test_space_again_or_escape_lets_go(keys):
    assert "╭ g_loss 2 ─" in chart(training(metrics=GAN), keys=keys)


def test_the_cursor_gives_the_value_of_each():
    assert "A d_loss 0.99  B g_loss 2.01" in chart(training(metrics=GAN), keys="space j left left")


def test_they_hold_for_the_next_run_as_far_as_it_has_them():
    runs = training("a", GAN), training("b", GAN), training("c", {"other": RISING})
    assert "A d_loss 1  B g_loss 2" in chart(*runs, keys="space j n")
    assert "╭ other 1 ─" in chart(*runs, keys="space j n n")


def test_every_name_is_whole_in_a_narrow_legend_and_a_sixth_is_refused():
    names = [f"the_loss_of_part_{letter}" for letter in "uvwxyz"]
    run = training(metrics=dict.fromkeys(names, RISING))
    text = frame(run, keys="space j " * 5 + "space", size=SMALL)
    assert all(f"{letter} {name} 1" in text for letter, name in zip("ABCDEF", names, strict=True))
    assert "5 at most" in text


def test_a_curve_that_one_axis_would_flatten_fills_the_height():
    run = training(metrics={"loss": GAN["g_loss"], "lr": [value / 1e4 for value in RISING]})
    text = chart(run, keys="space j")
    assert "own scales, B on the axis" in text
    assert "1e-4┤" in text
    rows = [at for at, line in enumerate(text.splitlines()) if re.search("[┤│].*[┤│].*B.*│", line)]
    assert rows[-1] - rows[0] > 8
    assert "own scales" not in chart(run, keys="space j y")


def test_the_pace_stays_picked_in_a_run_that_has_another_unit_for_it():
    def paced(name, rate):
        rates = Series.of("steps/s", [1, 2], [rate, rate])
        return training(name, throughput=Throughput(rate, rate, rates=rates))

    assert "A ~s/step 4  B loss" in chart(paced("a", 2), paced("b", 0.25), keys="j space k n")
