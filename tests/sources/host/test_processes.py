"""The process behind a log, among real ones."""

import sys
import time

import psutil
import pytest

import runwatch
from runwatch.core.process import ProcessState
from runwatch.core.snapshot import State
from runwatch.sources.host import descriptors, jobs
from runwatch.sources.host.processes import status_of
from support.jobs import MIB, session, training
from support.logs import append, records, write
from support.waiting import wait_until
from support.watching import watching_live

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="processes are found in /proc"),
]
PYTHON_MIB = 30  # more than an interpreter needs


@pytest.fixture
def log(tmp_path):
    return tmp_path / "train.log"


def until_known(watch):
    """Until the job has been seen for so long that its end counts."""
    watch.until(lambda: watch.run.process)
    enough = time.time() + jobs.SHORTEST_JOB_SECONDS
    watch.until(lambda: watch.run.process.memory.measured_at > enough)


@pytest.mark.parametrize(
    "shell",
    [
        'exec "$@" >"$0"',
        '"$@" 2>&1 | tee "$0"',
        '"$@" | cat | tee -a "$0"',
        'exec >"$0"; "$@"; :',
        'exec >"$0"; timeout 600 "$@"; :',
        'yes | "$@" >"$0"',
    ],
    ids=["writer", "tee", "two relays", "script", "wrapper", "fed by a pipe"],
)
def test_the_job_is_the_program_whose_output_reaches_the_log(log, shell):
    with training(log, shell, held_mib=100) as job:
        process = runwatch.read(log).process
    assert (process.pid, process.state) == (job.pid, ProcessState.RUNNING)
    assert 100 < process.memory.used_bytes / MIB < 100 + PYTHON_MIB
    assert process.memory.limit.size_bytes <= psutil.virtual_memory().total


def test_a_job_that_opens_its_own_log_is_found(log):
    script = "import sys, time; f = open(sys.argv[1], 'a'); print(sys.argv[2], file=f, flush=True)"
    with session([sys.executable, "-c", script + "; time.sleep(600)", log, records(1, 9)]) as job:
        wait_until(lambda: log.exists() and log.read_text())
        assert runwatch.read(log).process.pid == job.pid


@pytest.mark.parametrize("shell", ['exec sleep 600 <"$0"', 'exec tail -f /dev/null >>"$0"'])
def test_a_reader_or_a_copier_is_not_the_job(log, shell):
    write(log, records(1, 30))
    with session(["sh", "-c", shell, log]) as other:
        wait_until(lambda: other.name() != "sh")
        assert runwatch.read(log).process is None


def test_a_script_is_not_taken_for_the_tool_of_the_same_name(log):
    script = write(log.with_name("script.py"), "import time; time.sleep(600)")
    write(log, records(1, 9))
    with log.open("a") as output, session([sys.executable, script], stdout=output) as job:
        assert runwatch.read(log).process.pid == job.pid


def test_pages_that_workers_share_count_once(log):
    with training(log, held_mib=200, workers=3):
        assert 200 < runwatch.read(log).process.memory.used_bytes / MIB < 200 + PYTHON_MIB


def test_a_mapped_file_is_not_the_jobs_memory(log):
    write(log.with_name("data"), b"x" * 100 * MIB)
    maps = "import mmap; m = mmap.mmap(os.open('data', 0), 0, prot=1); m.find(b'y'); log(31, 31)"
    with training(log, workers=1, then=maps + "; time.sleep(600)"):
        wait_until(lambda: "step 31/" in log.read_text())
        assert runwatch.read(log).process.memory.used_bytes / MIB < PYTHON_MIB


def test_what_a_tree_allocates_shows_before_its_pages_are_counted_again(log, monkeypatch):
    monkeypatch.setattr(jobs, "MEMORY_DUTY", 1e-9)
    grows = "await_file('go'); more = b'y' * (100 << 20); time.sleep(600)"
    with training(log, held_mib=100, workers=2, then=grows), watching_live(log) as watch:
        until_known(watch)
        write(log.with_name("go"), "")
        watch.until(lambda: watch.run.process.memory.used_bytes > 200 * MIB)
        assert watch.run.process.memory.used_bytes / MIB < 200 + PYTHON_MIB


