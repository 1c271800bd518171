import math

import numpy as np
import pytest

from runwatch.insight.compare.means import averaged, band_of
from runwatch.insight.compare.repeats import trainings_of
from support.snapshots import training
from support.sweeps import grid, trial

SHARES = np.arange(1, 11) / 10


def means(runs):
    return averaged(trainings_of(runs), {})


def test_the_band_is_one_sample_deviation_each_way():
    mean, alone = means(grid({1: [0.5, 0.6, 0.7], 2: [0.9]}))
    assert (mean.name, alone.name) == ("lr=1 ×3", "3")
    curve = mean.metrics["acc"]
    low, high = band_of(mean, curve)
    for series, best in ((low, 0.5), (curve, 0.6), (high, 0.7)):
        assert series.values == pytest.approx(best * SHARES)
    assert band_of(alone, alone.metrics["acc"]) is None


def test_seeds_under_way_are_averaged_as_far_as_all_have_come():
    (mean,) = means([trial(0, 0.4, 3, seed=0), trial(1, 0.8, 7, seed=1)])
    assert mean.metrics["acc"].values == pytest.approx(0.6 * SHARES[:3])


def test_a_seed_that_has_just_begun_does_not_cut_short_those_that_are_done():
    mean, new = means([*grid({1: [0.4, 0.8]}), trial("new", 0.5, 2, lr=1, seed=2)])
    assert (len(mean.metrics["acc"]), new.name) == (10, "new")


def test_long_curves_are_averaged_over_spans():
    steps = np.arange(1, 10_001)
    runs = [
        training(f"net_seed{seed}", {"loss": (seed + steps / 1000).tolist()}) for seed in (1, 3)
    ]
    (mean,) = means(runs)
    curve = mean.metrics["loss"]
    assert len(curve) < len(steps)
    assert curve.values == pytest.approx(2 + curve.steps / 1000, abs=0.01)
    assert band_of(mean, curve)[1].values - curve.values == pytest.approx(math.sqrt(2))
