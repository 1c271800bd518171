"""Totals, and whether a run is alive."""

import pytest

from runwatch.core.options import Options
from runwatch.core.outside import KnownState, Outside
from runwatch.core.snapshot import State
from runwatch.run.run import Run
from support.runs import NOW, as_bytes, kinds, outside, read

OOM = "torch.OutOfMemoryError: CUDA out of memory. GPU 0 has a total capacity of 40.00 GiB"
WRAPPER = "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: "
TIMEOUT = "[Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=5)"
TIME_LIMIT = "error: *** JOB 1 ON a CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***"


def lines(first=10, last=100, total="", seconds=3):
    return [f"step {n}{total} loss 1 elapsed {n * seconds}s" for n in range(first, last + 1, 10)]


@pytest.mark.parametrize(
    ("log", "total", "is_inferred"),
    [
        (lines(), None, False),
        (lines(total="/400"), 400, False),
        (["max_steps: 500", *lines()], 500, False),
        (["max_steps: 500", *lines(total="/400")], 400, False),
        (["max_steps: 50", *lines()], None, False),
        (["max_steps: -1", *lines()], None, False),
        (["max_steps: 500", *lines(last=50), "max_steps: 900", *lines(first=60)], 900, False),
        (["num_epochs: 3", *(f"step {n} epoch {n / 80} loss 1" for n in (20, 100))], 240, True),
        ([f"step {n} total_steps {n} loss 1" for n in (1, 2, 3)], None, False),
        ([f"Epoch 1 [{n}/50] loss 1" for n in (10, 20)], None, False),
        ([f"epoch 0 step {n}/50 loss 1" for n in (10, 20)], 50, True),
        ([f"epoch {e} step {n}/50 loss 1" for e in (0, 1) for n in (10, 50)], None, False),
        ([f"step {n}/50 | loss 1 | epoch 1" for n in (10, 20)], 50, False),
    ],
)
def test_total(log, total, is_inferred):
    progress = read(log).progress
    assert (progress.total_steps, progress.total_is_inferred) == (total, is_inferred)


def test_flag_beats_the_logs_total():
    progress = read(lines(total="/400"), total_steps=1000).progress
    assert (progress.fraction, progress.total_source) == (0.1, "--total-steps")


@pytest.mark.parametrize(
    ("after", "state", "cause"),
    [
        (["KeyError: 'x'", WRAPPER], "failed", 1),
        ([TIMEOUT, "KeyError: 'x'"], "failed", 1),
        ([TIMEOUT, WRAPPER], "failed", 1),
        (["RuntimeError: cuDNN error", OOM, TIMEOUT], "oom", 2),
        (["KeyError: 'x'", "Total training time: 0:05:00"], "failed", 1),
        (["KeyboardInterrupt", "BrokenPipeError: [Errno 32]"], "cancelled", 1),
        (["RuntimeError: worker was killed", TIME_LIMIT], "cancelled", 2),
        (["Training complete", "OSError: disk full"], "failed", 2),
    ],
)
def test_death_names_the_line_of_its_cause(after, state, cause):
    run = read([*lines(total="/400"), *after])
    (event,) = run.events
    assert (run.state, event.severity, event.step) == (state, "critical", 100)
    assert (event.place.line, run.eta.seconds) == (10 + cause, None)


@pytest.mark.parametrize(
    ("log", "state", "events"),
    [
        (["ImportError: no apex", *lines()], "running", []),
        ([*lines(last=50), TIME_LIMIT, *lines(first=60, last=200)], "running", []),
        ([*lines(last=50), OOM, *lines(first=60)], "running", ["oom"]),
        ([*lines(), "KeyError: 'x'", "Resuming from checkpoint"], "running", []),
        ([*lines(last=50), "Training complete", *lines(first=60)], "running", []),
        ([*lines(), f"WARNING - skipping a batch: {OOM}"], "running", ["oom"]),
        ([*lines(), "No NaN detected in loss"], "running", []),
        ([*lines(), "Tokenizer training complete."], "running", []),
        (["Early stopping"], "running", []),
        ([*lines(), "Training complete", TIMEOUT], "finished", []),
        (lines(total="/100"), "finished", []),
        (lines(9, 99, "/100"), "finished", []),
        (["ImportError: no torch"], "failed", ["error"]),
    ],
)
def test_state_of_a_fresh_log(log, state, events):
    run = read(log)
    assert (run.state, kinds(run)) == (state, events)


