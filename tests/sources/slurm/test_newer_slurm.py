"""What the Slurm of the tests cannot say: newer versions' answers, and those of its accounts."""

import os
import time

import pytest

import runwatch.sources.slurm.finder
from runwatch.core.snapshot import State
from runwatch.engine.once import read_once
from runwatch.sources.slurm.job import Job
from support.logs import records, steps_of, write
from support.watching import reading_once, watching_live

# Prints the fields that were asked for, from the rows in the file of its own name.
STAND_IN = r"""#!/bin/sh
echo "$*" >>"$0.calls"
if [ -e "$0.failure" ]; then cat "$0.failure" >&2; exit 1; fi
for flag do case $flag in --[Ff]ormat=*) fields=${flag#*=}; esac; done
exec awk -F '\t' -v fields="$fields" '{
    split("", row); for (i = 1; i < NF; i += 2) row[$i] = $(i + 1)
    count = split(fields, names, ",")
    for (i = 1; i <= count; i++) { sub(/:.*/, "", names[i]); printf "%s\037", row[names[i]] }
    print ""
}' "$0.rows"
"""
DOWN = "sacct: error: Problem talking to the database: Connection refused"


class Program:
    def __init__(self, path, **usual):
        self._path, self._usual = path, usual
        write(path, STAND_IN).chmod(0o755)
        write(path.with_suffix(".calls"), "")
        self.lists()

    @property
    def calls(self):
        return len(self._path.with_suffix(".calls").read_text().splitlines())

    def lists(self, *jobs):
        rows = ({**self._usual, **job} for job in jobs)
        lines = ("\t".join(f"{key}\t{value}" for key, value in row.items()) + "\n" for row in rows)
        write(self._path.with_suffix(".new"), "".join(lines)).rename(
            self._path.with_suffix(".rows")
        )
        self._path.with_suffix(".failure").unlink(missing_ok=True)

    def fails(self, words):
        write(self._path.with_suffix(".new"), words).rename(self._path.with_suffix(".failure"))


