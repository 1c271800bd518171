"""The length of a run from its learning rate, or from the time left that it prints."""

import numpy as np
import pytest
from pytest import approx

from runwatch.core.series import Series
from runwatch.insight.eta.logged_eta import total_from_logged_eta
from runwatch.insight.eta.lr_schedule import total_from_schedule
from support.histories import history, jitter, step_of

TOTAL = 12_000
DECAYS = {
    "cosine": lambda done: (1 + np.cos(np.pi * done)) / 2,
    "cosine to a floor": lambda done: 0.1 + 0.9 * (1 + np.cos(np.pi * done)) / 2,
    "linear": lambda done: 1 - done,
}
OTHERS = {
    "constant": np.ones_like,
    "steps": lambda done: 0.1 ** (done // 0.15),
    "exponential": lambda done: np.exp(-3 * done),
    "inverse root": lambda done: (1 + 100 * done) ** -0.5,
    "polynomial": lambda done: (1 - done) ** 0.9,
    "cycles": lambda done: (1 + np.cos(np.pi * (5 * done % 1))) / 2,
}


def total_of(decay, share_seen, digits=17, warm_up=300):
    steps = np.arange(20, TOTAL * share_seen + 1, 20)
    done = np.maximum(steps - warm_up, 0) / (TOTAL - warm_up)
    rates = 3e-4 * np.where(steps < warm_up, steps / warm_up, decay(done))
    printed = [float(f"{rate:.{digits}g}") for rate in rates]
    return total_from_schedule(Series.of("lr", steps, printed))


@pytest.mark.parametrize("name", DECAYS)
@pytest.mark.parametrize("share_seen", [0.08, 0.5, 1])
def test_exact_rates_give_the_total(name, share_seen):
    assert total_of(DECAYS[name], share_seen) == TOTAL


@pytest.mark.parametrize("name", DECAYS)
@pytest.mark.parametrize("digits", [2, 3, 4])
def test_rounded_rates_give_the_total_or_none(name, digits):
    totals = [total_of(DECAYS[name], share, digits) for share in (0.04, 0.1, 0.3, 0.9)]
    assert all(total in (None, approx(TOTAL, rel=0.02)) for total in totals)
    assert totals[-1] is not None


@pytest.mark.parametrize("name", OTHERS)
@pytest.mark.parametrize("digits", [4, 17])
def test_other_schedules_give_no_total(name, digits):
    assert [total_of(OTHERS[name], share, digits) for share in (0.3, 0.7)] == [None, None]


def test_total_in_epochs_need_not_be_whole():
    epochs = np.arange(1, 100) / 100
    assert total_from_schedule(Series.of("lr", epochs, 1e-4 * (1 - epochs / 2.5))) == 2.5


def test_run_still_warming_up_has_no_total():
    assert total_of(DECAYS["cosine"], 0.02) is None


def logging_its_eta(seconds_left):
    durations = 20 * jitter(100, 0.005)
    mean_pace = np.cumsum(durations) / step_of(np.arange(100))
    return history(durations, logged_eta=seconds_left(step_of(np.arange(100)), mean_pace))


def test_logged_eta_gives_the_total_that_it_counts_down_to():
    run = logging_its_eta(lambda steps, pace: (5000 - steps) * pace)
    assert total_from_logged_eta(run) == 5000


@pytest.mark.parametrize(
    "seconds_left",
    [
        lambda steps, pace: (200 - steps % 200) * pace,
        lambda steps, pace: (5000 - steps) * pace * steps / (steps + 3000),
    ],
    ids=["for one epoch", "wrong after a resume"],
)
def test_logged_eta_that_drifts_gives_no_total(seconds_left):
    assert total_from_logged_eta(logging_its_eta(seconds_left)) is None
