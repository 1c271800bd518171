import re

import pytest

from runwatch.core.cause import Cause, CauseKind
from runwatch.core.snapshot import State
from runwatch.report.rank import rank
from support.snapshots import replace, sweep
from support.sweeps import grid, trial


def test_a_row_has_its_settings_mean_deviation_number_and_best_run():
    text = rank(grid({0.1: [0.5, 0.6, 0.7], 0.01: [0.9, 0.8, 0.85]}))
    rows = [line.split() for line in text.splitlines()]
    assert rows[1:4] == [
        ["#", "lr", "best", "acc", "±", "n", "best", "run"],
        ["1", "0.01", "0.8500", "0.05", "3", "3", "(0.9000)"],
        ["2", "0.1", "0.6000", "0.1", "3", "2", "(0.7000)"],
    ]
    assert "lr=0.01 wins by 0.25" in text


def test_a_gap_within_the_spread_is_not_called_a_win():
    text = rank(grid({1: [0.7, 0.9], 2: [0.74, 0.76], 3: [0.1, 0.1]}))
    assert re.findall(r"^  (\d=?) ", text, re.MULTILINE) == ["1=", "2=", "3"]
    assert "Too close to call" in text
    assert "wins" not in text


@pytest.mark.parametrize("first", [[0.7, 0.7, 0.7], [0.6, 0.7, 0.8]])
def test_equal_means_are_level_however_their_sums_round(first):
    assert "No winner" in rank(grid({1: first, 2: [0.7, 0.7]}))


@pytest.mark.parametrize("model", ["Llama-3.1-8B-Instruct-bnb-{}", "{}/Llama-3.1-8B-Instruct-bnb"])
def test_long_values_show_where_they_differ(model):
    bests = {"4bit": 0.5, "8bit": 0.6}
    runs = [trial(best, best, model=model.format(own)) for own, best in bests.items()]
    first, second = rank(runs).splitlines()[2:4]
    assert "8bit" in first and "4bit" in second


def test_with_one_run_each_nothing_wins():
    assert "lr=2 leads by 0.4; with one run each" in rank(grid({1: [0.5], 2: [0.9]}))


def test_nothing_wins_while_a_rival_is_under_way():
    text = rank([*grid({1: [0.5, 0.5], 2: [0.9, 0.9]}), trial("c", 0.95, 4, lr=3, seed=0)])
    assert "wins" not in text
    assert "Not finished: all compared at step 4" in text
    assert "running at 4 / 10" in text


def test_a_dead_run_is_listed_with_its_settings_and_its_cause():
    dead = trial("2", 0.9, 3, state=State.OOM, lr=1, seed=5)
    dead = replace(dead, reason="CUDA out of memory", cause=Cause(CauseKind.GPU_MEMORY, ""))
    text = rank([*grid({1: [0.5], 2: [0.6]}), dead])
    assert re.search(r"2 +lr=1 seed=5 +out of memory at step 3, the GPU was full: CUDA", text)
    assert "1 died" in text


def test_what_is_not_compared_is_said():
    table = sweep([({"batch": "1"}, {"ms": 1.0})], "bench")
    text = rank([trial("a", 0.5), trial("b", 0.5, key="f1"), table])
    assert "different scores are not ranked against each other" in text
    assert "bench is a table of results" in text
