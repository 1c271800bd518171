"""Torn and damaged stores are read as far as they go, or refused in one line."""

import os
import random
import sqlite3
from contextlib import closing

import pytest

from runwatch.engine.once import read_once
from runwatch.sources.trackers import database
from support import stores
from support.watching import reading_once

ROUNDS = int(os.environ.get("RUNWATCH_FUZZ_ROUNDS", 25))
LOSSES = {step: 1 / step for step in range(1, 60)}
SCRAPS = (b"\0" * 40, b"\xff" * 12, b"\n", b" ", b"nan", b"9" * 30, b"[" * 50, b"-", b"\\ud800")


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 3, 20])):
        at = rng.randrange(len(data) + 1)
        scrap = rng.choice([*SCRAPS, *(rng.randbytes(1) for _ in SCRAPS)])
        data[at : at + len(scrap)] = scrap
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.3 else data)


def wandb_records():
    steps = [stores.history(step, 1.7e9 + step, loss=loss) for step, loss in LOSSES.items()]
    return [stores.start("a", lr=0.1), *steps, stores.output(2e9, "done\n"), stores.exit_with(0)]


def wandb_file(folder, rng):
    stores.write_wandb(folder, damaged(stores.wandb_bytes(wandb_records()), rng))


def wandb_messages(folder, rng):
    """Behind checksums that hold."""
    records = [damaged(each, rng) if rng.random() < 0.3 else each for each in wandb_records()]
    stores.write_wandb(folder, stores.wandb_bytes(records))


def mlflow_database(folder, rng):
    path = stores.write_mlflow(folder, "a", LOSSES)
    path.write_bytes(damaged(path.read_bytes(), rng))


def mlflow_files(folder, rng):
    run = stores.write_mlflow_files(folder, "a", LOSSES)
    path = run / rng.choice(["meta.yaml", "params/tag", "metrics/loss", "metrics/loss"])
    path.write_bytes(damaged(path.read_bytes(), rng))


def trackio_database(folder, rng):
    path = stores.write_trackio(folder, "a", LOSSES)
    path.write_bytes(damaged(path.read_bytes(), rng))


@pytest.mark.parametrize(
    "write", [wandb_file, wandb_messages, mlflow_database, mlflow_files, trackio_database]
)
def test_damaged_store_gives_a_run_or_one_line(tmp_path, caplog, write):
    for seed in range(ROUNDS):
        (folder := tmp_path / str(seed)).mkdir()
        write(folder, random.Random(seed))
        with reading_once(folder) as engine:
            outcome = read_once(engine)
        lines = [*outcome.errors, *outcome.unreadable, *outcome.warnings]
        assert outcome.snapshots or len(lines) == 1, seed
        assert not any("runwatch failed" in line for line in lines), seed
        assert not caplog.records, seed
        if write is wandb_file:  # its checksums let no wrong number through
            curves = [run.metrics["loss"] for run in outcome.snapshots if run.metrics]
            assert all(set(curve.values) <= set(LOSSES.values()) for curve in curves), seed


def only_run(folder):
    with reading_once(folder) as engine:
        (run,) = read_once(engine).snapshots
    return run


@pytest.mark.parametrize("line", [f"{10**400} 7 60", f"1700000000060 7 {10**30}"], ids=range(2))
def test_mlflow_line_with_an_impossible_time_or_step_is_skipped(tmp_path, line):
    with (stores.write_mlflow_files(tmp_path, "a", LOSSES) / "metrics" / "loss").open("a") as file:
        print(line, file=file)
    run = only_run(tmp_path)
    assert (list(run.metrics["loss"].values), run.skipped_lines) == (list(LOSSES.values()), 1)


def test_mlflow_status_is_read_before_a_tag_that_is_no_text(tmp_path):
    meta = stores.write_mlflow_files(tmp_path, "a", LOSSES) / "meta.yaml"
    meta.write_text("status: 3\nsource: !<%ed%a0%80> 1\n")
    assert only_run(tmp_path).state == "finished"


def test_setting_that_json_cannot_hold_costs_no_other(tmp_path):
    deep = stores.field(1, stores.field(2, b"a") * 5000 + stores.field(16, b"1"))
    records = [stores.start("a", lr=0.1, note="\ud800"), stores.field(5, deep)]
    stores.write_wandb(tmp_path, stores.wandb_bytes(records + wandb_records()[1:]))
    run = only_run(tmp_path)
    assert (dict(run.config), run.skipped_lines) == ({"lr": "0.1"}, 2)


def test_an_endless_query_is_given_up_and_named(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_LONGEST_QUERY_SECONDS", 0.01)
    endless = "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n"
    path = tmp_path / "mlflow.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"CREATE VIEW runs AS {endless}")
    with pytest.raises(OSError, match=r"took over 0\.01 seconds"):
        database.Database(str(path)).read(
            lambda each: each.execute("SELECT * FROM runs").fetchall()
        )
