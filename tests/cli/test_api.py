"""The Python API."""

import pytest

import runwatch
from support.logs import loss_at, records, write


def test_the_public_names_are_these():
    names = [
        "Axis",
        "Role",
        "RunSnapshot",
        "Series",
        "Stage",
        "State",
        "UsageError",
        "read",
        "read_all",
    ]
    assert runwatch.__all__ == names
    assert [getattr(runwatch, name).__name__ for name in names] == names


def test_a_log_is_read_into_a_snapshot_with_its_series(tmp_path):
    run = runwatch.read(write(tmp_path / "sft.log", records(1, 50)), total_steps=200)
    assert (run.name, run.state, run.progress.fraction) == ("sft.log", "running", 0.25)
    loss = run.series_for(runwatch.Role.LOSS)
    assert list(loss.steps) == list(range(1, 51))
    assert list(loss.values) == [loss_at(step) for step in range(1, 51)]


def test_further_sources_continue_the_run(tmp_path):
    logs = write(tmp_path / "b.out", records(1, 50)), write(tmp_path / "a.out", records(41, 60))
    assert list(runwatch.read(*logs).metrics["loss"].steps) == list(range(1, 61))
    assert [run.records for run in runwatch.read_all(tmp_path)] == [20, 50]
    with pytest.raises(runwatch.UsageError, match="holds 2 runs; use read_all"):
        runwatch.read(tmp_path)


def test_a_mistake_is_an_exception(tmp_path):
    log = write(tmp_path / "train.log", records(1, 5))
    with pytest.raises(runwatch.UsageError, match="no such file"):
        runwatch.read(tmp_path / "missing.log")
    with pytest.raises(runwatch.UsageError, match="nll"):
        runwatch.read(log, map={"loss": "nll"})
    with pytest.raises(TypeError, match="on_event"):
        runwatch.read(log, on_event="true")


def test_each_stage_has_its_own_curve(tmp_path):
    log = tmp_path / "cv.log"
    epochs = "".join(f"epoch {n}/3 loss {{0}}.{9 - n}\n" for n in (1, 2, 3))
    log.write_text("".join(f"Fold {fold}/4\n" + epochs.format(fold) for fold in (1, 2)))
    run = runwatch.read(log)
    assert (run.job.stage, run.job.total_stages) == (2, 4)
    assert all(isinstance(stage, runwatch.Stage) for stage in run.stages)
    curves = {s.name: list(s.series_for(runwatch.Role.LOSS).values) for s in run.stages}
    assert curves == {"fold 1": [1.8, 1.7, 1.6], "fold 2": [2.8, 2.7, 2.6]}
