"""The report's fields are a contract: they may be added to, never changed or removed."""

import re
from pathlib import Path

from runwatch.report.json_report import report
from support.runs import read
from support.samples import SAMPLES

RELEASED = {
    "": "schema name format sources kind state reason records skipped_lines progress eta "
    "throughput memory roles metrics events sweep",
    "progress": "step total_steps total_source epoch total_epochs fraction elapsed_seconds unit",
    "eta": "seconds low high deadline cutoff_step",
    "throughput": "steps_per_second typical_steps_per_second tokens_per_second "
    "samples_per_second lost_seconds pause_seconds",
    "memory": "peak_bytes capacity_bytes capacity_source headroom_bytes runs_out_at_step",
    "roles": "step loss eval_loss score lr clock memory epoch tokens grad_norm",
    "metrics": "points first last min max",
    "events": "id kind severity step source line message",
    "sweep": "rows failed_rows parameters",
}
ADDED = {
    "stages": "name state source line step total_steps epoch total_epochs loss score best "
    "best_step best_epoch",
    "job": "stage total_stages fraction eta_seconds",
    "result": "direction best best_step best_epoch checkpoint stopped_early patience_left final",
}
# Two folds of three. The accuracy peaks in the second epoch, and the second fold is under way.
FOLDS = [
    line
    for fold, epochs in ((1, 4), (2, 3))
    for line in (
        f"Fold {fold}/3",
        *(
            f"epoch {n}/4 loss {1 / n:.2f} val_acc {0.5 + fold / 10 - abs(n - 2) / 10:.2f}"
            for n in range(1, epochs + 1)
        ),
    )
]
DIED = ["step 1/4 loss 3", "step 2/4 loss 1", "step 3/4 loss nan", "ValueError: loss"]


def fields():
    found = report(read(DIED))
    parts = found | {"": found, "metrics": found["metrics"]["loss"], "events": found["events"][0]}
    parts["sweep"] = report(read(SAMPLES["sweep.json"]))["sweep"]
    folds = report(read(FOLDS))
    parts |= {"stages": folds["stages"][0], "job": folds["job"]}
    return {name: list(parts[name]) for name in RELEASED | ADDED}


def test_every_released_field_is_there():
    for name, found in fields().items():
        assert set((RELEASED | ADDED)[name].split()) <= set(found)


def test_every_field_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "report.md").read_text()
    for name, found in fields().items():
        row = re.search(rf"^\| `{name}` \|.*", manual, re.MULTILINE)[0] if name else manual
        assert [field for field in found if f"`{field}`" not in row] == []


def test_values_of_a_run_that_died():
    found = report(read(DIED))
    assert (found["schema"], found["kind"], found["state"]) == (1, "training", "failed")
    assert found["metrics"]["loss"] == {"points": 2, "first": 3, "last": 1, "min": 1, "max": 3}
    assert repr(found["progress"]["step"]) == "3"
    assert [(event["kind"], event["line"]) for event in found["events"]] == [
        ("nan", 3),
        ("error", 4),
    ]


def test_log_of_epochs_has_no_steps_to_report():
    found = report(read([f"epoch {n}/8 loss 1 elapsed {60 * n}s" for n in (1, 2, 3, 4)]))
    assert (found["progress"]["step"], found["progress"]["fraction"]) == (None, 0.5)
    assert (found["throughput"]["steps_per_second"], found["eta"]["seconds"]) == (None, 240)


def test_text_has_every_part_and_no_figure():
    found = report(read(["hello"]))
    parts = ("progress", "eta", "throughput", "memory", "roles")
    assert {value for part in parts for value in found[part].values()} == {None}


def test_stages_job_and_result_of_a_cross_validation():
    found = report(read(FOLDS))
    shown = ("name", "state", "line", "epoch", "loss", "best", "best_epoch")
    assert [[stage[key] for key in shown] for stage in found["stages"]] == [
        ["fold 1", "finished", 2, 4, 0.25, 0.6, 2],
        ["fold 2", "running", 7, 3, 0.33, 0.7, 2],
    ]
    assert (found["job"]["stage"], found["job"]["total_stages"]) == (2, 3)
    assert found["job"]["fraction"] == (4 + 3) / 12
    assert (found["result"]["direction"], found["result"]["best"]) == ("max", 0.7)


def test_one_training_is_one_stage_and_no_job():
    found = report(read(DIED))
    assert ([stage["state"] for stage in found["stages"]], found["job"]) == (["failed"], None)
