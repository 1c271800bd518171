"""The cause of death is the first fault, not the teardown around it."""

import pytest

from runwatch.core.options import Options
from runwatch.run.run import Run
from runwatch.wording.advice import advice
from support.runs import as_bytes, outside, read


def training(first=1, last=20, start=0):
    """Ten seconds a step, of a hundred."""
    times = (divmod(start + 10 * (n - first), 60) for n in range(first, last + 1))
    return [
        f"2026-01-02 {10 + m // 60}:{m % 60:02}:{s:02} step {n}/100 loss {5 / n:.3f}"
        for n, (m, s) in enumerate(times, first)
    ]


def cancelled(why=""):
    return f"slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-02T10:03:20 {why}***"


ECC = "[rank5]: RuntimeError: CUDA error: uncorrectable ECC error encountered"
GPU_FULL = "[rank1]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB. GPU 1 has"
OOM_KILL = "slurmstepd: error: Detected 1 oom-kill event(s). Some processes may have been killed."
PEER_LOST = "[rank0]: torch.distributed.DistBackendError: NCCL error: remote process exited"
TIMEOUT = "[rank0]:[E102 10:13:20.0 x.cpp:6] [Rank 0] Watchdog caught collective operation timeout"
LAUNCHER = "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:"
TIME_LIMIT = cancelled("DUE TO TIME LIMIT ")
WORKER = "RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed."


@pytest.mark.parametrize(
    ("lines", "at", "state", "kind"),
    [
        ([GPU_FULL, PEER_LOST, LAUNCHER], 0, "oom", "gpu_memory"),
        ([PEER_LOST, ECC, TIMEOUT, LAUNCHER], 1, "failed", "hardware"),
        (["RuntimeError: CUDA error: launch failure", "NVRM: Xid (PCI:0): 79, GPU has fallen off"
          " the bus."], 1, "failed", "hardware"),
        ([cancelled("DUE TO NODE FAILURE ")], 0, "failed", "hardware"),
        ([PEER_LOST, "[rank3]: KeyError: 'x'", LAUNCHER], 1, "failed", "code"),
        ([TIMEOUT, "ray.exceptions.ActorDiedError: gone", "ValueError: x"], 0, "failed",
         "communication"),
        (["job.sh: line 3: 42 Killed   python t.py", OOM_KILL], 1, "oom", "host_memory"),
        (["slurmstepd: error: Exceeded job memory limit", cancelled()], 0, "oom", "host_memory"),
        ([WORKER], 0, "failed", "host_memory"),
        (["Killed"], 0, "failed", "killed"),
        ([TIME_LIMIT, WORKER], 0, "cancelled", "time_limit"),
        (["Terminated", cancelled("DUE TO PREEMPTION ")], 1, "cancelled", "preempted"),
        (["=>> PBS: job killed: walltime 99 exceeded limit 60", "OSError: x"], 0, "cancelled",
         "time_limit"),
        (["[exiting program after 30.5 minutes] datetime: 1"], 0, "cancelled", "time_limit"),
        (["KeyError: 'x'", "srun: error: n1: task 0: Exited with exit code 1", cancelled()], 0,
         "failed", "code"),
        (["srun: error: n1: task 0: Exited with exit code 3", cancelled()], 0, "failed", "code"),
        ([cancelled(), "srun: error: n1: task 0: Terminated"], 0, "cancelled", "interrupted"),
        (["KeyboardInterrupt", "Training completed"], 0, "cancelled", "interrupted"),
        (["*** Best metric: 21.4 (epoch 3)"], 0, "cancelled", "interrupted"),
        (["OSError: [Errno 28] No space left on device"], 0, "failed", "storage"),
        (["ResourceExhaustedError: ckpt/7; Disk quota exceeded"], 0, "failed", "storage"),
        (["FloatingPointError: Minimum loss scale reached"], 0, "failed", "numerics"),
        (["Batch 7: Invalid loss, terminating training"], 0, "failed", "numerics"),
        (["ValueError: bad shape", "If you run out of memory, lower it"], 0, "failed", "code"),
    ],
)  # fmt: skip
def test_the_first_fault_is_the_cause(lines, at, state, kind):
    run = read([*training(), *lines])
    assert (run.state, run.cause.kind, run.cause.place.line) == (state, kind, 21 + at)


