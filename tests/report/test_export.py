import math

import pandas as pd
import pytest

from runwatch.core.errors import UsageError
from runwatch.core.snapshot import RunSnapshot
from runwatch.report.export import export
from support.snapshots import SECONDS_PER_STEP, scored, staged, sweep, training

both_formats = pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])


def exported(path, *runs):
    export(runs, path)
    if path.suffix == ".csv":
        return pd.read_csv(path)
    return pd.read_json(path, lines=True, precise_float=True)


@both_formats
def test_pandas_reads_back_every_point_of_every_run(tmp_path, name):
    first = training("a", {"loss": [0.125, 1 + 2**-12, 2.0**60], "eval_loss": [None, 5.0, None]})
    table = exported(tmp_path / name, first, training("b", {"loss": [7.0]}))
    assert table[["run", "metric", "step", "seconds", "value"]].to_numpy().tolist() == [
        ["a", "loss", 1, 0, 0.125],
        ["a", "loss", 2, SECONDS_PER_STEP, 1 + 2**-12],
        ["a", "loss", 3, 2 * SECONDS_PER_STEP, 2.0**60],
        ["a", "eval_loss", 2, SECONDS_PER_STEP, 5.0],
        ["b", "loss", 1, 0, 7.0],
    ]


@both_formats
def test_nan_and_infinity_stay_what_they_are(tmp_path, name):
    values = exported(tmp_path / name, training(metrics={"x": [math.nan, math.inf, 1.5]}))["value"]
    assert math.isnan(values[0])
    assert values[1:].tolist() == [math.inf, 1.5]


@pytest.mark.slow
def test_a_long_series_is_written_whole(tmp_path):
    table = exported(tmp_path / "out.csv", training(metrics={"x": range(120_001)}))
    assert table["value"].tolist() == list(range(120_001))


@both_formats
def test_a_sweep_has_a_column_for_each_parameter(tmp_path, name):
    table = exported(tmp_path / name, sweep([({"n": "s"}, {"ms": 1.5}), ({"n": "l"}, "OOM")]))
    rows = table[["n", "value", "failure"]].astype(object).fillna("none").to_numpy().tolist()
    assert rows == [["s", 1.5, "none"], ["l", "none", "OOM"]]


def test_a_name_is_no_formula_in_a_spreadsheet(tmp_path):
    table = exported(tmp_path / "out.csv", training("=1+1", {"@SUM(A1)": [-2.0]}))
    assert table[["run", "metric", "value"]].to_numpy().tolist() == [["'=1+1", "'@SUM(A1)", -2]]


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_a_watched_log_is_not_overwritten_under_another_name(tmp_path, link):
    log = tmp_path / "log.csv"
    log.write_text("precious")
    getattr(tmp_path / "out.csv", link)(log)
    with pytest.raises(UsageError, match="one of the logs"):
        export([training(path=log)], tmp_path / "out.csv")
    assert log.read_text() == "precious"


@pytest.mark.parametrize(
    ("run", "name", "complaint"),
    [
        (training(), "out.xlsx", "must end in .csv or .jsonl"),
        (training(), "missing/out.csv", "No such file"),
        (RunSnapshot("text", "text"), "out.csv", "no metrics"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_the_reason(tmp_path, run, name, complaint):
    with pytest.raises(UsageError, match=complaint):
        export([run], tmp_path / name)
    assert not list(tmp_path.iterdir())


@both_formats
def test_each_stage_is_a_run_of_its_own_so_that_the_table_pivots(tmp_path, name):
    namesake = training("run (fold 1)", {"acc": [0.25]})
    table = exported(tmp_path / name, staged(scored(0.5), scored(0.75)), namesake)
    assert table.columns[-1] == "stage"
    wide = table.pivot(index=["run", "step"], columns="metric", values="value")
    assert wide["acc"].groupby("run").max().to_dict() == {
        "run": 0.75,
        "run (fold 1)_": 0.5,
        "run (fold 1)": 0.25,
    }
    assert set(table[table["run"] == "run"]["stage"]) == {"fold 2"}


def test_a_parameter_called_stage_keeps_its_column(tmp_path):
    table = exported(tmp_path / "out.csv", sweep([({"stage": "3"}, {"ms": 1.5})]))
    assert table["stage"].tolist() == [3]
