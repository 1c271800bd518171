"""`--on-event` with no terminal, as under `nohup`."""

import json
import math
import signal
import subprocess

import pytest

from support.command import running, runwatch
from support.logs import append, records, write
from support.terminal import runwatch_on_terminal
from support.waiting import wait_until

pytestmark = pytest.mark.slow

OOM = "RuntimeError: CUDA out of memory. $(touch made) `touch made`\n"


def test_the_command_runs_once_for_each_new_incident_with_its_json_on_stdin(tmp_path):
    log = write(tmp_path / "sft.log", records(1, 50) + records(51, 55, loss=math.nan))
    got = write(tmp_path / "got", "")
    with running(log, "--on-event", "cat >> got", cwd=tmp_path) as process:
        assert "watching sft.log" in process.stdout.readline()
        append(log, OOM)
        assert "sft.log: oom: " in process.stdout.readline()
        event = json.loads(wait_until(got.read_text))
        process.terminate()
        assert (process.wait(), process.stderr.read()) == (128 + signal.SIGTERM, "")
    assert list(event) == "id kind severity step source line message run state".split()  # noqa: SIM905
    assert (event["kind"], event["line"], event["run"]) == ("oom", 56, "sft.log")
    assert len(got.read_text().splitlines()) == 1
    assert not (tmp_path / "made").exists()


def test_the_end_of_a_pipe_ends_it_once_the_last_command_has_run(tmp_path):
    arguments = ("-", "--total-steps", "60", "--on-event", "cat > got; exit 4")
    with running(*arguments, cwd=tmp_path, stdin=subprocess.PIPE) as process:
        process.stdin.write(records(1, 50))
        process.stdin.flush()
        assert "watching stdin" in process.stdout.readline()
        rest = process.communicate(records(51, 60))
    assert (process.returncode, rest[1]) == (0, "runwatch: --on-event failed with status 4\n")
    event = json.loads((tmp_path / "got").read_text())
    assert (event["kind"], event["severity"], event["step"]) == ("finished", "info", 60)


def test_a_file_beside_a_log_cannot_run_a_command_but_the_users_own_can(tmp_path):
    log = write(tmp_path / "run/sft.log", records(1, 50))
    write(tmp_path / "run/runwatch.toml", f"on_event = 'touch {tmp_path}/theirs'")
    write(tmp_path / "runwatch/runwatch.toml", f"on_event = 'touch {tmp_path}/mine'")
    environment = {"XDG_CONFIG_HOME": str(tmp_path)}
    with runwatch_on_terminal(log, cwd=log.parent, env=environment) as terminal:
        terminal.wait_for("Running")
        append(log, OOM)
        terminal.wait_until((tmp_path / "mine").exists)
    assert not (tmp_path / "theirs").exists()
    assert "on_event is ignored here" in runwatch(log).stdout