def test_a_fault_in_one_ranks_file_explains_the_timeout_in_the_others():
    run = Run("test", Options())
    for name, lines in (("rank0", [*training(), TIMEOUT]), ("rank1", ["KeyError: 'x'"])):
        feed = run.open(f"{name}.log", "log" if name == "rank0" else name)
        feed.write(as_bytes(lines))
        feed.settle()
    cause = run.snapshot(outside()).cause
    assert (cause.kind, cause.place.source) == ("code", "rank1.log")


def test_a_verdict_stands_through_a_few_records_but_not_through_minutes():
    assert read([*training(), TIME_LIMIT, *training(21, 23, 200)]).state == "cancelled"
    assert read([*training(), TIME_LIMIT, *training(21, 60, 200)]).state == "running"


def test_a_report_above_the_output_tells_how_it_ended():
    report = ["TERM_RUNLIMIT: job killed after reaching LSF run time limit."]
    run = read([*report, "The output (if any) follows:", *training()])
    assert (run.cause.kind, run.cause.place.line) == ("time_limit", 1)


def storm(last):
    return [line for record in training(last=last) for line in (record, f"KeyError: 'k{last}'")]


def test_errors_that_the_job_survives_are_one_warning_with_a_count():
    run = read(storm(20))
    assert (run.state, run.cause) == ("running", None)
    assert [(e.kind, e.severity, e.count) for e in run.events] == [("error", "warning", 20)]


def test_a_new_error_after_a_storm_is_the_cause():
    run = read([*storm(20), "RuntimeError: illegal memory access"])
    assert (run.state, run.cause.text) == ("failed", "RuntimeError: illegal memory access")


def test_an_error_before_a_relaunch_was_not_survived():
    again = [*training(last=9), "KeyError: 'x'", "Resuming from last.pt", *training(10, 20, 600)]
    assert read([*again, "KeyError: 'x'"]).state == "failed"


def test_advice_uses_the_runs_own_figures():
    log = [*training(last=14), "Saving checkpoint to out/14.pt", *training(15, 20, 140), ECC]
    report = ["  host      : gpu7", "  rank      : 5 (local_rank: 1)"]
    assert advice(read([*log, LAUNCHER, *report])) == (
        "Start it on another node (it failed on gpu7, GPU 1, rank 5); the last checkpoint is"
        " out/14.pt, of step 14, which loses 6 steps (1m 00s); from there it needs about 14m."
    )


def test_the_host_of_another_rank_is_not_blamed():
    report = ["  host      : gpu7", "  rank      : 0 (local_rank: 0)"]
    cause = read([*training(), ECC, LAUNCHER, *report]).cause
    assert (cause.node, cause.gpu, cause.rank) == (None, None, 5)


def test_downtime_is_the_outage_and_the_steps_done_again():
    run = read([*training(last=40), *training(31, 80, 1000)])
    # From 390 s to 1,000 s, and steps 31 to 40; the last step comes at 1,490 s.
    assert run.throughput.downtime_seconds == pytest.approx(610 + 100)
    assert run.throughput.goodput == pytest.approx(1 - 710 / 1490)


def test_downtime_is_unknown_where_no_clock_ran_through_the_outage():
    log = [f"step {n} loss 1 elapsed {10 * n}s" for n in (*range(1, 30), *range(20, 40))]
    assert read(log).throughput.downtime_seconds is None


def chatter(minutes, text="WARNING the shard is not ready, retrying"):
    return [f"2026-01-02 {10 + m // 60}:{m % 60:02}:00 {text}" for m in range(5, 5 + minutes)]


def test_lines_that_keep_coming_with_no_step_are_a_hang():
    run = read([*training(), *chatter(60)])
    assert (run.state, [event.kind for event in run.events]) == ("stalled", ["hang"])


@pytest.mark.parametrize("tail", [chatter(10), chatter(60, "INFO evaluating another task")])
def test_a_short_wait_or_an_evaluation_is_no_hang(tail):
    assert read([*training(), *tail]).events == ()
