"""Spikes and divergence, and the many healthy losses that must raise neither."""

import numpy as np
import pytest

from runwatch.core.axes import Axis
from runwatch.core.snapshot import Severity
from support.histories import STRIDE, events, falling_loss, history, jitter, kinds, step_of

RECORDS = 1000
RECORD = np.arange(RECORDS)
CURVE = falling_loss(RECORDS, noise=0)


def since(record):
    return np.maximum(RECORD - record, 0)


def wander(rng, length):
    return (
        np.convolve(rng.normal(size=RECORDS + length - 1), np.ones(length), "valid") / length**0.5
    )


HEALTHY = {
    "small batches": lambda rng: CURVE * rng.lognormal(0, 0.4, RECORDS),
    "single samples": lambda rng: CURVE * rng.exponential(1, RECORDS),
    "diffusion": lambda rng: 0.1 * rng.random(RECORDS) ** 3 + 0.002,
    "rounds to zero": lambda rng: (np.exp(-RECORD / 80) * rng.lognormal(0, 0.5, RECORDS)).round(3),
    "crosses zero": lambda rng: CURVE - 2.3 + rng.normal(0, 0.03, RECORDS),
    "adversarial": lambda rng: np.exp(0.2 * wander(rng, 30) + rng.normal(0, 0.2, RECORDS)),
    "policy gradient": lambda rng: 0.02 * (wander(rng, 20) + rng.normal(size=RECORDS)),
    "moving average": lambda rng: CURVE * np.exp(0.08 * wander(rng, 20)),
    "average of heavy tails": lambda rng: np.convolve(
        rng.lognormal(0, 1, RECORDS + 59), 0.9 ** np.arange(60), "valid"
    ),
    "drops at each epoch": lambda rng: CURVE * 0.7 ** (RECORD // 200) * jitter(RECORDS),
    "harder data": lambda rng: CURVE * np.where(RECORD < 500, 1, 1.1) * jitter(RECORDS),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_loss_raises_nothing_at_any_time(name):
    for seed in range(3):
        loss = HEALTHY[name](np.random.default_rng(seed))
        for records in (12, 30, 70, 200, 510, RECORDS):
            assert kinds(history(loss=loss[:records])) == []


def test_reinforcement_loss_may_rise():
    loss = falling_loss(RECORDS) * (1 + since(500) / 50)
    assert kinds(history(loss=loss, is_reinforcement=True)) == []


def test_one_bad_batch_is_noted_quietly():
    loss = falling_loss(RECORDS)
    loss[300] = 5
    [spike] = events(history(loss=loss))
    assert (spike.kind, spike.step, spike.place.line) == ("loss_spike", step_of(300), 301)
    assert spike.severity is Severity.INFO
    assert "to 5, back after 1 record" in spike.message


@pytest.mark.parametrize("decay_records", [3, 30])
def test_spike_that_is_recovering_never_wakes_anyone(decay_records):
    loss = falling_loss(RECORDS, 0.003) * (
        1 + (RECORD >= 300) * np.exp(-since(300) / decay_records)
    )
    for records in (*range(304, 400, 6), RECORDS):
        [spike] = events(history(loss=loss[:records]))
        assert (spike.kind, spike.step) == ("loss_spike", step_of(300))
        assert spike.severity is Severity.WARNING


def test_jump_in_a_calm_spell_is_no_spike_if_the_loss_often_swings_as_far():
    loss = falling_loss(RECORDS)
    loss[900] *= 1.8
    swings = np.where(RECORD < 700, 2 - np.cos(RECORD * np.pi / 50), 1)
    assert step_of(900) in [event.step for event in events(history(loss=loss))]
    assert step_of(900) not in [event.step for event in events(history(loss=loss * swings))]


def test_many_spikes_are_merged_and_the_highest_stays():
    loss = falling_loss(RECORDS)
    loss[50::80] *= 2
    loss[450] = 50
    found = events(history(loss=loss))
    assert len(found) == 5
    assert any(spike.step == step_of(450) and "to 50" in spike.message for spike in found)
    assert sum(spike.count for spike in found) == len(loss[50::80])


def test_mean_that_starts_again_each_epoch_is_no_spike():
    batches = (CURVE * jitter(RECORDS, 0.05)).reshape(-1, 100)
    batches[3::2, 0] *= 1.6
    means = (np.cumsum(batches, axis=1) / np.arange(1, 101)).ravel()
    assert kinds(history(loss=means, axes={Axis.EPOCH: RECORD // 100})) == []
    assert "loss_spike" in kinds(history(loss=means))


DIVERGING = {
    "climbs": 1 + since(800) / 100,
    "explodes": np.exp(since(800) / 2),
    "collapses": np.where(RECORD < 800, 1, 3),
}


@pytest.mark.parametrize("name", DIVERGING)
def test_divergence_is_one_critical_event_where_it_began(name):
    [found] = events(history(loss=falling_loss(RECORDS) * DIVERGING[name]))
    assert (found.kind, found.severity) == ("divergence", Severity.CRITICAL)
    assert abs(found.step - step_of(800)) <= 10 * STRIDE


@pytest.mark.parametrize(
    "loss",
    [
        falling_loss(RECORDS, noise=0.3) * (1 + since(700) / 100),
        falling_loss(RECORDS) - 5 + since(800) / 50,
        (falling_loss(RECORDS) * np.exp(since(11) * 0.3))[:20],
        (jitter(RECORDS) * (3 + RECORD / 10))[:100],
    ],
    ids=["noisy", "negative", "twenty epochs", "from the start"],
)
def test_divergence_is_found_in_a_loss_of_any_kind(loss):
    assert kinds(history(loss=loss)) == ["divergence"]


def test_rise_during_the_warm_up_is_critical_only_if_it_outlasts_it():
    loss, lr = falling_loss(RECORDS) * np.where(RECORD < 200, 1, 3), np.minimum(RECORD, 400) / 1e6
    [during], [after] = (events(history(loss=loss[:n], lr=lr[:n])) for n in (300, 420))
    assert (during.severity, after.severity) == (Severity.WARNING, Severity.CRITICAL)


def test_earlier_spike_does_not_excuse_a_divergence():
    spike = 2 * (RECORD >= 200) * np.exp(-since(200) / 10)
    loss = falling_loss(RECORDS) * (1 + spike + since(900) / 100)
    assert kinds(history(loss=loss)) == ["loss_spike", "divergence"]


def test_divergence_that_mends_stays_in_the_list_under_its_id():
    loss = falling_loss(RECORDS) * (1 + np.exp(-(((RECORD - 500) / 100) ** 2)))
    [during], [after] = events(history(loss=loss[:490])), events(history(loss=loss))
    assert (during.severity, after.severity) == (Severity.CRITICAL, Severity.INFO)
    assert (after.id, after.kind) == (during.id, "loss_spike")
    assert "came back" in after.message


def test_warm_restart_excuses_a_rise_but_not_a_blow_up():
    lr = 1e-3 * (1.01 + np.cos(np.pi * (RECORD % 600) / 600))
    loss = falling_loss(RECORDS) * (1 + 250 * lr)
    assert kinds(history(loss=loss[:700], lr=lr[:700])) == []
    assert kinds(history(loss=loss[:700])) == ["divergence"]
    assert kinds(history(loss=loss * (1 + since(600) / 20), lr=lr)) == ["divergence"]
