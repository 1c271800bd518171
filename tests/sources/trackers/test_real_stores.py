"""Stores that W&B, MLflow and trackio themselves have written."""

import math
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support import tracked_jobs as jobs
from support.command import reports, runwatch
from support.watching import watching_live

pytestmark = pytest.mark.slow

DATABASE, FILES = "sqlite:///mlflow.db", "mlruns"
JOBS = {
    "wandb": [
        *(("wandb_ending", name) for name in ("finished", "failed", "killed")),
        ("wandb_habits",),
    ],
    "database": [("mlflow_runs", DATABASE)],
    "files": [("mlflow_runs", FILES)],
    "trackio": [("trackio_runs",)],
}
MLFLOW = ("database", "files")


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    top = tmp_path_factory.mktemp("stores")
    for store, calls in JOBS.items():
        (top / store).mkdir()
        for call in calls:
            command = [sys.executable, jobs.__file__, *call]
            done = subprocess.run(command, cwd=top / store, capture_output=True, timeout=300)
            assert (done.returncode != 0) == (call[-1] in ("failed", "killed")), done.stderr
    return top


@pytest.fixture(scope="session")
def runs(folders):
    return {store: {run["name"]: run for run in reports(folders / store)} for store in JOBS}


@pytest.mark.parametrize("store", JOBS)
def test_finished_run_has_its_curves_settings_and_results(runs, store):
    run = runs[store]["finished"]
    assert (run["state"], run["skipped_lines"], run["events"]) == ("finished", 0, [])
    assert run["progress"]["step"] == run["progress"]["total_steps"] == jobs.STEPS
    loss = run["metrics"][run["roles"]["loss"]]
    assert loss["last"] == pytest.approx(jobs.loss_at(jobs.STEPS))
    assert loss["points"] == jobs.STEPS // (5 if store in MLFLOW else 1)
    assert set(run["metrics"]) == set(jobs.metrics_at(jobs.STEPS))
    assert (run["result"]["best_step"], run["result"]["final"]) == (150, jobs.TEST)
    assert run["config"]["lr"] == jobs.SETTINGS["lr"]


@pytest.mark.parametrize("store", JOBS)
def test_secret_is_in_no_report(folders, store):
    for flag in ("--json", "--rank"):
        done = runwatch(flag, folders / store)
        assert "finished" in done.stdout
        assert jobs.SECRET not in done.stdout + done.stderr


@pytest.mark.parametrize("store", ["wandb", *MLFLOW])
def test_tracker_tells_how_a_run_ended(runs, store):
    ends = [runs[store][name] for name in ("failed", "killed")]
    assert [(run["state"], run["cause"]["kind"], run["progress"]["step"]) for run in ends] == [
        ("failed", "code", jobs.DIES_AFTER),
        ("cancelled", "interrupted", jobs.DIES_AFTER),
    ]
    assert runs[store]["finished"]["config"]["late"] is True


@pytest.mark.parametrize("store", JOBS)
def test_nan_is_reported_and_only_numbers_are_metrics(runs, store):
    run = runs[store]["odd-values"]
    assert [event["kind"] for event in run["events"]] == ["nan"]
    assert set(run["metrics"]) == ({"loss", "deep.er"} if store == "wandb" else {"loss"})


def test_wandb_keeps_the_traceback(runs):
    assert runs["wandb"]["failed"]["reason"] == f"RuntimeError: {jobs.ERROR}"


def test_wandb_step_gives_way_to_the_jobs_own(runs):
    assert runs["wandb"]["own-counter"]["progress"]["step"] == jobs.STEPS


def test_resumed_wandb_run_is_one(runs):
    assert runs["wandb"]["resumed"]["metrics"]["train/loss"]["points"] == 40


@pytest.mark.parametrize("store", MLFLOW)
def test_mlflow_runs_are_all_but_the_deleted(runs, store):
    assert set(runs[store]) == {"finished", "failed", "killed", "open", "no-steps", "odd-values"}
    assert runs[store]["open"]["state"] in ("running", "stalled")
    assert runs[store]["no-steps"]["metrics"]["loss"]["points"] == 12


@pytest.mark.parametrize("store", JOBS)
def test_reading_leaves_no_trace(folders, store):
    def files():
        return {path: path.lstat().st_mtime_ns for path in (folders / store).rglob("*")}

    before = files()
    assert reports(folders / store)
    assert files() == before


@pytest.mark.parametrize("inner", ["wandb", "wandb/latest-run"])
def test_wandbs_own_folders_hold_no_other_logs(folders, inner):
    assert {run["format"] for run in reports(folders / "wandb" / inner)} == {"wandb"}


@pytest.mark.parametrize("store", ["wandb", "files"])
def test_stores_of_plain_files_are_read_over_ssh(folders, runs, store, sshd):
    remote = {run["name"]: run["metrics"] for run in reports(f"box:{folders / store}")}
    assert remote == {name: run["metrics"] for name, run in runs[store].items()}


def test_database_over_ssh_gets_one_line(folders, sshd):
    done = runwatch("--json", f"box:{folders / 'database'}")
    assert done.returncode == 2
    assert ["not read over ssh" in line for line in done.stderr.splitlines()] == [True]


@contextmanager
def live_job(folder, tracker):
    command = [sys.executable, jobs.__file__, "on_request", tracker]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as job:

        def log_up_to(step):
            print(step, file=job.stdin, flush=True)
            assert "logged\n" in iter(job.stdout.readline, "")

        yield log_up_to
        job.communicate(timeout=60)
    assert job.returncode == 0


@pytest.mark.parametrize("tracker", ["wandb", DATABASE, FILES, "trackio"])
def test_live_run_is_followed_to_its_end(folders, tmp_path, tracker):
    if tracker == DATABASE:  # making its tables takes many seconds
        shutil.copy(folders / "database" / "mlflow.db", tmp_path)
    last = 600 if tracker == "wandb" else 40  # enough to fill blocks

    end = "running" if tracker == "trackio" else "finished"  # it keeps no word of an end

    def reached():
        return (watch.runs["live"].progress.step or 0) if "live" in watch.runs else -math.inf

    with watching_live(tmp_path) as watch:
        with live_job(tmp_path, tracker) as log_up_to:
            log_up_to(last // 2)
            watch.until(lambda: reached() >= (100 if tracker == "wandb" else last // 2))
            assert watch.runs["live"].progress.step <= last // 2
            log_up_to(last)
        watch.until(lambda: reached() == last and watch.runs["live"].state == end)
        losses = watch.runs["live"].metrics["train/loss"].values
        assert list(losses) == pytest.approx([jobs.loss_at(step + 1) for step in range(last)])
