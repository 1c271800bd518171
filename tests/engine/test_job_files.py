"""One job is one run, however many files it writes."""

import json
import os
import time

import pytest
from tensorboardX import SummaryWriter

import runwatch
from runwatch.core.roles import Role
from runwatch.report.json_report import report
from support.logs import write
from support.runs import kinds, steps, values
from support.watching import watching

FIRST, SECOND = "runs/Dec31_23-00-00_node1", "runs/Jan01_01-00-00_node2"
VAL_LOSSES = [0.912, 0.634, 0.517, 0.583]
VAL_ACCURACIES = [0.61, 0.72, 0.78, 0.81]


def events(folder, scalars, began=1_700_000_000, settings=None):
    """`scalars` are pairs of a step and its values, and a step takes a second."""
    with SummaryWriter(str(folder)) as writer:
        if settings:
            writer.add_text("args", json.dumps(settings))
        for step, logged in scalars:
            for tag, value in logged.items():
                writer.add_scalar(tag, value, step, walltime=began + step)
    (path,) = folder.iterdir()
    return path.rename(folder / f"events.out.tfevents.{began}.node1.7.0")


def launch(folder, logged_steps, began):
    scalars = [(step, {"train/loss": 100 / step}) for step in logged_steps]
    return events(folder, scalars, began, {"max_steps": 300})


def epochs(count=4):
    for epoch in range(count):
        for step in range(50 * epoch + 9, 50 * epoch + 50, 10):
            yield step, {"epoch": epoch, "train_loss": 20 / (step + 11)}
        held_out = {"val_loss": VAL_LOSSES[epoch], "val_acc": VAL_ACCURACIES[epoch]}
        yield step, {"epoch": epoch, **held_out}


def table(path, scalars):
    keys = ["epoch", "train_loss", "val_loss", "val_acc"]
    rows = [[step, *(logged.get(key, "") for key in keys)] for step, logged in scalars]
    return write(path, "".join(",".join(map(str, row)) + "\n" for row in [["step", *keys], *rows]))


def trainer_state(folder, eval_losses):
    history = []
    for count, loss in enumerate(eval_losses, 1):
        place = {"step": 50 * count, "epoch": count}
        history += [
            {**place, "loss": 1 / count, "learning_rate": 0.001},
            {**place, "eval_loss": loss},
        ]
    history.append({**place, "train_loss": 0.5, "train_samples_per_second": 9.5})
    best = {"best_metric": min(eval_losses), "best_model_checkpoint": "out/checkpoint-150"}
    return write(folder / "trainer_state.json", json.dumps({**best, "log_history": history}))


def text_log(folder, count):
    lines = (
        f"step {50 * n} loss {1 / n:.3f}\n"
        f"step {50 * n} eval_loss {VAL_LOSSES[n - 1]} eval_acc {VAL_ACCURACIES[n - 1]}\n"
        for n in range(1, count + 1)
    )
    return write(folder / "train.log", "".join(lines))


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def test_a_resumed_launch_goes_on_from_the_one_before(tmp_path):
    launch(tmp_path / FIRST, range(10, 171, 10), 1_700_000_000)
    launch(tmp_path / SECOND, range(110, 301, 10), 1_700_007_200)
    run = runwatch.read(tmp_path)
    assert (steps(run), kinds(run)) == (list(range(10, 301, 10)), ["restart"])


@pytest.mark.parametrize(
    "later",
    [range(10, 301, 10), range(100, 901, 100), range(510, 601, 10)],
    ids=["from the start", "logged more rarely", "from some other checkpoint"],
)
def test_other_launches_are_runs_of_their_own(tmp_path, later):
    write(tmp_path / "nohup.out", "starting\n")
    launch(tmp_path / FIRST, range(10, 171, 10), 1_700_000_000)
    launch(tmp_path / SECOND, later, 1_700_007_200)
    assert [len(run.sources) for run in runwatch.read_all(tmp_path)] == [1, 1, 1]


def test_a_run_stays_one_while_its_next_launch_starts(tmp_path):
    write(tmp_path / "train.log", "starting\n")
    launch(tmp_path / FIRST, range(10, 171, 10), 1_700_000_000)
    with watching(tmp_path) as watch:
        key = watch.run.key
        for logged in ([], [110], range(110, 301, 10)):
            whole = launch(tmp_path / ".draft", logged, 1_700_007_200)
            (tmp_path / SECOND).mkdir(exist_ok=True)
            with (tmp_path / SECOND / whole.name).open("ab") as file:
                file.write(whole.read_bytes()[file.tell() :] if logged else b"")
            whole.unlink()
            assert (watch.advance().run.key, len(watch.run.sources)) == (key, 3)
        assert steps(watch.run) == list(range(10, 301, 10))


def test_the_folder_tells_validation_from_training(tmp_path):
    folder = tmp_path / "test"  # which says nothing about the phases below it
    events(folder / "train", [(n, {"epoch_loss": 4 - n, "epoch_accuracy": 0.9}) for n in range(4)])
    held_out = zip(VAL_LOSSES, VAL_ACCURACIES, strict=True)
    scalars = ({"epoch_loss": loss, "epoch_accuracy": share} for loss, share in held_out)
    events(folder / "validation", enumerate(scalars))
    run = runwatch.read(folder)
    assert values(run) == [4, 3, 2, 1]
    assert values(run, Role.EVAL_LOSS) == pytest.approx(VAL_LOSSES)
    assert (run.score.best, run.score.best_step) == (pytest.approx(0.81), 3)


