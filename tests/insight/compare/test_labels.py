import pytest

from runwatch.insight.compare.labels import labels, says_nothing
from support.sweeps import grid, trial


@pytest.mark.parametrize(
    "name", ["0", "version_3", "b0c11fde", "slurm-48210_2.out", "sunny-wave-7", "exp3/train.log"]
)
def test_a_name_that_says_nothing(name):
    assert says_nothing(name)


@pytest.mark.parametrize("name", ["baseline", "resnet50", "lr0.1", "run-no-dropout", "decade"])
def test_a_name_that_says_something(name):
    assert not says_nothing(name)


def test_only_a_name_that_says_nothing_gives_way_to_the_settings():
    runs = [*grid({0.1: [0.5, 0.5], 0.2: [0.5]}), trial("baseline", 0.5, depth=3)]
    assert labels(runs) == ["lr=0.1 seed=0", "lr=0.1 seed=1", "lr=0.2 seed=0", "baseline"]


def test_runs_with_the_same_settings_keep_their_names_too():
    runs = [trial(0, 0.5, lr=1), trial(1, 0.5, lr=1), trial(2, 0.5, lr=2)]
    assert labels(runs) == ["lr=1 (0)", "lr=1 (1)", "lr=2"]
