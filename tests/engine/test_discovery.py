"""The runs behind a folder or a glob, and their names."""

import json

import pytest

import runwatch
from runwatch.core.snapshot import State
from runwatch.engine.runs.naming import shortest_names
from runwatch.sources.discovery import search
from runwatch.sources.discovery.sniffing import DATA_SET_FILES
from support.logs import append, records, write
from support.watching import UnwatchedDisk, watching

TRACEBACK = 'Traceback (most recent call last):\n  File "t.py", line 1\nValueError: bad batch\n'


def test_a_new_run_in_a_folder_goes_last(tmp_path):
    for name in ("run10", "run9"):
        write(tmp_path / name / "train.log", records(1, 5))
    with watching(tmp_path) as watch:
        write(tmp_path / "run1" / "train.log", records(1, 5))
        assert list(watch.advance().runs) == ["run9", "run10", "run1"]


def test_a_glob_is_waited_for_and_takes_in_new_matches(tmp_path):
    with watching(tmp_path / "*.out") as watch:
        assert watch.run.state is State.PENDING
        for name in ("a.out", "b.out", "c.log"):
            write(tmp_path / name, records(1, 5))
        assert list(watch.advance().runs) == ["a.out", "b.out"]


def test_a_file_whose_name_looks_like_a_glob_is_that_file(tmp_path):
    write(tmp_path / "a.log", records(1, 9))
    with watching(write(tmp_path / "[ab].log", records(1, 5))) as watch:
        assert watch.run.records == 5


def test_checkpoints_settings_and_code_are_no_runs(tmp_path):
    write(tmp_path / "exp/train.log", records(1, 5))
    write(tmp_path / "exp/checkpoint-5/trainer_state.json", records(1, 5))
    write(tmp_path / "exp/setup.json", json.dumps({"lr": 0.1, "epochs": 3}))
    write(tmp_path / "exp/train.py", "loss = 1\n" * 9)
    write(tmp_path / "exp/weights.out", bytes(range(256)) * 99)
    (tmp_path / "latest").symlink_to("exp")
    with watching(tmp_path) as watch:
        assert list(watch.runs) == ["exp"]


def test_a_file_of_no_telling_name_becomes_a_run_once_it_shows_metrics(tmp_path):
    write(tmp_path / "other.log", "")
    log = write(tmp_path / "job.txt", "loading data\n")
    with watching(tmp_path) as watch:
        assert list(watch.runs) == ["other.log"]
        append(log, records(1, 5))
        assert [run.records for run in watch.advance().runs.values()] == [0, 5]


@pytest.mark.parametrize("side", ["train_rank0.err", "train_rank1.log"])
def test_an_error_in_a_file_that_appears_beside_the_log_is_the_runs(tmp_path, side):
    log = write(tmp_path / "train_rank0.log", records(1, 20))
    with watching(tmp_path) as watch:
        key = watch.run.key
        write(tmp_path / side, TRACEBACK)
        run = watch.advance().run
        assert (run.key, run.state, run.records) == (key, State.FAILED, 20)
        assert [source.name for source in run.sources] == [str(log), str(tmp_path / side)]


def test_a_data_set_is_not_opened_file_by_file(tmp_path):
    class CountingDisk(UnwatchedDisk):
        def open(self, path):
            opened.add(path)
            return super().open(path)

    opened = set()
    for index in range(3 * DATA_SET_FILES):
        write(tmp_path / f"labels/{index}.txt", "0 0.5 0.5 0.2 0.2\n")
    write(tmp_path / "labels/job.jsonl", records(1, 5))
    with watching(tmp_path, disk=CountingDisk()) as watch:
        assert watch.run.records == 5
    assert sum(path.endswith(".txt") for path in opened) == DATA_SET_FILES


def test_a_log_named_twice_is_one_run(tmp_path):
    with watching(write(tmp_path / "a.log", records(1, 5)), tmp_path) as watch:
        assert watch.run.records == 5


def test_past_the_limit_on_logs_the_rest_are_left_out_with_a_notice(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "MAX_LOGS", 3)
    for index in range(5):
        write(tmp_path / f"{index}.log", records(1, 5))
    with watching(tmp_path) as watch:
        assert list(watch.runs) == ["0.log", "1.log", "2.log"]
        assert "only the first 3 logs" in watch.engine.notices[0]


def test_join_is_suggested_where_the_steps_of_one_file_go_on_in_the_next(tmp_path):
    for name, first, last in (("a.out", 1, 50), ("b.out", 45, 90), ("c.out", 1, 20)):
        write(tmp_path / name, records(first, last))
    with watching(tmp_path) as watch:
        hinted = [name for name, run in watch.runs.items() if "--join" in " ".join(run.hints)]
        assert hinted == ["a.out", "b.out"]


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["/x/exp7/train.log"], ["exp7"]),
        (["/x/exp7/logs/train.log"], ["exp7"]),
        (["/x/slurm-1.out", "/x/slurm-2.out"], ["slurm-1.out", "slurm-2.out"]),
        (["/a/s0/train.log", "/b/s0/train.log", "/b/s1/train.log"], ["a/s0", "b/s0", "s1"]),
        (["/x/a/sft.log", "/x/b/sft.log"], ["a", "b"]),
        (["/x/train.log", "/x/metrics.csv"], ["train.log", "metrics.csv"]),
        (["gpu1:/exp/train.log", "gpu2:/exp/train.log"], ["gpu1:", "gpu2:"]),
        (["/x/\x1b[2Jred.log"], ["red.log"]),
    ],
)
def test_names_are_the_shortest_that_tell_runs_apart(labels, names):
    assert shortest_names(labels, [None] * len(labels)) == names


