"""`--mine`, `--pid`, `--run` and `--wait`, with real processes."""

import json
import os
import re
import signal
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial

import psutil
import pytest

from runwatch.cli.arguments import parse
from runwatch.core.errors import UsageError
from runwatch.core.snapshot import State
from runwatch.sources.host.jobs import SHORTEST_JOB_SECONDS
from runwatch.sources.host.probe import LOOK_SECONDS
from runwatch.sources.host.processes import status_of
from support.command import complaint, reports, running, runwatch
from support.jobs import session, trainer, training
from support.logs import records, write
from support.terminal import runwatch_on_terminal
from support.waiting import PATIENCE_SECONDS, wait_until
from support.watching import watching_live

slow = pytest.mark.slow
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are found in /proc")


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    return tmp_path / "train.log"


@contextmanager
def its_job(log):
    """The process that `--run` has started, which ends with the block."""
    wait_until(lambda: log.exists() and "step 30/" in log.read_text(), "its steps")
    job = psutil.Process(reports(log)[0]["process"]["pid"])
    try:
        yield job
    finally:
        with suppress(psutil.NoSuchProcess):
            job.kill()


def mine():
    """By pid. The developer may have jobs of their own."""
    found = map(json.loads, runwatch("--json", "--mine").stdout.splitlines())
    return {each["process"]["pid"]: each for each in found if each["process"]}


def test_run_takes_the_rest_of_the_line():
    arguments = parse(["a.log", "--json", "--run", "python", "--help", "--", "--run"])
    assert (arguments.sources, arguments.run) == (["a.log"], ["python", "--help", "--", "--run"])
    assert parse(["--", "--run"]).sources == ["--run"]


@pytest.mark.parametrize(
    "call",
    ["--run", "--run=python train.py", "a b --run x", "a b --pid 1", "--pid 0", "--mine --pid 1"],
)
def test_a_wrong_call_is_refused(call):
    with pytest.raises(UsageError):
        parse(call.split())


@slow
def test_mine_finds_jobs_and_leaves_out_daemons(tmp_path):
    chatter = write(tmp_path / "daemon.log", 'time="2026-01-01" latency=3 mem=40\n' * 9)
    with (
        training(tmp_path / "a/out", '"$@" | tee "$0"', workers=2) as job,
        chatter.open("a") as output,
        session([sys.executable, "-c", "import time; time.sleep(600)"], stdout=output) as daemon,
    ):
        found = mine()
    assert found[job.pid]["sources"] == [str(tmp_path / "a/out")] and daemon.pid not in found


@slow
def test_mine_names_a_job_that_writes_to_a_terminal(tmp_path):
    outer, inner = os.openpty()
    with os.fdopen(outer, "rb", 0) as screen, session(trainer(tmp_path), stdout=inner) as job:
        os.close(inner)
        screen.read(1)
        found = mine()[job.pid]
    assert (found["name"], found["state"]) == (f"train.py {job.pid}", "running")
    assert "no log" in found["reason"]


@slow
def test_mine_shows_a_job_that_starts_later_and_keeps_it_after_its_end(log):
    def its_runs():
        return [run for run in watch.runs.values() if run.key == str(log)]

    with watching_live(mine=True) as watch:
        watch.until(lambda: True)
        with training(log):
            watch.until(
                lambda: any(r.process and r.process.cpu_share is not None for r in its_runs())
            )
            # The end of a writer that was seen only briefly says nothing.
            known_at = time.monotonic() + SHORTEST_JOB_SECONDS + 2 * LOOK_SECONDS
            watch.until(lambda: time.monotonic() > known_at)
        watch.until(lambda: its_runs()[0].state is State.FAILED)


@slow
def test_a_bare_call_that_finds_no_log_points_to_mine(log, tmp_path):
    (tmp_path / "empty").mkdir()
    with training(log):
        assert complaint(cwd=tmp_path / "empty").startswith(
            ".: no log found; runwatch --mine would"
        )


@slow
def test_pid_alone_finds_the_log(log):
    with training(log, '"$@" | tee "$0"') as job:
        assert reports("--pid", job.pid)[0]["sources"] == [str(log)]


@slow
def test_pid_names_a_job_that_does_not_hold_its_log(log):
    with session(["sleep", "600"]) as job:
        assert reports(write(log, records(1, 9)), "--pid", job.pid)[0]["process"]["pid"] == job.pid
        assert "has no log open" in complaint("--pid", job.pid)
    assert complaint("--pid", job.pid) == f"--pid: there is no process {job.pid}"


@slow
def test_run_appends_and_hands_on_the_status(log):
    write(log, "an open line")
    done = runwatch(log, "--json", "--run", *trainer(log.parent, then="print(end='5%'); exit(3)"))
    found = json.loads(done.stdout)
    assert (done.returncode, found["state"], found["process"]["exit_status"]) == (3, "failed", 3)
    lines = log.read_text().splitlines()
    assert (lines[0], lines[-2]) == ("an open line", "5%")


