"""No run is left out in silence."""

import json
import subprocess
import sys

import pytest

from runwatch.cli.once import MOST_NAMED
from support.command import BOUND_BY_MODES, reports, running, runwatch
from support.logs import records, write

pytestmark = pytest.mark.slow


@pytest.fixture
def runs(tmp_path):
    write(tmp_path / "open/train.log", records(1, 5))
    yield tmp_path
    subprocess.run(["chmod", "-R", "u+rwx", tmp_path], check=True)


def shut(folder, name, mode=0):
    """Takes the rights from a log, or from the folder `shut` with a log in it."""
    write(folder / ("shut/train.log" if name == "shut" else name), records(1, 9))
    (folder / name).chmod(mode)
    return f"{folder / name}: Permission denied"


@pytest.mark.parametrize(
    ("name", "mode", "source"),
    [
        ("shut/train.log", 0, ""),
        ("shut/train.log", 0, "*/train.log"),
        ("shut/metrics.jsonl", 0, ""),
        ("open/train.err", 0, ""),
        ("open/train.err", 0, "open/train.log"),
        ("shut", 0, ""),
        ("shut", 0, "*"),
        ("shut", 0, "*/train.log"),
        ("shut", 0, "**/*.log"),
        ("shut", 0o100, "*/*.log"),
    ],
)
def test_what_cannot_be_read_is_named_and_the_rest_is_reported(runs, name, mode, source):
    line = shut(runs, name, mode)
    done = runwatch("--check", "--json", runs / source, under=BOUND_BY_MODES)
    assert (done.returncode, done.stderr) == (2, f"runwatch: {line}\n")
    assert json.loads(done.stdout)["records"] == 5


def test_a_folder_that_can_only_be_entered_hides_nothing_from_a_plain_name(runs):
    shut(runs, "shut", 0o100)
    assert [run["records"] for run in reports(runs / "*/train.log", under=BOUND_BY_MODES)] == [5, 9]


def test_a_link_into_a_shut_folder_is_named(runs):
    shut(runs, "shut")
    (runs / "open/theirs.log").symlink_to(runs / "shut/train.log")
    done = runwatch("--check", runs / "open", under=BOUND_BY_MODES)
    assert done.returncode == 2 and "theirs.log: Permission denied" in done.stderr


def test_many_are_named_in_a_bounded_number_of_lines_also_when_joined(runs):
    lines = [shut(runs / f"{index:02}", "shut") for index in range(MOST_NAMED + 3)]
    lines[MOST_NAMED:] = [f"{lines[MOST_NAMED]} (and 2 more)"]
    done = runwatch("--check", "--join", runs, under=BOUND_BY_MODES)
    assert done.stderr.splitlines() == [f"runwatch: {line}" for line in lines]


def test_the_readable_runs_are_still_exported(runs):
    shut(runs, "shut")
    done = runwatch("--export", runs / "out.csv", runs, under=BOUND_BY_MODES)
    assert done.returncode == 2
    assert (runs / "out.csv").read_text().count("open,loss,") == 5


def test_the_api_warns_of_it_and_raises_only_if_nothing_is_left(runs):
    def read_all(source):
        script = "import runwatch, sys; print(len(runwatch.read_all(sys.argv[1])))"
        command = [*BOUND_BY_MODES, sys.executable, "-c", script, source]
        return subprocess.run(command, capture_output=True, text=True)

    line = shut(runs / "theirs", "shut")
    done = read_all(runs)
    assert done.stdout == "1\n" and f"RuntimeWarning: {line}" in done.stderr
    assert f"UsageError: {line}" in read_all(runs / "theirs").stderr


def test_while_following_it_is_named_and_then_read_once_it_opens(runs):
    line = shut(runs, "shut")
    with running("--on-event", "true", runs, under=BOUND_BY_MODES) as process:
        assert process.stderr.readline() == f"runwatch: {line}\n"
        assert "watching open" in process.stdout.readline()
        (runs / "shut").chmod(0o700)
        write(runs / "shut/train.log", records(1, 9) + "torch.OutOfMemoryError: out of memory\n")
        assert "shut: oom" in process.stdout.readline()


def test_more_logs_than_open_files_are_all_read(tmp_path):
    for last in range(1, 201):
        write(tmp_path / f"job{last}.log", records(1, last))
    found = reports(tmp_path, under=("sh", "-c", 'ulimit -n 32 && exec "$@"', "sh"))
    assert [run["records"] for run in found] == list(range(1, 201))
