"""Dips, slowdowns and regular pauses, and the throughput figures that come of them."""

import numpy as np
import pytest
from pytest import approx

from runwatch.core.axes import Axis
from runwatch.core.notes import NoteKind
from runwatch.core.snapshot import Severity
from support.histories import STRIDE, events, history, jitter, kinds, note, step_of, study

RECORD = np.arange(400)


def steady(records=400, seconds=20.0, noise=0.02, seed=0):
    return seconds * jitter(records, noise, seed)


HEALTHY = {
    "steady": lambda seed: steady(seed=seed),
    "noisy": lambda seed: steady(noise=0.3, seed=seed),
    "slow first steps": lambda seed: steady(seed=seed) * (1 + 20 * 0.3**RECORD),
    "long warm-up": lambda seed: steady(seed=seed) * (1 + 2 * np.exp(-RECORD / 10)),
    "speeds up": lambda seed: steady(seed=seed) * np.where(RECORD < 150, 1.5, 1),
    "drifts by 4%": lambda seed: steady(seed=seed) * (1 + 0.04 * np.sin(RECORD / 30)),
    "often has a long batch": lambda seed: (
        steady(seed=seed) * np.where(np.random.default_rng(seed + 9).random(400) < 0.2, 1.5, 1)
    ),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_pace_raises_nothing(name):
    assert [kinds(history(HEALTHY[name](seed))) for seed in range(5)] == [[]] * 5


@pytest.mark.parametrize(("seconds", "resolution"), [(1.3, 1), (0.07, 1), (25, 60)])
def test_rounding_of_the_clock_raises_nothing(seconds, resolution):
    found = study(history(steady(3000, seconds), resolution=resolution))
    assert found.events == ()
    assert found.throughput.typical_steps_per_second == approx(STRIDE / seconds, rel=0.01)


@pytest.mark.parametrize("length", [1, 3, 10])
def test_dip_has_its_place_depth_and_cost(length):
    durations = steady()
    durations[100 : 100 + length] *= 4
    found = study(history(durations))
    [dip] = found.events
    assert (dip.kind, dip.step, dip.place.line) == ("dip", step_of(100), 101)
    assert dip.depth == approx(0.75, abs=0.02)
    assert dip.lost_seconds == approx(60 * length, rel=0.07)
    assert found.throughput.lost_seconds == approx(dip.lost_seconds)
    assert found.throughput.typical_steps_per_second == approx(0.5, rel=0.01)


def test_only_a_costly_dip_is_a_warning():
    durations = steady()
    durations[101:104] += 10
    durations[203:206] += 100
    assert [dip.severity for dip in events(history(durations))] == [Severity.INFO, Severity.WARNING]


def test_wait_that_may_be_a_first_evaluation_is_no_warning():
    [dip] = events(history(steady() + 400 * (RECORD == 203)))
    assert dip.severity is Severity.INFO


def test_long_hang_stands_out_of_heavy_noise():
    durations = steady(noise=0.3)
    durations[250] += 900
    assert [(dip.kind, dip.step) for dip in events(history(durations))] == [("dip", step_of(250))]


def test_dip_right_after_the_warm_up_is_not_part_of_it():
    durations = steady(noise=0.001)
    durations[1:3] += [3, 60]
    [dip] = events(history(durations))
    assert (dip.step, dip.lost_seconds) == (step_of(2), approx(60, rel=0.01))


def test_slowdown_between_pauses_is_found_where_it_began():
    durations = steady() * np.where(RECORD < 204, 1, 1.9) + 36 * (RECORD % 2)
    _, slowdown = events(history(durations))
    assert (slowdown.kind, slowdown.step) == ("slowdown", approx(step_of(204), abs=STRIDE))


def test_wait_before_a_resume_is_not_a_dip():
    durations = steady()
    durations[200] += 7200
    durations[201] += 100  # it compiles again
    found = study(history(durations, breaks=[200]))
    assert found.events == ()
    assert found.throughput.lost_seconds == 0


@pytest.mark.parametrize(("records", "onset"), [(400, 200), (400, 388), (36, 18)])
def test_slowdown_is_found_where_it_began(records, onset):
    durations = steady(records)
    durations[onset:] *= 1.6
    found = study(history(durations))
    [slowdown] = found.events
    assert (slowdown.kind, slowdown.step) == ("slowdown", step_of(onset))
    assert slowdown.severity is Severity.WARNING
    assert slowdown.depth == approx(1 - 1 / 1.6, abs=0.03)
    assert found.throughput.typical_steps_per_second == approx(0.5, rel=0.02)
    assert found.throughput.steps_per_second == approx(0.5 / 1.6, rel=0.03)


@pytest.mark.parametrize(("factor", "expected"), [(1.07, []), (1.16, ["slowdown"])])
def test_slowdown_starts_at_a_tenth(factor, expected):
    assert kinds(history(steady() * np.where(RECORD < 200, 1, factor))) == expected


@pytest.mark.parametrize(("seconds", "noise"), [(0.7, 0.02), (1.2, 0.02), (20, 0.25)])
def test_shallow_slowdown_shows_through_rounding_and_noise(seconds, noise):
    durations = steady(2000, seconds, noise) * np.where(np.arange(2000) < 1200, 1, 1.25)
    [slowdown] = events(history(durations, resolution=1))
    assert (slowdown.kind, slowdown.step) == ("slowdown", approx(step_of(1200), rel=0.05))
    assert "stayed down" in slowdown.message


def test_slightly_faster_first_minutes_are_no_standard():
    found = study(history(steady() * np.where(RECORD < 20, 0.85, 1)))
    assert found.events == ()
    assert found.throughput.typical_steps_per_second == approx(0.5, rel=0.015)


def test_creeping_slowdown_is_found():
    assert kinds(history(steady() * (1 + RECORD / 800))) == ["slowdown"]


def test_slowdown_that_deepens_reports_its_present_depth():
    [slowdown] = events(history(steady() * np.select([RECORD < 100, RECORD < 300], [1, 1.3], 2.5)))
    assert slowdown.step == step_of(100)
    assert slowdown.depth == approx(0.6, abs=0.02)


def test_slowdown_that_ended_says_so_and_keeps_its_id():
    durations = steady()
    durations[100:180] *= 1.5
    [during], [after] = events(history(durations[:150])), events(history(durations))
    assert after.id == during.id
    assert "recovered" in after.message
    assert "recovered" not in during.message
    assert after.lost_seconds == approx(80 * 10, rel=0.05)


def test_longer_steps_of_a_larger_batch_are_no_slowdown():
    batch = np.where(RECORD < 200, 1, 2)
    tokens = {Axis.TOKENS: np.cumsum(batch * 4096)}
    assert kinds(history(steady() * batch, axes=tokens)) == []
    assert kinds(history(steady() * batch, axes={Axis.TOKENS: RECORD * 4096})) == ["slowdown"]


@pytest.mark.parametrize("every", [2, 5, 20, 90])
def test_regular_pauses_are_one_quiet_event(every):
    is_pause = RECORD % every == every - 1
    found = study(history(steady() + 45 * is_pause))
    [pauses] = found.events
    assert (pauses.kind, pauses.severity) == ("periodic_pause", Severity.INFO)
    assert f"every {every * STRIDE} steps" in pauses.message
    assert found.throughput.pause_seconds == approx(45 * is_pause.sum(), rel=0.03)
    assert found.throughput.typical_steps_per_second == approx(0.5, rel=0.01)
    assert found.throughput.longest_usual_gap_seconds == approx(65, rel=0.1)


def test_period_need_not_be_a_multiple_of_the_logging_interval():
    is_pause = np.diff(np.floor(np.arange(401) / 15.6)) > 0
    [pauses] = events(history(steady() + 40 * is_pause))
    assert pauses.count == is_pause.sum()
    assert "every 156 steps" in pauses.message


def test_pauses_set_by_the_time_of_day_are_regular():
    durations = steady(800, noise=0.05)
    is_pause = np.diff(np.floor(np.cumsum(durations) / 900), prepend=0) > 0
    assert kinds(history(durations + 45 * is_pause)) == ["periodic_pause"]


def test_two_kinds_of_pause_are_both_named():
    [pauses] = events(history(steady() + 30 * (RECORD % 20 == 19) + 200 * (RECORD % 47 == 46)))
    assert "every 200 steps" in pauses.message
    assert "every 470 steps" in pauses.message


def test_pauses_further_apart_than_a_segment_are_regular():
    durations = steady(30_000, 2) + 200 * (np.arange(30_000) % 5000 == 4000)
    [pauses] = events(history(durations))
    assert (pauses.kind, pauses.count) == ("periodic_pause", 6)


def test_dip_across_a_pause_is_told_apart_from_it():
    durations = steady()
    durations[117:122] *= 2.5
    pauses, dip = events(history(durations + 50 * (RECORD % 12 == 11)))
    assert (pauses.kind, pauses.count) == ("periodic_pause", 33)
    assert (dip.kind, dip.step) == ("dip", step_of(117))
    assert dip.lost_seconds == approx(5 * 30, rel=0.05)


def test_longer_first_pause_is_no_dip():
    assert kinds(history(steady() + 30 * (RECORD % 40 == 39) + 50 * (RECORD == 39))) == [
        "periodic_pause"
    ]


def test_dips_at_uneven_distances_are_not_pauses():
    durations = steady()
    durations[[50, 133, 310]] += 60
    assert kinds(history(durations)) == ["dip"] * 3


def dip_at_103(**fields):
    durations = steady()
    durations[103] += 1200
    [dip] = events(history(durations, **fields))
    return dip


def test_dip_at_a_checkpoint_line_says_so_and_is_no_warning():
    dip = dip_at_103(notes=[note(NoteKind.CHECKPOINT, 103)])
    assert dip.message.endswith("for a checkpoint")
    assert dip.severity is Severity.INFO
    assert dip_at_103().severity is Severity.WARNING


def test_line_that_comes_with_every_record_explains_nothing():
    dip = dip_at_103(notes=[note(NoteKind.CHECKPOINT, record) for record in range(1, 400)])
    assert dip.message.endswith("lost")


def test_dip_is_put_down_to_the_configured_evaluation():
    assert dip_at_103(config={"eval_steps": step_of(103)}).message.endswith("for evaluation")


def test_dip_is_put_down_to_data_loading():
    waits = np.where(RECORD == 103, 1200 / STRIDE, 0.01)
    assert dip_at_103(data_time=waits).message.endswith("waiting for data")


def test_second_clock_tells_whether_the_updates_were_slow():
    work = np.full(400, 19.0)
    assert dip_at_103(work_clock=np.cumsum(work)).message.endswith("outside the updates")
    work[103] += 1200
    assert dip_at_103(work_clock=np.cumsum(work)).message.endswith("in the updates themselves")


def test_tokens_per_second_come_from_the_clock_before_a_logged_average():
    stale = np.full(400, 999.0)
    with_clock = history(np.full(400, 20.0), tokens_per_step=4096, token_rate=stale)
    assert study(with_clock).throughput.tokens_per_second == approx(2048)
    assert study(history(token_rate=stale)).throughput.tokens_per_second == 999


def test_without_a_clock_one_slow_step_does_not_set_the_rate():
    step_time = np.append(np.full(50, 0.25), 30)
    assert study(history(step_time=step_time)).throughput.steps_per_second == approx(4)
