"""Which files of a folder are logs, and which of them make one run."""

import json

import pytest

from runwatch.sources.discovery.grouping import group
from runwatch.sources.is_log import Guess, is_searched, judge_name, looks_like_log
from support.logs import records

EVENTS = "events.out.tfevents.1700000000.host.1.0"
LATER_EVENTS = "events.out.tfevents.1700009999.host.2.0"


def runs_in_folder(paths):
    return sorted([member.path for member in run] for run in group(paths[::-1], paths))


@pytest.mark.parametrize(
    "paths",
    [
        ["/r/slurm-12.out", "/r/slurm-12.err"],
        ["/r/job.o4711", "/r/job.e4711"],
        ["/r/stdout.log", "/r/stderr.log"],
        ["/r/train_rank0.log", "/r/train_rank2.log", "/r/train_rank10.log"],
        ["/r/log.txt", "/r/log.txt.rank1"],
        ["/r/rank0/train.log", "/r/rank1/train.log"],
        ["/r/attempt_0/0/stdout.log", "/r/attempt_0/1/stdout.log", "/r/attempt_0/0/stderr.log"],
        ["/r/train.log.2.gz", "/r/train.log.1", "/r/train.log"],
        ["/r/train.log-20260301", "/r/train.log-20260302", "/r/train.log"],
        [f"/r/{EVENTS}", f"/r/{LATER_EVENTS}"],
        ["/r/train.log", "/r/metrics.csv", f"/r/tb/{EVENTS}", "/r/train.err"],
        ["/r/train.log", f"/r/runs/Mar04_host/{EVENTS}"],
        ["/r/train.log", "/r/lightning_logs/version_0/metrics.csv"],
        ["/r/train.log", "/r/csv/version_0/metrics.csv", f"/r/tb/version_0/{EVENTS}"],
        ["/r/csv_logs/vit/version_2/metrics.csv", f"/r/tb_logs/vit/version_2/{EVENTS}"],
        ["/r/train.log", f"/r/logs/train/{EVENTS}", f"/r/logs/validation/{LATER_EVENTS}"],
        [f"/r/train/{EVENTS}", f"/r/eval/{EVENTS}"],
        [f"/r/train/{EVENTS}", f"/r/test/{EVENTS}"],
    ],
    ids=lambda paths: paths[-1],
)
def test_these_are_one_run_and_are_read_in_this_order(paths):
    assert runs_in_folder(paths) == [paths]


@pytest.mark.parametrize(
    "paths",
    [
        ["/r/a.log", "/r/b.log"],
        ["/r/a/train.log", "/r/b/train.log"],
        ["/r/slurm-12.out", "/r/slurm-13.out"],
        ["/r/slurm-12_0.out", "/r/slurm-12_1.out"],
        ["/r/rank16.log", "/r/rank8.log"],
        ["/r/lora_rank0.log", "/r/lora_rank1.log"],
        ["/r/seed0/train.log", "/r/seed1/train.log"],
        [f"/r/version_0/{EVENTS}", f"/r/version_1/{EVENTS}"],
        ["/r/csv/version_0/metrics.csv", f"/r/tb/version_1/{EVENTS}"],
        ["/r/resnet/version_0/metrics.csv", f"/r/vit/version_0/{EVENTS}"],
        [f"/r/lightning_logs/version_0/{EVENTS}", f"/r/tb/version_0/{LATER_EVENTS}"],
        ["/r/csv/version_0/metrics.csv", f"/r/tb/version_0/{EVENTS}", f"/r/tb/version_5/{EVENTS}"],
        [f"/r/tb/version_0/{EVENTS}", f"/r/tb/version_1/{EVENTS}", "/r/train.log"],
        ["/r/a.log", "/r/b.log", f"/r/tb/version_0/{EVENTS}"],
        ["/r/exp1/metrics.csv", "/r/train.log"],
        [f"/r/a/train/{EVENTS}", f"/r/b/validation/{EVENTS}"],
        [f"/r/test/{LATER_EVENTS}", f"/r/train/{EVENTS}"],
    ],
    ids=lambda paths: paths[-1],
)
def test_these_are_separate_runs(paths):
    assert runs_in_folder(paths) == [[path] for path in paths]


def test_files_that_the_user_names_are_not_merged_for_lying_together():
    assert len(group(["/r/train.log", "/r/metrics.csv"], in_folders=())) == 2


@pytest.mark.parametrize("name", ["train.log", "slurm-1.out", "nohup.out", "a.log.3.gz", EVENTS])
def test_a_name_can_say_that_a_file_is_a_log(name):
    assert judge_name(name) is Guess.LOG


@pytest.mark.parametrize(
    "name", ["train.py", "model.pt", "config.json", "README.txt", "requirements.txt", ".a.log"]
)
def test_a_name_can_say_that_a_file_is_no_log(name):
    assert judge_name(name) is Guess.NO_LOG


@pytest.mark.parametrize("name", ["checkpoint-500", ".git", "venv", "iter_0001000"])
def test_some_folders_are_not_searched(name):
    assert not is_searched(name)


@pytest.mark.parametrize(
    "text",
    [
        records(1, 1),
        records(1, 50),
        "step,loss\n1,2.5\n",
        "".join(f"epoch {epoch}: accuracy 0.{epoch}\n" for epoch in range(5)),
    ],
    ids=["one record", "json lines", "table", "text"],
)
def test_content_with_metrics_is_a_log(text):
    assert looks_like_log(text.encode())


SENTENCE = "in step 1 we add the two numbers and then we see that the sum of them is even"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"lr": 1e-4, "epochs": 3, "max_steps": 100}, indent=2),
        (json.dumps({"answer": SENTENCE}) + "\n") * 50,
        json.dumps({"epoch": 3.0, "train_loss": 1.25, "train_runtime": 88.1}, indent=4),
        "run,metric,step,value\nsft,loss,1,2.5\n",
        '{"run":"sft","metric":"loss","step":1,"value":2.5}\n' * 5,
        "name,city\nAda,London\n",
        "#!/bin/sh\n" + "python train.py --lr 1\n" * 5,
        "\x7fELF\0\0\1 loss 1 loss 2 loss 3",
    ],
    ids=[
        "settings",
        "data set",
        "results",
        "export",
        "json export",
        "other table",
        "script",
        "binary",
    ],
)
def test_other_content_is_no_log(text):
    assert not looks_like_log(text.encode())
