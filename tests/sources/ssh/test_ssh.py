"""Runs on another host, through a real sshd."""

from pathlib import Path

import pytest

from runwatch.core.errors import UsageError
from runwatch.core.snapshot import State
from runwatch.sources.discovery.address import host_and_path
from support.command import complaint, reports
from support.logs import append, record, records, steps_of, write
from support.tailing import rotate
from support.terminal import runwatch_on_terminal
from support.watching import watching_live


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("gpu1:runs/a:b.log", ("gpu1", "runs/a:b.log")),
        ("me@gpu1.example:~/train.log", ("me@gpu1.example", "train.log")),
        ("[::1]:/", ("[::1]", "/")),
        ("gpu1:", ("gpu1", ".")),
        ("./gpu1:train.log", (None, "./gpu1:train.log")),
        ("-oProxyCommand=x:y", (None, "-oProxyCommand=x:y")),
    ],
)
def test_a_source_is_split_as_scp_does_it(source, expected):
    assert host_and_path(source) == expected


def test_a_local_file_with_a_colon_in_its_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "12:30.log", "").parent)
    assert host_and_path("12:30.log") == (None, "12:30.log")
    with pytest.raises(UsageError, match="URLs are not read"):
        host_and_path("s3://bucket/train.log")


def test_every_record_arrives_once_across_a_killed_connection_and_a_rotation(sshd, tmp_path):
    log = write(tmp_path / "train.log", records(1, 50))
    with watching_live(f"box:{log}") as watch:
        watch.until(lambda: watch.run.records == 50)
        append(log, records(51, 60) + record(61)[:20])
        watch.until(lambda: watch.run.records == 60)
        sshd.stop()
        try:
            watch.until(lambda: watch.run.state is State.DISCONNECTED)
            assert watch.run.reason.startswith("box: ")
            append(log, record(61)[20:] + records(62, 70))
            rotate(log)
            append(log, records(71, 80))
        finally:
            sshd.start()
        watch.until(lambda: watch.run.progress.step == 80)
        assert steps_of(watch.run) == list(range(1, 81))
        assert (watch.run.records, watch.run.skipped_lines, watch.run.events) == (80, 0, ())
        assert (watch.run.state, watch.alerts) == (State.RUNNING, [])
        assert Path(watch.run.sources[0].path).read_text() == records(71, 80)


def test_a_new_run_in_a_remote_folder_is_found(sshd, tmp_path):
    write(tmp_path / "alpha/train.log", records(1, 5))
    with watching_live(f"box:{tmp_path}") as watch:
        watch.until(lambda: watch.run.records == 5)
        write(tmp_path / "omega/train.log", records(1, 7))
        watch.until(lambda: [run.records for run in watch.runs.values()] == [5, 7])


def test_local_and_remote_runs_mix_and_a_host_gets_one_connection(sshd, tmp_path):
    for last, name in enumerate(("a.out", "b.out", "here.log", "deep/train.log"), 5):
        write(tmp_path / name, records(1, last))
    write(tmp_path / "deep/runwatch.toml", "total_steps = 99")
    logins = sshd.logins
    found = reports(f"box:{tmp_path}/*.out", tmp_path / "here.log", f"box:{tmp_path}/deep")
    assert [run["records"] for run in found] == [5, 6, 7, 8]
    assert found[0]["sources"] == [f"box:{tmp_path}/a.out"]
    assert found[3]["progress"]["total_steps"] == 99
    assert sshd.logins == logins + 1


def test_ssh_may_ask_before_the_dashboard_opens_but_never_over_it(sshd, tmp_path):
    log = write(tmp_path / "train.log", records(1, 137))
    with runwatch_on_terminal(f"asking:{log}") as terminal:
        terminal.wait_for("Enter passphrase")
        terminal.press("sesame\n")
        terminal.wait_for(r"\b137\b")
        sshd.stop()
        sshd.start()
        terminal.wait_for("Disconnected.*Permission denied")
        assert terminal.output.count(b"Enter passphrase") == 1


def test_a_refused_login_or_a_missing_file_is_one_line(sshd, tmp_path):
    assert "Permission denied (publickey)" in complaint("stranger:train.log")
    assert complaint(f"box:{tmp_path}/a.log") == f"box:{tmp_path}/a.log: no such file or folder"
