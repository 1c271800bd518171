"""No single word makes a line unreadable, and no recurring number is lost."""

import pytest

from runwatch.core.roles import Role
from support.runs import read, steps, values

LOSSES = [0.9, 0.7, 0.6, 0.55]


def lines(*templates):
    return [
        template.format(n=n, loss=loss, other=round(loss + 1, 2))
        for n, loss in enumerate(LOSSES, 1)
        for template in templates
    ]


@pytest.mark.parametrize(
    "template",
    [
        "[restormer] step {n} loss {loss}",
        "Averaged Train Loss: {loss}",
        "accum_loss: {loss}",
        "WARNING:root:loss: {loss}",
        "action loss: {loss}",
        "Training on data: {n}0%|#| {n}0/100 [00:0{n}<00:09, 9it/s, loss={loss}]",
        "INFO:test:step {n} loss {loss}\nINFO:root:step {n} train_loss {loss}",
        "Saving after step {n}, loss {loss}",
    ],
)
def test_a_doubted_line_that_recurs_is_the_curve(template):
    assert values(read(lines(template))) == LOSSES


@pytest.mark.parametrize(
    "template",
    [
        "INFO:root:step: {n} loss: {loss}",
        "2026-01-02 10:00:0{n}.000 | INFO     | env.grid:step:159 - iter={n} loss={loss}",
    ],
)
def test_a_loggers_name_is_not_the_counter(template):
    assert steps(read(lines(template))) == [1, 2, 3, 4]


def test_a_doubted_line_does_not_join_a_curve_that_exists():
    run = read(lines("step {n} loss {loss}", "Best loss so far: {other}"))
    assert values(run) == LOSSES


def test_a_number_with_no_name_can_be_charted_but_gets_no_role():
    run = read(lines("step {n}: {loss}"))
    assert run.series_for(Role.LOSS) is None
    assert [series.values.tolist() for series in run.spare_metrics.values()] == [LOSSES]


def test_a_number_with_no_name_takes_a_role_from_the_user():
    log = lines("step {n}: {loss}")
    (name,) = read(log).spare_metrics
    assert values(read(log, role_keys={Role.LOSS: name})) == LOSSES


def test_two_networks_that_log_one_name_keep_a_curve_each():
    run = read(lines("[G] step {n} loss {loss}", "[D] step {n} loss {other}"))
    assert values(run, "g loss") == LOSSES
    assert values(run, "d loss") == [1.9, 1.7, 1.6, 1.55]


@pytest.mark.parametrize(
    "templates",
    [
        ("Epoch {n} train loss {loss}", "loss {other}"),
        ("Epoch {n} loss {loss}", "Epoch {n} loss {other} acc 0.{n}"),
        ("Epoch {n}", "Training", "loss: {loss}", "Validation", "loss: {other}"),
    ],
)
def test_validation_is_told_by_its_position(templates):
    run = read(lines(*templates))
    assert values(run) == LOSSES
    assert values(run, Role.EVAL_LOSS) == [1.9, 1.7, 1.6, 1.55]


def test_the_score_of_one_class_is_not_the_models():
    run = read(lines("epoch {n} loss {loss}", "overall val acc: 0.{n}5", "cats val acc: 0.{n}1"))
    assert values(run, Role.SCORE) == [0.15, 0.25, 0.35, 0.45]


def test_among_many_samples_only_what_recurs_is_the_jobs_word():
    animals = ["cat", "dog", "owl", "elk", "fox", "yak", "bee", "ant"]
    log = []
    for n, animal in enumerate(animals, 1):
        log += [
            f'The {animal} looked at it and wrote: "step 2, loss: nan". Why?',
            f"The {animal} tried once more and it ran out of memory after all.",
            f"Every {animal} knows that the training is complete by now.",
            f"    {animal}s = {n}",
            f"Epoch {n}: the train loss is 0.{9 - n}, and val loss is 1.{9 - n}.",
        ]
    run = read(log)
    assert values(run) == [0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1]
    assert (run.state, run.events, "cats" in run.metrics) == ("running", (), False)
    assert read([*log, "RuntimeError: CUDA out of memory."]).state == "oom"


def test_a_models_samples_are_no_metrics_and_no_deaths():
    sample = "The cost of the war was nan to him, and he said that the score would be 12 in all."
    run = read(lines("step {n} loss {loss}", sample, "    raise ValueError(message)"))
    assert (list(run.metrics), run.state, run.events) == (["loss"], "running", ())
