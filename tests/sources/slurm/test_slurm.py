"""Jobs of a real Slurm."""

import os
import re
import shlex
import shutil
import time

import pytest

from runwatch.core.snapshot import State
from support.command import complaint, reports
from support.jobs import MIB, trainer
from support.logs import append, records, write
from support.servers import Slurm
from support.waiting import wait_until
from support.watching import watching_live

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def running_slurm(tmp_path_factory):
    cluster = Slurm(tmp_path_factory.mktemp("slurm"))
    yield cluster
    cluster.stop()


@pytest.fixture
def slurm(running_slurm, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", running_slurm.environment["SLURM_CONF"])
    yield running_slurm
    running_slurm.cancel_all()


def printing(text):
    return f"printf %s {shlex.quote(text)}"


TRAINING = printing(records(1, 30)) + "; sleep 600"


def watching_jobs(*jobs, **flags):
    return watching_live(slurm=jobs, slurm_interval="1s", **flags)


def test_an_array_is_found_and_followed_with_its_waiting_tasks(slurm, tmp_path):
    job = slurm.submit(tmp_path, TRAINING, "--array=1-5%2", "--job-name=sweep")
    first, second, rest = (f"sweep {job}_{task}" for task in (1, 2, "[3-5%2]"))
    with watching_jobs(job) as watch:
        watch.until(lambda: [run.records for run in watch.runs.values()].count(30) == 2)
        watch.until(lambda: watch.runs[rest].reason == "Slurm: queued (JobArrayTaskLimit)")
        append(tmp_path / f"slurm-{job}_2.out", records(31, 40))
        watch.until(lambda: watch.runs[second].records == 40)
        assert {name: (run.state, run.records) for name, run in watch.runs.items()} == {
            first: (State.RUNNING, 30),
            second: (State.RUNNING, 40),
            rest: (State.PENDING, 0),
        }


def test_a_new_job_is_picked_up_and_its_cancellation_raises_one_alert(slurm, tmp_path):
    slurm.wait_for(slurm.submit(tmp_path, "exit 1"), "FAILED")
    with watching_jobs() as watch:
        watch.until(lambda: all(run.loading is None for run in watch.runs.values()))
        job = slurm.submit(tmp_path, TRAINING)
        name = f"wrap {job}"
        watch.until(lambda: name in watch.runs and watch.runs[name].records == 30)
        slurm.run("scancel", job)
        watch.until(lambda: watch.runs[name].state is State.CANCELLED)
        slurm.wait_for(job, "CANCELLED")
        last = slurm.submit(tmp_path, "true", "--hold")
        watch.until(lambda: f"wrap {last}" in watch.runs)
        assert [(alert.run_name, alert.kind) for alert in watch.alerts] == [(name, "cancelled")]


def test_the_time_limit_says_where_the_run_will_be_cut_off(slurm, tmp_path):
    job = slurm.submit(tmp_path, TRAINING, "--time=60")
    with watching_jobs(job, total_steps=10_000) as watch:
        watch.until(lambda: watch.run.eta.cutoff_step)
        assert watch.run.eta.deadline == pytest.approx(time.time() + 3600, abs=120)
        assert watch.run.eta.cutoff_step == pytest.approx(30 + 3600 / 2, abs=60)  # 2 s a step


def test_a_requeued_job_waits_and_keeps_its_history(slurm, tmp_path):
    job = slurm.submit(tmp_path, TRAINING)
    with watching_jobs(job) as watch:
        watch.until(lambda: watch.run.records == 30)
        slurm.run("scontrol", "requeue", job)
        watch.until(lambda: watch.run.state is State.PENDING)
        assert watch.run.reason.startswith("Slurm: requeued")
        assert watch.run.records == 30


def test_both_files_are_found_by_their_patterns_and_the_exit_code_is_told(slurm, tmp_path):
    (tmp_path / "logs").mkdir()
    patterns = ("--output=logs/%x-%4j-%N.txt", "--error=%u%%%A.e", "--job-name=a|b c")
    job = slurm.submit(tmp_path, printing(records(1, 30)) + "; exit 3", *patterns)
    slurm.wait_for(job, "FAILED")
    (report,) = reports("--slurm", job)
    assert report["sources"] == [str(*tmp_path.glob(each)) for each in ("logs/*", "*.e")]
    assert (report["name"], report["records"]) == (f"a|b c {job}", 30)
    assert (report["state"], report["reason"]) == ("failed", "Slurm: exit code 3")


def test_a_file_that_jobs_write_in_turn_belongs_to_the_last_that_ran(slurm, tmp_path):
    jobs = []
    for last in (10, 20):
        jobs.append(slurm.submit(tmp_path, printing(records(1, last)), "--output=train.log"))
        slurm.wait_for(jobs[-1], "COMPLETED")
    jobs.append(slurm.submit(tmp_path, "true", "--output=train.log", "--hold"))
    assert [(run["state"], run["records"]) for run in reports("--slurm", *jobs)] == [
        ("finished", 0),
        ("finished", 20),
        ("pending", 0),
    ]


def test_logs_are_followed_while_the_controller_does_not_answer(slurm, tmp_path):
    job = slurm.submit(tmp_path, TRAINING)
    with watching_jobs(job) as watch:
        watch.until(lambda: watch.run.records == 30)
        slurm.freeze_controller()
        try:
            watch.until(lambda: watch.engine.notices)
            append(tmp_path / f"slurm-{job}.out", records(31, 40))
            watch.until(lambda: watch.run.records == 40)
            assert re.match("squeue failed: .*timed out", watch.engine.notices[0])
        finally:
            slurm.thaw_controller()
        watch.until(lambda: not watch.engine.notices)


def test_a_job_that_slurm_does_not_know_is_one_line(slurm):
    assert complaint("--slurm", "999999") == "Slurm knows no job 999999"


def test_without_slurm_or_with_a_wrong_job_there_is_one_line(tmp_path):
    assert "needs squeue" in complaint("--slurm", env={**os.environ, "PATH": str(tmp_path)})
    assert "not 'train.log'" in complaint("--slurm", "train.log")


def test_jobs_that_only_the_accounts_know_are_found_with_their_files(slurm, tmp_path, monkeypatch):
    """A stand-in for an older `sacct`, which names no files: the real one needs a database."""
    now = int(time.time())
    rows = (
        f"{job}|{raw_id}|gpt2|me|{state}|{now - 900}|{now}|0:0|node|{tmp_path}|"
        for job, raw_id, state in (
            ("9001", 9001, "TIMEOUT"),
            ("9002_3", 9007, "OUT_OF_MEMORY"),
            ("9003", 9003, "NODE_FAIL"),
        )
    )
    write(tmp_path / "bin/rows", "".join(row.replace("|", "\x1f") + "\n" for row in rows))
    script = f"""#!/bin/sh
        case "$*" in *StdOut*) echo 'sacct: error: Invalid field requested' >&2; exit 1; esac
        cat {tmp_path}/bin/rows"""
    write(tmp_path / "bin/sacct", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    write(tmp_path / "logs/gpt2-9001.out", records(1, 11))
    write(tmp_path / "slurm-9002_3.out", records(1, 12))
    os.utime(write(tmp_path / "seed9003.log", records(1, 13)), (1, 1))
    assert [(run["state"], run["records"]) for run in reports("--slurm", "9001,9002,9003")] == [
        ("cancelled", 11),
        ("oom", 12),
        ("failed", 0),
    ]


def test_a_heterogeneous_job_is_one_run_by_any_of_its_ids(slurm, tmp_path):
    script = f"#!/bin/sh\n#SBATCH -n1 -J het -o %A.out\n#SBATCH hetjob\n#SBATCH -n1\n{TRAINING}\n"
    job = slurm.run("sbatch", "--parsable", write(tmp_path / "job.sh", script), cwd=tmp_path)
    slurm.wait_for(job, "RUNNING")
    wait_until(lambda: [path for path in tmp_path.glob("*.out") if path.stat().st_size])
    for asked in (job, f"{job}+0", f"{job}+1", int(job) + 1):
        found = reports("--slurm", asked)
        assert [(run["name"], run["records"]) for run in found] == [(f"het {job}+0", 30)]


def test_where_slurm_is_too_old_for_a_letter_it_stays_in_the_name(slurm, tmp_path):
    job = slurm.submit(tmp_path, printing(records(1, 30)), "--output=%j-%r-%S.out")
    slurm.wait_for(job, "COMPLETED")
    assert [run["records"] for run in reports("--slurm", job)] == [30]


@pytest.mark.skipif(os.geteuid() != 0, reason="nothing is hidden from the user who runs Slurm")
def test_a_job_in_a_hidden_partition_is_found(slurm, tmp_path, monkeypatch):
    job = slurm.submit(tmp_path, "true", "--hold", "--partition=hid")
    # An ordinary user, but one who can reach this Slurm's private folder.
    as_nobody = "setpriv --reuid=65534 --inh-caps=+dac_override --ambient-caps=+dac_override"
    script = f'#!/bin/sh\nexec {as_nobody} {shutil.which("squeue")} "$@"\n'
    write(tmp_path / "bin/squeue", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    assert slurm.run("squeue", "--format=%i") == "JOBID"
    assert f"wrap {job}" in [run["name"] for run in reports("--slurm")]


@pytest.mark.parametrize("launcher", ["", "srun "], ids=["seen here", "seen only by sstat"])
def test_a_jobs_memory_is_set_against_its_request(slurm, tmp_path, launcher):
    def full_use():
        use = watch.run.process and watch.run.process.memory
        return use and use.is_from_slurm == bool(launcher) and use.used_bytes > 200 * MIB and use

    script = launcher + shlex.join(trainer(tmp_path, held_mib=200))
    with watching_jobs(slurm.submit(tmp_path, script, "--mem=500M")) as watch:
        use = watch.until(full_use)
        assert use.used_bytes < 260 * MIB
        slurm.cancel_all()
        watch.until(lambda: watch.run.reason == "Slurm: cancelled")
        assert use.limit.size_bytes == watch.run.host_memory.capacity_bytes == 500 * MIB


def test_mine_shows_a_slurm_job_of_this_machine_once(slurm, tmp_path):
    job = slurm.submit(tmp_path, shlex.join(trainer(tmp_path)), "--job-name=sft")
    log = tmp_path / f"slurm-{job}.out"
    wait_until(lambda: log.exists() and "step 30/" in log.read_text())
    names = [each["name"] for each in reports("--mine") if str(log) in each["sources"]]
    assert names == [f"sft {job}"]
