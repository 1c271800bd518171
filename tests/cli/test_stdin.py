"""A job that writes into the dashboard outlives it, however the dashboard ends."""

import signal
import subprocess
from contextlib import contextmanager

import pytest

from support.logs import records, write
from support.terminal import runwatch_on_terminal
from support.waiting import PATIENCE_SECONDS

pytestmark = pytest.mark.slow


@contextmanager
def piped_job(tmp_path, *arguments):
    """Once its stdin closes, the job writes far more than a pipe holds."""
    log = write(tmp_path / "train.log", records(1, 137))
    script = ["sh", "-ec", 'cat "$0"; read _ || :; seq 20000; echo the end', log]
    with (
        subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job,
        runwatch_on_terminal(*arguments, stdin=job.stdout.fileno(), size=(80, 24)) as terminal,
    ):
        job.stdout.close()
        terminal.wait_for(r"\b137\b")
        yield job, terminal


@pytest.mark.parametrize("arguments", [["-"], []], ids=["named", "implied"])
def test_after_q_the_output_passes_through_until_it_ends(tmp_path, arguments):
    with piped_job(tmp_path, *arguments) as (job, terminal):
        terminal.press("q")
        terminal.wait_for("passing the job's output through")
        job.stdin.close()
        assert (terminal.wait_for_exit(), job.wait()) == (0, 0)
        assert "the end" in terminal.text


def test_after_a_hang_up_the_pipe_is_still_read(tmp_path):
    with piped_job(tmp_path, "-") as (job, terminal):
        terminal.hang_up()
        job.stdin.close()
        assert job.wait(PATIENCE_SECONDS) == 0
        terminal.wait_for_exit()


def test_after_sigterm_the_pipe_gets_another_reader(tmp_path):
    with piped_job(tmp_path, "-") as (job, terminal):
        terminal.process.terminate()
        assert terminal.wait_for_exit() == 128 + signal.SIGTERM
        terminal.hang_up()
        job.stdin.close()
        assert job.wait(PATIENCE_SECONDS) == 0


@pytest.mark.parametrize("source", ["-", "model.pt"])
def test_a_source_that_is_hopeless_is_refused_before_the_screen_opens(tmp_path, source):
    write(tmp_path / "model.pt", b"PK\3\4" + bytes(range(256)) * 50)
    with runwatch_on_terminal(source, cwd=tmp_path) as terminal:
        assert terminal.wait_for_exit() == 2
        assert terminal.output.startswith(b"runwatch: ") and terminal.output.count(b"\n") == 1
