"""Totals that only the settings state, and jobs that count in words of their own."""

import pytest

from support.runs import read

DAY = 86_400


@pytest.mark.parametrize(
    "setting",
    [
        "max_num_epochs: 30",
        "Namespace(lr=0.1, n_epochs=30, seed=1)",
        "Training the network for 30 epochs",
        "python train.py --epochs 30",
    ],
)
def test_the_planned_epochs_come_from_the_settings(setting):
    run = read([setting, *(f"epoch {n} loss 0.{9 - n}" for n in range(1, 5))])
    assert run.progress.total_epochs == 30


@pytest.mark.parametrize(
    ("word", "setting"), [("round", "global_rounds = 50"), ("episode", "num_episodes: 50")]
)
def test_rounds_and_episodes_are_planned_under_their_own_word(word, setting):
    run = read([setting, *(f"{word} {n} loss 0.{9 - n}" for n in range(1, 5))])
    assert (run.progress.end, run.progress.unit_name) == (50, word)


def test_the_counter_on_a_line_of_its_own_is_no_total():
    log = [f"num of updates: {n}000\naction loss: 0.{9 - n}" for n in range(1, 6)]
    run = read(log, DAY)
    assert (run.progress.step, run.progress.end, run.state) == (5000, None, "stalled")


def bar(done, total=50):
    times = f"00:{done:02}<00:{total - done:02}"
    return f"Resizing: {2 * done}%|##| {done}/{total} [{times}, 1.00file/s]"


def test_any_bar_is_a_job_with_progress_pace_and_an_end():
    run = read(map(bar, range(21)))
    assert (run.progress.fraction, run.progress.unit_name) == (0.4, "file")
    assert run.eta.seconds == pytest.approx(30, rel=0.05)
    assert read(map(bar, range(51)), DAY).state == "finished"


def test_a_bar_over_epochs_holds_the_bars_over_batches():
    log = []
    for epoch in range(3):
        log.append(f"Epochs: 0%|#| {epoch}/8 [00:{10 * epoch:02}<00:50, 10.0s/it]")
        log += [
            f"Batches: 0%|#| {n}/10 [00:{n:02}<00:01, 1.0it/s, loss=0.{90 - 10 * epoch - n}]"
            for n in range(1, 11 if epoch < 2 else 5)
        ]
    progress = read(log).progress
    assert (progress.step, progress.total_steps, progress.total_epochs) == (24, 80, 8)
