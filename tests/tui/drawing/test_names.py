import re

import pytest

from runwatch.tui.drawing.line import cells
from runwatch.tui.drawing.names import short_name, told_apart
from support.screens import frame
from support.snapshots import training

GRID = tuple(
    f"lr={lr} hidden_size={size} seed={seed}"
    for lr in ("0.001", "0.01")
    for size in (64, 128)
    for seed in (1, 2)
)
DEEP = tuple(f"experiments/resnet_{opt}_imagenet_baseline/train.log" for opt in ("adam", "sgd"))


def test_a_name_that_fits_is_whole():
    assert told_apart(GRID, 40) == {name: name for name in GRID}


def test_the_values_of_settings_outlast_their_names():
    assert told_apart(GRID, 22)[GRID[1]] == "lr=0.001 hi…=64 seed=2"


def test_a_difference_in_the_middle_is_kept():
    first, second = told_apart(DEEP, 22).values()
    assert "adam" in first
    assert "sgd" in second


@pytest.mark.parametrize("width", range(18, 30))
def test_names_of_several_families_stay_distinct(width):
    names = (*GRID, *DEEP, "experiments/vit/train_on_all_of_the_data.log")
    assert len(set(told_apart(names, width).values())) == len(names)


@pytest.mark.parametrize("width", range(12))
def test_no_name_is_wider_than_its_room(width):
    names = (*GRID, "", "実験_学習率_1_結果", "実験_学習率_2_結果")
    assert max(map(cells, told_apart(names, width).values())) <= width


@pytest.mark.parametrize("keys", ["d", "f", "o"])
def test_tabs_the_fleet_and_the_overlay_keep_what_differs(keys):
    tabs, rest = frame(*map(training, DEEP), keys=keys, size=(80, 24)).split("\n", 1)
    assert all(word in (tabs if keys == "d" else rest) for word in ("adam", "sgd"))


def test_metrics_that_differ_in_the_middle_are_told_apart_in_the_list():
    names = [f"decoder_block_{number}_attention_entropy" for number in range(10, 20)]
    text = frame(training(metrics={name: [1, 2] for name in names}), size=(80, 24))
    assert all(f"_{number}_" in text for number in range(10, 20))


def test_no_more_groups_become_initials_than_must():
    assert short_name("critic/rewards/mean", 15) == "c/rewards/mean"
    assert short_name("critic/rewards/mean", 10) == "c/r/mean"


def listed(metrics):
    others = {f"m{number}": [3, 3] for number in range(4)}
    return frame(training(metrics={"loss": [2, 1]} | metrics | others), size=(80, 24))


def test_one_long_value_cuts_no_other_name():
    text = listed({"mean_iou_of_cat": [1, 2], "tensors": [1, 17_460_780]})
    assert re.search("mean_iou_of_cat +2 [▁-█]", text)


def test_sparklines_give_way_where_many_names_would_be_cut():
    names = ("Averaged Train Loss", "Averaged Test Score", "Deviating Test Score")
    text = listed({name: [1, 2] for name in names})
    assert all(re.search(f"{name} +2 │", text) for name in names)


def test_a_metric_loses_the_word_that_it_shares_and_not_the_one_in_its_middle():
    text = listed({"Averaged Train Precision": [1, 2], "Averaged Test Recollection": [1, 2]})
    assert "Train Precision " in text
