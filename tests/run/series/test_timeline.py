"""Where records lie on the step axis."""

import pytest

from runwatch.core.options import Options
from runwatch.core.roles import Role
from runwatch.run.run import Run
from runwatch.run.series import timeline
from support.runs import as_bytes, kinds, outside, read, steps, values


def lines(numbers, loss=1.0, prefix=""):
    return [f"{prefix}step {step} loss {loss}" for step in numbers]


def follow(log):
    """A snapshot after every line."""
    run = Run("test", Options())
    feed = run.open("test.log")
    for line in log:
        feed.write(as_bytes([line]))
        feed.settle()
        snapshot = run.snapshot(outside())
    return snapshot


@pytest.fixture(params=["cold", "live", "in slices"])
def reader(request, monkeypatch):
    if request.param == "in slices":
        monkeypatch.setattr(timeline, "_SLICE_ROWS", 3)
    return follow if request.param == "live" else read


def test_resumed_steps_replace_the_abandoned_ones(reader):
    run = reader([*lines(range(10, 101, 10)), "step 90 val_loss 5", *lines([60, 70], loss=0.9)])
    assert (steps(run), values(run)) == (list(range(10, 71, 10)), [1] * 5 + [0.9] * 2)
    assert (values(run, "val_loss"), run.progress.step) == (None, 70)
    (event,) = run.events
    assert (event.kind, event.step, event.place.line) == ("restart", 60, 12)
    assert "50 steps redone" in event.message


def test_resume_from_the_last_step_is_a_restart_too(reader):
    run = reader([*lines([10, 20]), "Resuming from step 20", *lines([30, 40])])
    assert (steps(run), kinds(run)) == ([10, 20, 30, 40], ["restart"])


@pytest.mark.parametrize("garbled", [10, 104_105])
def test_one_garbled_step_costs_no_history(reader, garbled):
    run = reader(lines([*range(100, 104), garbled, *range(105, 109)]))
    assert (steps(run), kinds(run)) == ([*range(100, 104), *range(105, 109)], [])


def test_ranks_give_one_point_a_step_and_their_highest_memory(reader):
    order = [(0, 1), (1, 1), (0, 2), (0, 3), (1, 2), (1, 3), (1, 4), (0, 4)]
    run = reader([f"[rank{r}]: step {s} loss 1 mem {10 + 5 * r}GiB" for r, s in order])
    assert (steps(run), kinds(run), values(run, "mem")[-1]) == ([1, 2, 3, 4], [], 15)


def test_ranks_that_flush_in_turn_are_no_restart(reader):
    turns = [(0, range(1, 9)), (1, range(1, 9)), (0, range(9, 17)), (1, range(9, 17))]
    run = reader([line for rank, span in turns for line in lines(span, prefix=f"[rank{rank}]: ")])
    assert (steps(run), kinds(run)) == (list(range(1, 17)), [])


def test_steps_within_epochs_make_one_axis(reader):
    run = reader([f"epoch {e} step {s}/30 loss 1" for e in range(3) for s in (10, 20, 30)])
    assert (steps(run), kinds(run)) == (list(range(10, 91, 10)), [])


def test_rounds_with_no_epoch_are_told_from_a_second_run_by_the_loss(reader):
    def rounds(losses):
        return [f"step {n % 4 + 1}/4 loss {loss}" for n, loss in enumerate(losses)]

    going_on, afresh = reader(rounds(range(18, 10, -1))), reader(rounds([9, 5, 3, 2] * 2))
    assert (steps(going_on), kinds(going_on)) == (list(range(1, 9)), [])
    assert (steps(afresh), len(afresh.stages)) == ([1, 2, 3, 4], 2)


def test_unlabelled_validation_round_stays_off_the_curve(reader):
    training = [f"[{s}/8] loss 1" for s in (4, 8)]
    log = [x for e in (1, 2) for x in (f"Epoch {e}", *training, "[1/2] loss 9", "[2/2] loss 9")]
    assert values(reader(log)) == [1] * 4


def test_validation_with_a_counter_of_its_own_lies_where_training_stood(reader):
    run = reader([*lines([100, 200]), "step 1 val_loss 5", *lines([300]), "step 2 val_loss 4"])
    assert (steps(run, Role.EVAL_LOSS), run.progress.step, kinds(run)) == ([200, 300], 300, [])


def test_mean_of_an_epoch_or_of_the_run_is_no_point(reader):
    log = [*lines(range(1, 5)), "loss: 7", *lines([5]), "Training complete", "train_loss = 8"]
    run = reader(log)
    assert (values(run), list(run.metrics)) == ([1] * 5, ["loss"])


def test_records_that_a_buffer_held_back_are_spread_over_their_steps():
    def bar(step):
        return f"\r 10%|█  | {step}/900 [00:{step:02}<09:00,  1.00s/it]"

    burst = "{'loss': 1.5, 'epoch': 0.1}\n" * 3
    run = read("".join(bar(step) + burst * (step % 30 == 0) for step in range(1, 61)))
    assert steps(run) == [10, 20, 30, 40, 50, 60]


def test_clock_that_jumps_back_is_no_pause_and_no_haste():
    minutes = [*range(10, 40), *range(30)]
    run = read([f"2026-10-25 02:{m:02}:00 step {n} loss 1" for n, m in enumerate(minutes, 1)])
    assert (kinds(run), run.throughput.typical_steps_per_second) == ([], pytest.approx(1 / 60))


@pytest.mark.parametrize(
    "log",
    [
        ["epoch 1e308 step 1/1e308 loss 1", "epoch 1e999 step 2/1e308 loss 1"],
        ["step 1 loss 1 it/s 1e-320", "step 2 loss 1 it/s 1e-320"],
        ["epoch 1 step 1e308 loss 1", "epoch 2 step 1 loss 1", "epoch 2 step 2 loss 1"],
    ],
)
def test_absurd_counters_leave_the_axes_finite(log):
    for series in read(log).metrics.values():
        assert all(abs(column).max() < float("inf") for column in series.axes.columns.values())


def test_evaluation_that_a_bar_goes_on_showing_is_one_point(reader):
    bar = "Epoch 0:  10%|█  | {}/90 [00:10<00:10,  1.00s/it, loss=1.5, val_loss={}]"
    run = reader([bar.format(step, 9 - step // 4) for step in range(4, 12)])
    assert (steps(run, Role.EVAL_LOSS), values(run, Role.EVAL_LOSS)) == ([4, 8], [8, 7])


def test_best_record_repeated_at_an_early_stop_is_no_restart(reader):
    run = reader([*lines([10, 20, 30]), "Early stopping, best iteration is:", *lines([20])])
    assert (steps(run), kinds(run), run.state) == ([10, 20, 30], [], "finished")


def test_validation_that_counts_its_own_steps_is_no_restart(reader):
    validation = ["Running validation", "step 1/2 loss 9", "step 2/2 loss 9"]
    run = reader([line for s in (10, 20, 30) for line in (f"step {s}/90 loss 1", *validation)])
    assert (values(run), kinds(run), run.progress.total_steps) == ([1, 1, 1], [], 90)