@pytest.mark.parametrize(
    ("then", "words"), [("time.sleep(600)", "is idle"), ("while True: pass", "is busy")]
)
def test_a_silent_job_is_said_to_be_busy_or_idle(log, then, words):
    with training(log, then=then), watching_live(log, stall_after="1s") as watch:
        watch.until(lambda: watch.run.state is State.STALLED and words in watch.run.reason)


def test_a_suspended_job_is_stalled_until_it_is_resumed(log):
    with training(log) as job, watching_live(log) as watch:
        job.suspend()
        watch.until(lambda: watch.run.reason == f"process {job.pid} is suspended")
        assert watch.run.state is State.STALLED
        job.resume()
        watch.until(lambda: watch.run.state is State.RUNNING)


def test_a_killed_job_is_dead_with_one_alert_though_its_workers_hold_the_log(log):
    with training(log, workers=2) as job, watching_live(log) as watch:
        until_known(watch)
        job.kill()
        watch.until(lambda: watch.alerts)
        assert [alert.kind for alert in watch.alerts] == ["failed"]
        assert (watch.run.cause.kind, watch.run.process.state) == ("killed", ProcessState.GONE)
        assert watch.run.reason == f"process {job.pid} was killed by SIGKILL"


def test_a_new_writer_revives_the_run(log):
    with watching_live(log) as watch:
        with training(log):
            until_known(watch)
        watch.until(lambda: watch.run.state is State.FAILED)
        with session(["sh", "-c", 'exec sleep 600 >>"$0"', log]) as second:
            watch.until(lambda: watch.run.state is State.RUNNING)
            assert watch.run.process.pid == second.pid


def test_records_from_a_writer_that_is_not_seen_revive_the_run(log):
    with watching_live(log) as watch:
        with training(log):
            until_known(watch)
        watch.until(lambda: watch.run.state is State.FAILED)
        append(log, "step 31/1000 loss 1.2\n")
        watch.until(lambda: watch.run.state is State.RUNNING and watch.run.process is None)


def test_a_script_that_goes_on_to_its_next_program_is_not_dead(log):
    with training(log, 'exec >"$0"; "$@"; sleep 600; :') as job, watching_live(log) as watch:
        until_known(watch)
        job.kill()
        watch.until(lambda: watch.run.process.pid != job.pid)
        assert (watch.run.state, watch.alerts) == (State.RUNNING, [])


def test_a_launcher_that_keeps_the_log_open_does_not_keep_its_job_alive(log):
    script = "import subprocess, sys, time; f = open(sys.argv[1], 'w')"
    script += "; subprocess.Popen(sys.argv[2:], stdout=f); time.sleep(600)"
    shell = f'exec {sys.executable} -c "{script}" "$0" "$@"'
    with training(log, shell) as job, watching_live(log) as watch:
        until_known(watch)
        assert watch.run.process.pid == job.pid
        job.kill()
        watch.until(lambda: watch.run.state is State.FAILED)


def test_a_reused_pid_is_not_the_job():
    with session(["sleep", "600"]) as process:
        assert status_of(process)
        pid, started_at = process._ident
        process._ident = pid, started_at - 60  # as if we had seen an earlier one with this pid
        assert status_of(process) is None


def test_with_no_proc_nothing_is_said(log, monkeypatch):
    listdir = descriptors.os.listdir
    with training(log), monkeypatch.context() as patch:  # ending the job needs /proc again
        patch.setattr(
            descriptors.os, "listdir", lambda path: listdir(str(path).replace("/proc", "/none"))
        )
        run = runwatch.read(log)
    assert (run.state, run.process, run.hints) == (State.RUNNING, None, ())