def test_events_by_epoch_are_placed_on_the_steps_of_the_text(tmp_path):
    lines = (f"Epoch {e}/4 step {n}/40 loss 0.5\n" for e in (1, 2, 3, 4) for n in (20, 40))
    write(tmp_path / "train.log", "".join(lines))
    events(tmp_path / "tb", [(n, {"val_loss": loss}) for n, loss in enumerate(VAL_LOSSES)])
    assert steps(runwatch.read(tmp_path), Role.EVAL_LOSS) == [40, 80, 120, 160]


def test_the_curves_come_from_a_logger_and_the_end_from_the_text(tmp_path):
    with watching(tmp_path) as watch:
        write(tmp_path / "train.log", "max_epochs: 8\n")
        key = watch.advance().run.key
        events(tmp_path / "tb/version_0", epochs())
        watch.advance()
        table(tmp_path / "csv/version_0/metrics.csv", epochs())
        live = watch.advance().run
    assert (live.key, live.state, live.progress.total_epochs) == (key, "running", 8)
    assert live.eta.seconds == pytest.approx(200, rel=0.05)
    assert values(live, Role.EVAL_LOSS) == pytest.approx(VAL_LOSSES)
    cold = report(runwatch.read(tmp_path))
    for part in ("progress", "metrics", "roles", "result"):
        assert report(live)[part] == cold[part]


def test_a_bar_that_is_printed_once_does_not_hide_the_curves(tmp_path):
    bar = "Epoch 3/3  ━━━━━━ 50/50 0:00:01 • 0:00:00 38.41it/s v_num: 0 train_loss: 0.095\n"
    write(tmp_path / "train.log", bar)
    table(tmp_path / "csv/version_0/metrics.csv", epochs())
    run = runwatch.read(tmp_path)
    assert (len(values(run)), run.state, run.progress.fraction) == (20, "finished", 1)


def test_the_text_says_that_a_table_stopped_early(tmp_path):
    age(write(tmp_path / "train.log", "Early stopping at epoch 3\n"), 86400)
    age(table(tmp_path / "metrics.csv", epochs()), 86400)
    run = runwatch.read(tmp_path)
    assert (run.state, run.result.stopped_early) == ("finished", True)


def test_a_closing_word_that_the_training_outlived_ends_nothing(tmp_path):
    age(write(tmp_path / "train.log", "Training complete\n"), 90000)
    age(table(tmp_path / "metrics.csv", epochs()), 86400)
    assert runwatch.read(tmp_path).state == "stalled"


def test_the_trainers_state_names_the_score_and_its_checkpoint(tmp_path):
    text_log(tmp_path, 4)
    trainer_state(tmp_path, VAL_LOSSES)
    run = runwatch.read(tmp_path)
    assert (run.score.key, run.score.best_step, run.state) == ("eval_loss", 150, "finished")
    assert (run.result.checkpoint, run.hints) == ("out/checkpoint-150", ())


def test_a_file_with_other_results_gives_the_run_nothing(tmp_path):
    text_log(tmp_path, 4)
    trainer_state(tmp_path, [1.412, 1.334, 1.217, 1.283])
    run = runwatch.read(tmp_path)
    assert (run.score.key, run.state, run.result.checkpoint) == ("eval_acc", "running", None)
    assert "trainer_state.json has other validation losses" in run.hints[0]


def test_the_state_of_an_earlier_job_does_not_end_its_repetition(tmp_path):
    text_log(tmp_path, 2)
    age(trainer_state(tmp_path, [*VAL_LOSSES, 0.6, 0.7]), 3600)
    run = runwatch.read(tmp_path)
    assert (run.state, run.result.checkpoint) == ("running", None)


def test_a_trainers_stderr_completes_its_stdout(tmp_path):
    records = (
        f"{{'loss': 0.5, 'learning_rate': 0.001, 'epoch': {n}.0}}\n"
        f"{{'eval_loss': {loss}, 'eval_accuracy': {share}, 'epoch': {n}.0}}\n"
        for n, (loss, share) in enumerate(zip(VAL_LOSSES, VAL_ACCURACIES, strict=True), 1)
    )
    bars = (f"\r 10%|█ | {n}/400 [{n // 60:02}:{n % 60:02}<09:00,  1.00s/it]" for n in range(201))
    best = "\nLoading best model from out/checkpoint-150 (score: 0.5170123).\n"
    write(tmp_path / "test.err", "  Num Epochs = 8\n" + "".join(bars) + best)
    run = runwatch.read(write(tmp_path / "test.out", "".join(records)))
    progress = run.progress
    assert (progress.total_epochs, progress.fraction, progress.elapsed_seconds) == (8, 0.5, 200)
    assert run.throughput.steps_per_second == pytest.approx(1 / 50)
    assert (run.score.key, run.result.checkpoint) == ("eval_loss", "out/checkpoint-150")
