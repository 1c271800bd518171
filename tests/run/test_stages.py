"""Folds, seeds and fresh launches are stages; a resume is none."""

import random

import pytest

from runwatch.core.options import Options
from runwatch.report.json_report import report
from runwatch.run.run import Run
from support.runs import as_bytes, kinds, outside, read, values

DAY = 86_400


def epochs(number=1, last=4, first=1, prefix=""):
    return [
        f"{prefix}epoch {n}/4 loss 0.{9 - n}{number} val_acc 0.{n}{number}"
        for n in range(first, last + 1)
    ]


def timed(log):
    """Ten seconds a line."""
    return [f"2026-01-02 10:{n // 6:02}:{n % 6}0 {line}" for n, line in enumerate(log)]


def folds(done, more_epochs=0):
    log = [line for n in range(1, done + 1) for line in epochs(n, prefix=f"fold {n}/5 ")]
    return timed(log + epochs(done + 1, more_epochs, prefix=f"fold {done + 1}/5 "))


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("===== Fold {} =====", "fold 2"),
        ("Running with seed={}", "seed 2"),
        ("Trial {} starts", "trial 2"),
        ("Phase {}: unfreezing", "phase 2"),
        ("", "stage 2"),
    ],
)
def test_each_stage_has_its_own_curve_and_best_score(heading, name):
    run = read([line for n in (1, 2, 3) for line in (heading.format(n), *epochs(n))])
    assert [stage.score.best for stage in run.stages] == [0.41, 0.42, 0.43]
    assert (run.stages[1].name, values(run), kinds(run)) == (name, [0.83, 0.73, 0.63, 0.53], [])


def test_a_resume_stays_within_its_stage():
    run = read([*epochs(last=3), "Resuming from last.pt", *epochs(first=2, last=3)])
    assert (len(run.stages), kinds(run)) == (1, ["restart"])


def test_a_training_that_was_given_up_is_a_stage_and_an_incident():
    run = read([*epochs(last=2), *epochs(2, last=3)])
    assert [stage.state for stage in run.stages] == ["cancelled", "running"]
    assert kinds(run) == ["restart"]


def test_a_stage_that_died_keeps_its_ending_and_the_job_goes_on():
    run = read(["Trial 1", *epochs(last=2), "ValueError: bad shape", "Trial 2", *epochs(last=2)])
    assert ([stage.state for stage in run.stages], run.state) == (["failed", "running"], "running")


def test_the_end_of_a_fold_is_not_the_end_of_the_job():
    assert read(folds(1)).state == "running"
    assert read(folds(2), DAY).state == "stalled"
    assert read(folds(5)).state == "finished"


def test_the_time_left_covers_the_folds_to_come():
    job = read(folds(2, more_epochs=2)).job
    assert (job.stage, job.total_stages, job.fraction) == (3, 5, 0.5)
    assert job.eta_seconds == pytest.approx(10 * 10, rel=0.05)


def test_with_no_count_a_finish_is_held_back():
    log = ["Seed 1", *epochs(1), "Seed 2", *epochs(2)]
    assert read(log, silent_for=20).state == "running"
    assert read(log, silent_for=40).state == "finished"


def test_a_seed_among_the_settings_opens_no_stage():
    assert len(read(["seed: 1", *epochs(last=2), "seed: 1", *epochs(first=3)]).stages) == 1


@pytest.mark.parametrize("seed", range(6))
def test_a_live_reading_equals_a_cold_one(seed):
    chance = random.Random(seed)
    parts = (
        lambda n: [f"Fold {n}", *epochs(n)],
        lambda n: epochs(n, last=chance.randint(1, 4)),
        lambda n: ["Resuming from last.pt", *epochs(n, first=3)],
        lambda n: [f"New best val_acc 0.4{n}, saved to {n}.pt", "Early stopping"],
        lambda n: [f"WARNING:root:aux loss: 0.{n}"] * 3,
        lambda n: [f"test_acc 0.{n}"],
    )
    log = as_bytes(timed([line for n in range(1, 10) for line in chance.choice(parts)(n)]))
    run = Run("test", Options())
    feed, at = run.open("test.log"), 0
    while at < len(log):
        feed.write(log[at : (at := at + chance.randint(1, 200))])
        run.snapshot(outside())
    feed.settle()
    assert report(run.snapshot(outside())) == report(read(log))
