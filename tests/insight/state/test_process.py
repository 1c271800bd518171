"""The state of a run whose process is known."""

import pytest

from runwatch.core.exits import START_LINE, Exit
from runwatch.core.options import Options
from runwatch.core.outside import KnownState
from runwatch.core.process import Process, ProcessState
from runwatch.core.snapshot import State
from runwatch.run.run import Run
from support.logs import records
from support.runs import NOW, as_bytes, outside, values

TRACEBACK = ["Traceback (most recent call last):", '  File "a.py", line 1', "KeyError: 'x'"]


def steps(last, total="/100"):
    return [f"step {step}{total} loss {1 + 9 / step:.4f}" for step in range(1, last + 1)]


def read(log, process=None, silent_for=10.0, **others):
    run = Run("test", Options())
    feed = run.open("test.log")
    feed.write(as_bytes(log))
    feed.settle()
    return run.snapshot(outside(silent_for, process=process, **others))


def gone(seconds_ago=5, **fields):
    return Process(7, ProcessState.GONE, gone_at=NOW - seconds_ago, **fields)


def test_a_process_that_vanishes_short_of_the_end_was_killed():
    run = read(steps(40), gone())
    assert (run.state, run.cause.kind) == (State.FAILED, "killed")


def test_its_last_lines_are_awaited_first():
    run = read(steps(40), gone(seconds_ago=0))
    assert run.state is State.RUNNING and NOW < run.stalls_at < NOW + 5


@pytest.mark.parametrize("log", [steps(100), [*steps(40), "Training complete."]])
def test_an_end_after_a_proper_finish_changes_nothing(log):
    run = read(log, gone(exit_status=-11))
    assert (run.state, run.reason) == (State.FINISHED, read(log).reason)


def test_steps_long_after_its_end_are_another_jobs():
    run = Run("test", Options())
    run.open("test.log").write(as_bytes(steps(40)), arrived=NOW - 1)
    assert run.snapshot(outside(process=gone(seconds_ago=60))).state is State.RUNNING


def test_with_no_total_the_end_is_inferred_and_the_status_said_to_be_unknown():
    run = read(steps(40, total=""), gone())
    assert (run.state, run.state_is_inferred) == (State.FINISHED, True)
    assert run.reason.endswith("its exit status is unknown")


def test_the_logs_own_error_is_the_better_cause():
    assert read([*steps(40), *TRACEBACK], gone(exit_status=1)).reason == "KeyError: 'x'"


def test_an_oom_kill_explains_a_bare_killed():
    run = read([*steps(40), "Killed"], gone(is_oom_kill=True))
    assert (run.state, run.cause.kind) == (State.OOM, "host_memory")


def test_the_scheduler_knows_better_than_the_process():
    requeued = KnownState(State.PENDING, "Slurm: requeued")
    assert read(steps(40), gone(), known_state=requeued).state is State.PENDING


def test_a_busy_process_does_not_end_a_stall():
    run = read(steps(40), Process(7, cpu_share=1.0), silent_for=86_400)
    assert run.state is State.STALLED and "buffered" in run.reason


def test_a_silence_short_of_a_stall_gets_a_hint_on_what_the_process_does():
    run = read(steps(40), Process(7, cpu_share=0.0), silent_for=120)
    assert (run.state, run.hints[0]) == (
        State.RUNNING,
        "the log is silent, and its process is idle",
    )


@pytest.mark.parametrize(
    ("ending", "state", "cause"),
    [
        (Exit(7, 0), State.FINISHED, None),
        (Exit(7, 3), State.FAILED, "code"),
        (Exit(7, -9), State.FAILED, "killed"),
        (Exit(7, -40), State.FAILED, "killed"),
        (Exit(7, -2), State.CANCELLED, "interrupted"),
        (Exit(7, -9, is_oom_kill=True), State.OOM, "host_memory"),
    ],
)
def test_the_last_line_of_a_started_job_tells_a_later_reader_its_state(ending, state, cause):
    run = read([*steps(40), ending.line], silent_for=86_400)
    assert (run.state, run.cause and run.cause.kind, run.reason) == (state, cause, ending.words)
    assert (run.process.pid, run.process.exit_status) == (7, ending.status)


@pytest.mark.parametrize(
    "log",
    [as_bytes(steps(9)), as_bytes(records(1, 9)), b"step,loss\n1,3.5\n2,2.5\n3,1.5\n"],
    ids=["text", "json", "csv"],
)
def test_our_own_lines_add_no_number_to_a_log(log):
    plain, ours = read(log), read(as_bytes([START_LINE]) + log + as_bytes([Exit(7, 3).line]))
    assert (ours.state, ours.skipped_lines, ours.config) == (State.FAILED, 0, plain.config)
    assert (list(ours.metrics), values(ours)) == (list(plain.metrics), values(plain))


@pytest.mark.parametrize(
    "earlier", [[*steps(100), Exit(7, 0).line], [*steps(40), *TRACEBACK, Exit(7, 1).line]]
)
def test_an_earlier_jobs_end_is_not_that_of_the_next(earlier):
    assert read([*earlier, START_LINE]).state is State.RUNNING
    assert read([*earlier, START_LINE, Exit(8, -9).line]).reason == Exit(8, -9).words


def test_steps_after_the_last_line_take_it_back():
    run = read([*steps(40), Exit(7, 3).line, *steps(50)[40:]])
    assert (run.state, run.process) == (State.RUNNING, None)
