"""Terminals and locales that can show little."""

import os
import subprocess

import pytest

from support.command import runwatch
from support.logs import records, write
from support.terminal import runwatch_on_terminal

pytestmark = pytest.mark.slow


@pytest.fixture
def log(tmp_path):
    return write(tmp_path / "gr\xfcn.log", records(1, 137))


def test_the_dashboard_is_ascii_in_the_c_locale(log):
    with runwatch_on_terminal(log, env={"LC_ALL": "C"}) as terminal:
        terminal.wait_for(r"(?s)\b137\b.*q quit")
        assert terminal.output.isascii()


@pytest.mark.parametrize("locale", ["C", "POSIX"])
def test_a_summary_respells_our_symbols_and_marks_only_foreign_letters(log, locale):
    rich, plain = (
        runwatch(log, env={**os.environ, "LC_ALL": each}) for each in ("C.UTF-8", locale)
    )
    assert "\xb7" in rich.stdout
    assert plain.stdout.isascii() and plain.stdout.startswith("gr?n.log\n")
    assert plain.stdout.count("?") == rich.stdout.count("?") + rich.stdout.count("\xfc")


def test_an_encoding_that_was_asked_for_is_kept(log):
    done = runwatch(log, env={**os.environ, "LC_ALL": "C", "PYTHONIOENCODING": "utf-8"})
    assert done.stdout.startswith(log.name)


def test_a_dumb_terminal_gets_the_summary_and_is_told_why(log):
    with runwatch_on_terminal(log, env={"TERM": "dumb"}) as terminal:
        assert terminal.wait_for_exit() == 0
        assert "TERM=dumb" in terminal.text and "137" in terminal.text
        assert b"\x1b" not in terminal.output


def test_a_dumb_terminal_still_reads_a_pipe(log, tmp_path_factory):
    options = {"env": {"TERM": "dumb"}, "cwd": tmp_path_factory.mktemp("empty")}
    with (
        subprocess.Popen(["cat", log], stdout=subprocess.PIPE) as job,
        runwatch_on_terminal(stdin=job.stdout, **options) as terminal,
    ):
        assert terminal.wait_for_exit() == 0
        assert "stdin" in terminal.text and "137" in terminal.text
