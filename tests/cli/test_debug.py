"""A bug is one line for the user, and a traceback in the file that RUNWATCH_DEBUG names."""

import os
import subprocess
import sys

import pytest

import runwatch
from support.command import complaint
from support.logs import records, write
from support.waiting import PATIENCE_SECONDS

pytestmark = pytest.mark.slow

WITH_A_BUG = """
import pkgutil, sys
from runwatch.cli.main import main

def planted(*arguments, **options):
    raise IndexError("a planted bug")

owner, name = sys.argv.pop(1).rsplit(".", 1)
setattr(pkgutil.resolve_name("runwatch." + owner), name, planted)
sys.exit(main())
"""


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.delenv("RUNWATCH_DEBUG", raising=False)
    return write(tmp_path / "train.log", records(1, 5))


@pytest.mark.parametrize(
    ("place", "arguments"),
    [
        ("run.run.Feed.write", ["train.log"]),
        ("sources.files.tail.Tail.news", ["train.log"]),
        ("sources.files.pipe.PipeSource._pieces", ["-"]),
        ("sources.slurm.finder.queued_jobs", ["--slurm"]),
        ("engine.thread.LiveWatcher._step", ["--on-event", "true", "train.log"]),
        ("report.summary.summary", ["train.log"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_guard_keeps_the_traceback_in_the_file_and_off_stderr(log, place, arguments):
    debug = log.with_name("debug")
    for environment in ({}, {"RUNWATCH_DEBUG": str(debug)}):
        assert not debug.exists()
        done = subprocess.run(
            [sys.executable, "-c", WITH_A_BUG, place, *arguments],
            env={**os.environ, **environment},
            cwd=log.parent,
            input="",
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        (line,) = done.stderr.splitlines()
        assert done.returncode == 2 and "a planted bug" in line
    assert "in planted\nIndexError: a planted bug" in debug.read_text()


def test_the_api_logs_to_the_file_and_never_to_its_callers_logger(log, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "pynvml", None)
    monkeypatch.setenv("RUNWATCH_DEBUG", str(debug := log.with_name("debug")))
    runwatch.read(log)
    monkeypatch.delenv("RUNWATCH_DEBUG")
    runwatch.read(log)
    assert debug.read_text().count("Traceback") == 1
    assert caplog.records == []


def test_a_file_that_cannot_be_written_is_one_line(log):
    line = complaint(log, env={**os.environ, "RUNWATCH_DEBUG": str(log.parent)})
    assert line == f"RUNWATCH_DEBUG: cannot write {log.parent}: Is a directory"
