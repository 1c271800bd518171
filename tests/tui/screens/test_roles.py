"""Giving a metric a role from the screen."""

import re
import shlex
import tomllib

import pytest

from runwatch.core.roles import Role
from runwatch.core.series import Series
from runwatch.core.snapshot import Throughput
from support.screens import frame, piloted
from support.snapshots import training

RUN = training(metrics={"loss": [3, 2], "nll": [2, 1]})


def kept(text):
    """What the shown flags and the shown lines of TOML say, each read as its user would."""
    flags = shlex.split(re.search("^ +(--map .*)", text, re.MULTILINE)[1])
    settings = tomllib.loads("\n".join(re.findall(r"^ +(map\..*)", text, re.MULTILINE)))
    assert flags == [w for role, key in settings["map"].items() for w in ("--map", f"{role}={key}")]
    return settings["map"]


@pytest.mark.parametrize("name", ["nll", "val loss #2", "a'b\"c\\d $(e) `f`; [/]"])
def test_the_flag_and_the_setting_give_back_the_name_as_it_is(name):
    spare = {name: Series.of(name, [1, 2], [2, 1])}
    assert kept(frame(training(spare_metrics=spare), keys="j r enter")) == {"loss": name}


def test_a_second_role_replaces_the_first_unless_it_is_the_score():
    assert kept(frame(RUN, keys="j r enter j enter")) == {"eval_loss": "nll"}
    assert kept(frame(RUN, keys="j r enter j j enter")) == {"loss": "nll", "score": "nll"}


@pytest.mark.slow
def test_the_watcher_is_told_of_each_choice_and_of_its_undoing():
    with piloted(training("other"), RUN) as screen:
        screen.press("n", "j", "r", "enter")
        screen.see("take it back")
        screen.press("enter")
        assert screen.watcher.roles_set == [("run", {Role.LOSS: "nll"}), ("run", {})]


def test_a_choice_belongs_to_its_run():
    other = training("other")
    assert "A role for" not in frame(RUN, other, keys="j r n")
    assert "A role for" not in frame(RUN, other, keys="j r f j escape")
    assert "--map loss" not in frame(RUN, other, keys="j r enter n r")


def test_the_measured_pace_can_play_no_role():
    run = training(throughput=Throughput(rates=Series.of("steps/s", [1, 2], [1, 1])))
    assert "measured, not logged" in frame(run, keys="j r")


@pytest.mark.parametrize("size", [(24, 6), (30, 8), (40, 12)])
def test_it_fits_a_small_screen(size):
    assert len(frame(RUN, keys="j r G enter", size=size).splitlines()) <= size[1]
