"""`--rank` and `--report`, from files on disk."""

import gzip
import os

import pytest

from support.command import complaint, reports, runwatch
from support.logs import records, write
from support.sweeps import write_grid

pytestmark = pytest.mark.slow

DEATH = "Traceback (most recent call last):\n  File 'the_model.py', line 3\nKeyError: 'x'\n"


@pytest.fixture
def sweep(tmp_path):
    return write_grid(tmp_path / "sweep", {0.1: [0.5, 0.6, 0.7], 0.01: [0.9, 0.8, 0.85]})


def test_rank_labels_by_settings_while_json_keeps_the_names(sweep):
    assert "lr=0.01 wins by 0.25" in runwatch("--rank", sweep).stdout
    assert [run["name"] for run in reports(sweep)] == list("012345")


@pytest.mark.parametrize("name", ["page.html", "page.MD"])
def test_a_page_is_written_silently_and_is_no_log_afterwards(sweep, name):
    done = runwatch("--report", sweep / name, sweep, env={**os.environ, "LC_ALL": "C"})
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert "lr=0.01 wins by 0.25" in (sweep / name).read_text(encoding="utf-8")
    assert len(reports(sweep)) == 6


@pytest.mark.parametrize("source", ["-", "train.log.gz"])
def test_a_page_quotes_a_pipe_and_a_gzip_file(tmp_path, source):
    log = records(1, 20) + DEATH
    write(tmp_path / "train.log.gz", gzip.compress(log.encode()))
    done = runwatch(source, "--report", "p.md", "--check", input=log, cwd=tmp_path)
    assert done.returncode == 1
    assert "22    File 'the_model.py'" in (tmp_path / "p.md").read_text(encoding="utf-8")


def test_a_page_can_wait_for_the_end(sweep):
    assert runwatch("--wait", sweep / "0", "--report", sweep / "p.md").returncode == 0
    assert "best 0.5" in (sweep / "p.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "why"),
    [("p.pdf", "must end in .html or .md"), ("no/p.md", "No such file"), ("pipe.md", "regular")],
)
def test_a_page_that_cannot_be_written_is_one_line(sweep, name, why):
    os.mkfifo(sweep.parent / "pipe.md")
    assert why in complaint("--report", name, sweep, cwd=sweep.parent)


def test_a_wrong_name_is_refused_before_any_wait(tmp_path):
    assert "must end in" in complaint("--wait", tmp_path / "later.log", "--report", "p.txt")


def test_the_demos_sweep_has_a_best_rate():
    assert "lr=0.003 leads so far" in runwatch("--demo", "--rank").stdout


def test_a_broken_file_is_named_and_a_listed_secret_left_out(tmp_path):
    write(tmp_path / "train.log", records(1, 5))
    write(tmp_path / "args.json", "{")
    variables = "env:\n- {name: HF_TOKEN, value: abc}\n- {name: MODE, value: fast}\n"
    write(tmp_path / "config.yaml", variables)
    (run,) = reports(tmp_path)
    assert run["hints"] == [f"{tmp_path}/args.json is skipped: it is not valid JSON at line 1"]
    assert run["config"] == {"env.1.MODE": "fast"}