@pytest.mark.parametrize(
    ("log", "alive_at", "stalled_at"),
    [
        (lines(seconds=3), 100, 140),
        (lines(seconds=60), 2300, 2500),
        (lines(seconds=0.1), 50, 70),
        ([*lines(seconds=3), "Running evaluation"], 500, 700),
        (["loading data"], 1700, 1900),
    ],
)
def test_stall_limit_follows_the_runs_own_gaps(log, alive_at, stalled_at):
    alive = read(log, silent_for=alive_at)
    assert (alive.state, read(log, silent_for=stalled_at).state) == ("running", "stalled")
    assert NOW < alive.stalls_at < NOW + stalled_at - alive_at


def test_flag_that_the_run_is_past_does_not_finish_it():
    run = read(lines(total="/400"), total_steps=50)
    assert (run.state, run.progress.total_steps) == ("running", 400)
    assert run.hints == ("--total-steps 50 is not used: the run is past it",)


def test_end_of_a_first_epoch_is_the_end_only_if_nothing_follows():
    log = [f"epoch 0 {line}" for line in lines(total="/100")]
    assert (read(log).state, read(log, silent_for=999).state) == ("running", "finished")


def test_closing_words_in_mid_run_count_once_it_is_silent():
    run = Run("test", Options())
    run.open("a").write(as_bytes([*lines(total="/400"), "Training done"]), NOW - 1)
    states = [run.snapshot(outside(silence)).state for silence in (1, 999)]
    assert states == ["running", "finished"]


def test_job_that_only_chatters_stalls_in_the_end():
    run, states = Run("test", Options()), []
    feed = run.open("a")
    feed.write(as_bytes(lines()), NOW)
    for now in (NOW + 1000, NOW + 2000):
        feed.write(b"waiting for a rank\n", now)
        states.append(run.snapshot(Outside(now, now)).state)
    assert states == ["running", "stalled"]


def test_run_that_counts_from_zero_is_whole_one_short_of_its_total():
    assert read(lines(9, 99, "/100")).progress.fraction == 1


def test_silence_that_only_a_buffer_could_excuse_says_so():
    log = lines(last=3000, seconds=1)
    assert read(log, silent_for=30).hints == ()
    late = read(log, silent_for=600)
    assert (late.state, "python -u" in late.hints[0]) == ("running", True)


def test_flag_sets_the_stall_limit():
    assert read(lines(), silent_for=6, stall_after_seconds=5).state == "stalled"


def test_silence_within_one_interval_of_the_end_is_the_end():
    assert read(lines(total="/105")).state == "running"
    silent = read(lines(total="/105"), silent_for=999)
    assert (silent.state, silent.state_is_inferred) == ("finished", True)
    assert read(lines(total="/110"), silent_for=999).state == "stalled"


@pytest.mark.slow
@pytest.mark.parametrize(("lines_a_write", "state"), [(300, "running"), (1, "stalled")])
def test_buffered_job_may_be_silent_until_its_buffer_is_full(lines_a_write, state):
    log, run = lines(last=9000, seconds=1), Run("test", Options())
    feed = run.open("a")
    for first in range(0, len(log), lines_a_write):
        feed.write(as_bytes(log[first : first + lines_a_write]), NOW + 10 * (first + lines_a_write))
    snapshot = run.snapshot(Outside(NOW + 9000 + 2000, NOW + 9000))
    assert snapshot.state == state
    assert any("python -u" in hint for hint in snapshot.hints) == (state == "running")


def test_log_with_no_clock_is_timed_as_it_arrives():
    run = Run("test", Options())
    feed = run.open("a")
    feed.write(as_bytes(f"step {n} loss 1" for n in range(1, 50)))
    for n in range(50, 80, 2):  # two lines at a time
        feed.write(as_bytes(f"step {n + k} loss 1" for k in (0, 1)), NOW + 4 * n)
        throughput = run.snapshot(outside()).throughput
    assert (throughput.steps_per_second, throughput.is_timed_on_arrival) == (0.25, True)


@pytest.mark.parametrize(
    ("after", "known_state", "state"),
    [
        ([], State.CANCELLED, "cancelled"),
        ([OOM], State.FAILED, "oom"),
        (["KeyError: 'x'"], State.FINISHED, "failed"),
        (["KeyError: 'x'"], State.PENDING, "pending"),
    ],
)
def test_scheduler_rules_unless_the_log_knows_better(after, known_state, state):
    run = Run("test", Options())
    run.open("a").write(as_bytes([*lines(), *after]))
    assert run.snapshot(outside(known_state=KnownState(known_state, "by Slurm"))).state == state