@pytest.fixture(autouse=True)
def quick_rounds(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(runwatch.sources.slurm.finder, "MIN_INTERVAL_SECONDS", 0.05)
    monkeypatch.setattr(runwatch.sources.slurm.finder, "INTERVAL_SECONDS", 0.05)


@pytest.fixture
def sacct(tmp_path):
    usual = {"JobID": 7, "JobIDRaw": 7, "JobName": "sft", "NodeList": "node", "WorkDir": tmp_path}
    return Program(tmp_path / "bin/sacct", **usual)


@pytest.fixture
def squeue(tmp_path, sacct):
    return Program(
        tmp_path / "bin/squeue",
        JobArrayID=7,
        JobID=7,
        Name="sft",
        State="RUNNING",
        BatchHost="node",
        BatchFlag=1,
        WorkDir=tmp_path,
        StartTime=int(time.time()),
    )


def outcome_for(*jobs):
    with reading_once(slurm=jobs) as engine:
        return read_once(engine)


def only_run():
    (run,) = outcome_for().snapshots
    return run


@pytest.mark.parametrize(
    ("printed", "reason"),
    [
        ("3:0", "exit code 3"),
        ("0:9", "killed by SIGKILL"),
        (3 << 8, "exit code 3"),
        (9, "killed by SIGKILL"),
    ],
)
def test_the_exit_code_is_read_in_both_forms(squeue, printed, reason):
    squeue.lists({"State": "FAILED", "exit_code": printed})
    assert only_run().reason == f"Slurm: {reason}"


@pytest.mark.parametrize(
    ("state", "ending", "cause"),
    [
        ("TIMEOUT", {}, "time_limit"),
        ("PREEMPTED", {}, "preempted"),
        ("NODE_FAIL", {}, "hardware"),
        ("OUT_OF_MEMORY", {}, "host_memory"),
        ("CANCELLED", {}, "interrupted"),
        ("FAILED", {"exit_code": 3}, "code"),
        ("FAILED", {"exit_signal": 9}, "killed"),
        ("FAILED", {"exit_code": 137}, "killed"),
        ("COMPLETED", {}, None),
    ],
)
def test_an_end_state_names_its_cause(state, ending, cause):
    assert Job("7", "7", "sft", "me", state, "/", **ending).known_state.cause == cause


def test_an_expediting_job_is_pending(squeue):
    squeue.lists({"State": "EXPEDITING", "RestartCnt": 1})
    assert only_run().state is State.PENDING


def test_the_revoked_copy_of_a_federated_job_does_not_stand_for_it(squeue):
    squeue.lists({"State": "PENDING"}, {"State": "REVOKED"})
    assert only_run().reason == "Slurm: queued"


def test_files_named_by_the_restart_count_are_the_attempts_of_one_run(squeue, tmp_path):
    write(tmp_path / "sft-00.out", records(1, 20))
    write(tmp_path / "sft-01.out", records(21, 30))
    write(tmp_path / "sft-02.out", records(1, 99))  # left by some other job
    squeue.lists({"STDOUT": "%x-%2r.out", "RestartCnt": 1})
    assert steps_of(only_run()) == list(range(1, 31))


def test_an_unknown_letter_matches_the_jobs_newest_file(squeue, tmp_path):
    before_requeue = time.time() - 60
    os.utime(write(tmp_path / "7-sOLD.out", records(1, 5)), (before_requeue, before_requeue))
    write(tmp_path / "7-sNEW.out", records(1, 20))
    write(tmp_path / "8-sOTHER.out", records(1, 99))
    squeue.lists({"STDOUT": "%j-%S.out"})
    assert only_run().records == 20


def test_a_file_that_may_be_another_jobs_is_not_guessed(squeue, tmp_path):
    os.utime(write(tmp_path / "sOLD.out", records(1, 5)), (1, 1))
    write(tmp_path / "sOURS.out", records(1, 20))
    squeue.lists({"STDOUT": "%S.out"})
    assert only_run().records == 20
    write(tmp_path / "sOTHER.out", records(1, 99))
    assert only_run().state is State.PENDING


def test_the_accounts_give_no_restart_count_so_the_last_file_is_taken(squeue, sacct, tmp_path):
    os.utime(write(tmp_path / "7.0.out", records(1, 5)), (1, 1))
    write(tmp_path / "7.1.out", records(1, 20))
    sacct.lists({"State": "COMPLETED", "StdOut": "%j.%r.out"})
    assert only_run().records == 20


def test_the_accounts_list_a_heterogeneous_job_as_one_run(squeue, sacct):
    components = ({"JobID": f"7+{n}", "JobIDRaw": 7 + n, "State": "COMPLETED"} for n in (0, 1))
    sacct.lists(*components)
    assert only_run().name == "sft 7+0"


def test_the_last_days_jobs_appear_once_the_accounts_are_back(squeue, sacct):
    sacct.fails(DOWN)
    with watching_live(slurm=()) as watch:
        watch.until(lambda: watch.engine.notices)
        assert "Connection refused" in watch.engine.notices[0]
        sacct.lists({"State": "TIMEOUT"})
        watch.until(lambda: watch.run.state is State.CANCELLED)
        assert watch.engine.notices == ()


def test_the_end_of_a_job_is_asked_for_until_the_accounts_tell_it(squeue, sacct):
    def after_two_more_calls_to(program):
        calls = program.calls
        watch.until(lambda: program.calls >= calls + 2)

    squeue.lists({})
    with watching_live(slurm=()) as watch:
        after_two_more_calls_to(squeue)
        sacct.fails(DOWN)
        squeue.lists()
        after_two_more_calls_to(sacct)
        sacct.lists({"State": "RUNNING"})
        after_two_more_calls_to(sacct)
        sacct.lists({"State": "FAILED", "ExitCode": "3:0"})
        watch.until(lambda: watch.run.reason == "Slurm: exit code 3")
        calls = sacct.calls
        after_two_more_calls_to(squeue)
        assert sacct.calls == calls


def test_a_cluster_with_no_accounts_is_asked_once_and_gets_no_notice(squeue, sacct):
    squeue.lists({})
    sacct.fails("Slurm accounting storage is disabled")
    with watching_live(slurm=()) as watch:
        watch.until(lambda: squeue.calls > 3)
        assert (sacct.calls, watch.engine.notices) == (1, ())


def test_a_job_is_not_called_unknown_while_the_accounts_are_down(squeue, sacct):
    sacct.fails(DOWN)
    (error,) = outcome_for("7").errors
    assert error.startswith("sacct failed: Problem talking to the database")


def test_the_memory_of_a_job_on_other_nodes_is_the_sum_of_its_steps(squeue, tmp_path):
    steps = ["7.batch|cpu=00:01:00,mem=1073741824,vmem=9", *["7.0|mem=2097152K,pages=2"] * 2]
    lines = "".join(f"echo '{step}'\n" for step in steps)
    write(tmp_path / "bin/sstat", f"#!/bin/sh\n{lines}").chmod(0o755)
    squeue.lists({"tres-alloc": "cpu=8,mem=62.50G,node=2"})
    process = only_run().process
    assert (process.pid, process.memory.used_bytes) == (None, 3 * 2**30)
    assert process.memory.limit.size_bytes == 62.5 * 2**30
