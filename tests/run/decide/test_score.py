"""The score is what the job itself judges by."""

import pytest

from support.runs import read

# Each is at its best in another epoch: the second, the third and the fourth.
ACCURACY = [0.611, 0.742, 0.703, 0.694, 0.655]
QUALITY = [0.312, 0.423, 0.534, 0.445, 0.456]
LOSS = [0.917, 0.828, 0.739, 0.641, 0.752]


def training(praised=(), praise="", lower_is_better=False):
    log, sign = [], -1 if lower_is_better else 1
    for n, row in enumerate(zip(ACCURACY, QUALITY, LOSS, strict=True)):
        log.append(
            "epoch {} loss 1.{} val_acc {} quality {} val_loss {}".format(n + 1, 9 - n, *row)
        )
        if praised and all(sign * praised[n] > sign * each for each in praised[:n]):
            log.append(praise.format(value=praised[n], before=praised[n - 1], epoch=n + 1))
    return log


def test_with_no_word_from_the_job_it_is_the_accuracy():
    score = read(training()).score
    assert (score.key, score.best, score.best_epoch) == ("val_acc", 0.742, 2)


@pytest.mark.parametrize("praise", ["new best {value}", "improved from {before} to {value}"])
def test_a_line_names_it_by_its_value_whatever_it_is_called(praise):
    score = read(training(QUALITY, praise)).score
    assert (score.key, score.best, score.higher_is_better) == ("quality", 0.534, True)


def test_praise_with_no_value_names_what_has_just_improved():
    score = read(training(LOSS, "Saving the best model", lower_is_better=True)).score
    assert (score.key, score.best, score.best_epoch) == ("val_loss", 0.641, 4)


def test_a_setting_names_it():
    assert read(["monitor: val_loss", *training()]).score.key == "val_loss"


def test_the_checkpoint_is_that_of_the_best_value():
    run = read(training(ACCURACY, "Best val_acc {value}, saved to ckpt/e{epoch}.pt"))
    assert run.result.checkpoint == "ckpt/e2.pt"


def test_a_checkpoint_that_is_overwritten_does_not_hold_the_best():
    log = [line for record in training() for line in (record, "Saving checkpoint to last.pt")]
    assert read(log).result.checkpoint is None


def test_the_patience_left_and_an_early_stop():
    log = ["epochs: 50", *training(), "EarlyStopping counter: 3 out of 5"]
    assert read(log).result.patience_left == 2
    stopped = read([*log, "Early stopping"])
    assert (stopped.state, stopped.result.stopped_early) == ("finished", True)
