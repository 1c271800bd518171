"""How a job's end is told from its last lines."""

import pytest

from runwatch.core.roles import Role
from support.runs import read, values

DAY = 86_400
EPOCHS = [
    line
    for n in range(1, 8)
    for line in (f"epoch {n} loss 0.{99 - n} val_acc 0.{50 + n}", "Saving checkpoint to last.pt")
]


@pytest.mark.parametrize(
    "ending",
    [
        "All done, have a nice day",
        "Best accuracy was 0.57",
        "Test accuracy: 0.61",
        "Total time: 0:12:01",
        "训练完成",
    ],
)
def test_new_kinds_of_line_at_the_end_finish_a_silent_job(ending):
    assert read([*EPOCHS, ending], DAY).state == "finished"


@pytest.mark.parametrize("ending", ["", "Saving checkpoint to last.pt", "epoch 8 loss 0.9"])
def test_a_log_that_stops_inside_its_pattern_is_stalled(ending):
    assert read([*EPOCHS, ending], DAY).state == "stalled"


def test_what_is_said_after_each_epoch_ends_nothing():
    log = [f"epoch {n} loss 0.{99 - n}\nEpoch finished, time elapsed 12s" for n in range(1, 8)]
    assert read(log, DAY).state == "stalled"


@pytest.mark.parametrize("line", ["early_stopping: True", "Training completed", "done"])
def test_a_closing_word_ends_nothing_before_the_first_record(line):
    assert read([line, "epoch 1 loss 0.9"]).state == "running"


def test_more_records_take_a_finish_back():
    assert read([*EPOCHS, "Training completed"]).state == "finished"
    assert read([*EPOCHS, "Training completed", "epoch 8 loss 0.9"]).state == "running"


def test_a_trainer_that_counts_tokens_is_not_finished_by_its_runtime():
    record = (
        "{{'loss': 2.{0}, 'epoch': 0.{0}, 'num_input_tokens_seen': {0}00, 'train_runtime': {0}.5}}"
    )
    run = read([record.format(n) for n in (1, 2, 3)])
    assert (run.state, values(run)) == ("running", [2.1, 2.2, 2.3])


def test_results_on_test_data_are_on_no_curve():
    run = read([*EPOCHS, "Training finished", "test_loss 0.7 test_acc 0.61"])
    assert dict(run.result.final) == {"test_loss": 0.7, "test_acc": 0.61}
    assert values(run, Role.SCORE)[-1] == 0.57
    assert run.series_for(Role.EVAL_LOSS) is None


def test_a_closing_json_record_keeps_its_test_result():
    log = [f'{{"step": {n}, "loss": 0.{9 - n}}}' for n in (1, 2, 3)]
    run = read([*log, '{"step": 3, "train_samples_per_second": 9, "test_acc": 0.8}'])
    assert (run.state, values(run, "test_acc")) == ("finished", [0.8])


def test_a_test_in_each_epoch_is_the_validation():
    run = read([f"epoch {n} loss 0.{9 - n} test_acc 0.{n}" for n in (1, 2, 3)])
    assert (values(run, Role.SCORE), dict(run.result.final)) == ([0.1, 0.2, 0.3], {})


def test_the_full_bar_of_a_first_epoch_ends_nothing():
    log = [f"Epoch 0: {n}0%|#| {n}/10 [00:0{n - 1}<00:01, 1it/s, loss=0.{n}]" for n in range(1, 11)]
    assert read(log).state == "running"