@slow
def test_run_with_no_source_makes_a_log_in_this_folder(tmp_path):
    assert runwatch("--run", "echo", "a; b", cwd=tmp_path).returncode == 0
    (made,) = tmp_path.iterdir()
    assert re.fullmatch(r"runwatch-\d{8}-\d{6}\.log", made.name)
    assert made.read_text().startswith("a; b\n")


@slow
@pytest.mark.parametrize("program", ["no-such-command", "./plain", "./broken"])
def test_a_command_that_cannot_start_gets_one_line_and_leaves_no_log(log, program):
    write(log.with_name("plain"), "print(1)\n")
    write(log.with_name("broken"), "#!/no/such/shell\n").chmod(0o755)
    assert complaint(log, "--run", program, cwd=log.parent).startswith(f"cannot start {program}: ")
    assert not log.exists()


@slow
@pytest.mark.parametrize(
    "source", ["-", ".", "fifo", "no/folder.log", "train.py", "a.yaml", "config.json", "mlflow.db"]
)
def test_run_refuses_what_is_no_log_and_starts_nothing(tmp_path, source):
    os.mkfifo(tmp_path / "fifo")
    complaint(source, "--run", "touch", "started", cwd=tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == ["fifo"]


@slow
@pytest.mark.parametrize("flag", ["--export", "--report"])
@pytest.mark.parametrize("waiting", [["--wait"], ["--run", "touch", "started"]])
def test_a_wrong_target_is_refused_before_the_wait(tmp_path, flag, waiting):
    assert "must end in" in complaint("new.log", flag, "out.txt", *waiting, cwd=tmp_path)
    assert not any(tmp_path.iterdir())


@slow
@pytest.mark.parametrize("content", [b"PK\x03\x04weights", bytes(range(256))])
def test_run_leaves_a_binary_file_as_it_is(tmp_path, content):
    (tmp_path / "last.pt").write_bytes(content)
    assert "not a log" in complaint("last.pt", "--run", "touch", "started", cwd=tmp_path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [content]


@slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_with_no_terminal_an_interrupt_is_passed_on(log, number):
    with running(log, "--run", *trainer(log.parent)) as us, its_job(log):
        us.send_signal(number)
        assert us.wait(PATIENCE_SECONDS) == 128 + number
    assert reports(log)[0]["state"] == "cancelled"


@slow
@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL])
def test_the_job_outlives_a_hang_up_and_a_crash_and_holds_none_of_our_pipes(log, number):
    words = trainer(log.parent, then=f"await_file('{log.parent}/go')")
    # A test run under nohup would hand down its ignoring of hang-ups.
    heed = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)
    with running(log, "--run", *words, preexec_fn=heed) as us, its_job(log) as job:
        us.send_signal(number)
        us.communicate(timeout=PATIENCE_SECONDS)
        write(log.with_name("go"), "")
        wait_until(lambda: f"process {job.pid} exited with status 0" in log.read_text())


@slow
def test_quitting_the_screen_says_how_to_come_back_to_an_unbuffered_job(log):
    words = trainer(log.parent, then="print('step 77/1000 loss 1.1'); time.sleep(600)")
    with runwatch_on_terminal(log, "--run", *words) as screen, its_job(log) as job:
        screen.wait_for("77 / 1,000")
        screen.press("q")
        assert screen.wait_for_exit() == 0
        assert f"process {job.pid}; to come back: runwatch {log}".encode() in screen.output
        assert status_of(job)


@slow
def test_run_alerts_with_no_terminal(log):
    words = trainer(log.parent, then=f"await_file('{log.parent}/go'); exit(3)")
    with running(log, "--on-event", f"cat >{log}.alert", "--run", *words) as us, its_job(log):
        write(log.with_name("go"), "")
        assert us.wait(PATIENCE_SECONDS) == 3
    assert json.loads(log.with_name("train.log.alert").read_text())["state"] == "failed"


@slow
def test_wait_waits_for_the_log_and_for_what_is_saved_after_the_last_step(log):
    saves = "log(31, 1000); time.sleep(6); open('model', 'w')"
    with running("--wait", log) as us, training(log, then=saves):
        assert us.communicate(timeout=PATIENCE_SECONDS) == ("", "")
        assert us.returncode == 0 and log.with_name("model").exists()


@slow
def test_wait_goes_through_a_stall_while_the_process_lives(log):
    with training(log) as job, running("--wait", "--stall-after=1s", log) as us:
        with pytest.raises(psutil.TimeoutExpired):
            psutil.Process(us.pid).wait(6)
        job.kill()
        assert us.wait(PATIENCE_SECONDS) == 1
        assert f": failed: process {job.pid}" in us.stdout.read()


@slow
def test_wait_gives_up_on_a_stall_with_no_process(log):
    done = runwatch("--wait", "--json", "--stall-after=1s", write(log, records(1, 9)))
    assert (done.returncode, json.loads(done.stdout)["state"]) == (1, "stalled")
