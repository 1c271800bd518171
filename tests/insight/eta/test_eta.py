"""The time left, its range, and the deadline."""

import numpy as np
import pytest
from pytest import approx

from runwatch.core.notes import NoteKind
from runwatch.core.options import Options
from support.histories import NOW, STRIDE, history, jitter, note, step_of, study
from support.runs import read

RECORD = np.arange(600)


def steady(seed=0, noise=0.02):
    return 20 * jitter(600, noise, seed)


def cut(durations, records, **fields):
    """The ETA after so many records, and the time that really remained."""
    eta = study(history(durations[:records], **fields), len(durations) - records).eta
    return eta, durations[records:].sum()


def test_warm_up_is_left_out():
    durations = steady()
    durations[:3] += [900, 300, 40]
    eta, truth = cut(durations, 30)
    assert eta.seconds == approx(truth, rel=0.015)


def test_wait_before_a_resume_is_left_out():
    durations = steady()
    durations[90] += 20_000
    eta, truth = cut(durations, 100, breaks=[90])
    assert eta.seconds == approx(truth, rel=0.01)


@pytest.mark.parametrize("records", [165, 199, 200, 201, 560])
def test_pauses_still_to_come_are_counted(records):
    eta, truth = cut(steady() + 400 * (RECORD % 50 == 20), records)
    assert eta.seconds == approx(truth, rel=0.01)


def test_checkpoint_on_the_beat_of_an_evaluation_is_counted_once():
    eta, truth = cut(steady() + 100 * (RECORD % 20 == 10) + 900 * (RECORD % 100 == 10), 420)
    assert eta.seconds == approx(truth, rel=0.03)


def test_first_announced_evaluation_is_expected_again():
    durations = steady() + 300 * (RECORD % 70 == 69)
    eta, truth = cut(durations, 100, notes=[note(NoteKind.EVALUATION, 69)])
    assert eta.seconds == approx(truth, rel=0.01)


def test_pauses_that_have_stopped_are_not_counted():
    eta, truth = cut(steady() + 200 * ((RECORD % 20 == 10) & (RECORD < 200)), 400)
    assert eta.seconds == approx(truth, rel=0.01)


@pytest.mark.parametrize("at", [100, 197, 199])
def test_one_dip_does_not_throw_it(at):
    durations = steady()
    durations[at] += 3000
    eta, truth = cut(durations, 200)
    assert eta.seconds == approx(truth, rel=0.01)


@pytest.mark.parametrize(("factor", "records"), [(1.5, 215), (1.5, 300), (0.6, 240)])
def test_lasting_change_of_pace_is_followed(factor, records):
    eta, truth = cut(steady() * np.where(RECORD < 200, 1, factor), records)
    assert eta.seconds == approx(truth, rel=0.02)


def test_slowdown_that_is_over_is_forgotten():
    eta, truth = cut(steady() * np.where((RECORD > 100) & (RECORD < 200), 2, 1), 260)
    assert eta.seconds == approx(truth, rel=0.01)


@pytest.mark.parametrize(("noise", "widest"), [(0.02, 0.1), (0.3, 0.25)])
def test_range_holds_the_truth_and_is_narrow(noise, widest):
    trials = [cut(steady(seed, noise), 150) for seed in range(30)]
    assert np.mean([eta.low <= truth <= eta.high for eta, truth in trials]) >= 0.8
    assert np.median([(eta.high - eta.low) / truth for eta, truth in trials]) < widest


def test_there_is_no_eta_without_a_total():
    assert study(history(steady())).eta.seconds is None


def test_logged_eta_serves_only_where_nothing_better_is_known():
    logged = np.full(600, 77.0)
    assert study(history(steady(), logged_eta=logged)).eta.seconds == 77
    assert study(history(steady(), logged_eta=logged), 100).eta.seconds == approx(2000, rel=0.01)


def test_nothing_is_left_at_the_total():
    eta = study(history(steady()), 0).eta
    assert (eta.low, eta.seconds, eta.high) == (0, 0, 0)


def test_deadline_gives_the_step_at_which_the_run_is_cut_off():
    run = history(np.full(100, 20.0))

    def cutoff(seconds):
        options = Options(deadline=NOW + seconds)
        return study(run, 100, options=options, last_write_at=NOW - 100).eta.cutoff_step

    assert cutoff(500) == approx(step_of(99) + 30 * STRIDE, abs=1)
    assert cutoff(1950) is None
    assert cutoff(-500) == step_of(99)


def test_own_deadline_comes_before_the_schedulers():
    run = history(steady())
    assert study(run, 9, deadline=NOW + 5).eta.deadline == NOW + 5
    assert study(run, 9, options=Options(deadline=NOW + 1), deadline=NOW).eta.deadline == NOW + 1


def test_a_run_that_slows_steadily_is_expected_to_go_on_slowing():
    def elapsed(step):
        return step + step**2 / 400

    log = [f"step {n}/1000 loss 1 elapsed {elapsed(n):.2f}s" for n in range(1, 401)]
    assert read(log).eta.seconds == pytest.approx(elapsed(1000) - elapsed(400), rel=0.03)