def test_a_logs_own_name_is_used_unless_another_has_it_too():
    labels = ["/a.log", "/b.log", "/c.log"]
    assert shortest_names(labels, ["sft", "test", "test"]) == ["sft", "b.log", "c.log"]


@pytest.mark.parametrize("name", ["train.lr0.1", "vocab-32k.log"])
def test_an_unusual_name_may_be_a_logs(tmp_path, name):
    write(tmp_path / name, records(1, 5))
    with watching(tmp_path) as watch:
        assert watch.run.records == 5


@pytest.mark.parametrize("pattern", ["", "*.log"], ids=["folder", "glob"])
def test_deleted_logs_give_way_to_new_ones_only_at_the_limit(tmp_path, monkeypatch, pattern):
    monkeypatch.setattr(search, "MAX_LOGS", 3)
    logs = [write(tmp_path / f"{index}.log", records(1, 5)) for index in range(4)]
    with watching(tmp_path / pattern) as watch:
        assert watch.engine.notices
        for log in logs[1:3]:
            log.unlink()
        assert list(watch.advance().runs) == ["0.log", "2.log", "3.log"]
        assert watch.engine.notices == ()
        write(tmp_path / "4.log", records(1, 7))
        found = {name: run.records for name, run in watch.advance().runs.items()}
        assert found == {"0.log": 5, "3.log": 5, "4.log": 7}


def test_deleted_files_that_were_no_logs_do_not_make_a_folder_a_data_set(tmp_path):
    write(tmp_path / "other.log", "")
    samples = [write(tmp_path / f"{index}.txt", "a cat\n") for index in range(DATA_SET_FILES)]
    with watching(tmp_path) as watch:
        for sample in samples:
            sample.unlink()
        write(tmp_path / "sft.txt", records(1, 5))
        assert watch.advance().runs["sft.txt"].records == 5


@pytest.mark.parametrize(
    "source",
    ["x/sweep[a]", "x/sweep[a]/*/train.log", "x/sweep[a]/o[mn]e", "*/sweep[a]/one/train.log"],
)
def test_a_folder_with_brackets_comes_before_what_they_would_match(tmp_path, source):
    write(tmp_path / "x/sweep[a]/one/train.log", records(1, 5))
    write(tmp_path / "x/sweepa/one/train.log", records(1, 9))
    with watching(tmp_path / source) as watch:
        assert watch.run.records == 5


@pytest.mark.parametrize("source", ["", "one/train.log", "*/train.log"])
def test_options_are_not_taken_from_above_a_folder_with_brackets(tmp_path, source):
    write(tmp_path / "runwatch.toml", "total_steps = 500")
    write(tmp_path / "sweep[a]/one/train.log", records(1, 5))
    with watching(tmp_path / "sweep[a]" / source) as watch:
        assert (watch.run.records, watch.run.progress.total_steps) == (5, None)


@pytest.mark.parametrize(
    "sources",
    [[""], ["*/train.log"], ["latest.log", "run7"], ["latest", "run7/train.log"]],
    ids=str,
)
def test_a_log_and_the_links_to_it_are_one_run_under_its_own_name(tmp_path, sources):
    log = write(tmp_path / "run7/train.log", records(1, 5))
    (tmp_path / "latest.log").symlink_to(log)
    (tmp_path / "latest").symlink_to("run7")
    with watching(*(tmp_path / source for source in sources)) as watch:
        assert [source.name for source in watch.run.sources] == [str(log)]


def test_a_link_is_a_run_for_as_long_as_it_leads_out_of_the_folder(tmp_path):
    inside = write(tmp_path / "runs/alpha.log", records(1, 5))
    outside = write(tmp_path / "elsewhere.log", records(1, 9))
    link = tmp_path / "runs/latest.log"

    def runs_with_link_to(target):
        link.unlink(missing_ok=True)
        link.symlink_to(target)
        return {name: run.records for name, run in watch.advance().runs.items()}

    with watching(tmp_path / "runs") as watch:
        assert runs_with_link_to(inside) == {"alpha.log": 5}
        assert runs_with_link_to(outside) == {"alpha.log": 5, "latest.log": 9}
        assert runs_with_link_to(inside) == {"alpha.log": 5}
        link.unlink()
        assert list(watch.advance().runs) == ["alpha.log"]


def test_the_file_that_is_being_written_comes_first_only_while_following(tmp_path):
    rotated = write(tmp_path / "train.log.1", records(1, 5))
    log = write(tmp_path / "train.log", records(6, 9))
    with watching(tmp_path) as watch:
        assert [source.name for source in watch.run.sources] == [str(log), str(rotated)]
    assert [source.name for source in runwatch.read(tmp_path).sources] == [str(rotated), str(log)]
