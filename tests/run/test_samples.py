"""The sample logs all tell of one job: 600 of 1,000 steps at 2 s each, logged every 10."""

import pytest

from runwatch.core.roles import Role
from support.runs import kinds, read, steps, values
from support.samples import SAMPLES

FORMATS = {
    "boxes.log": "stable-baselines3",
    "columns.log": "text",
    "document.json": "json",
    "events.tfevents": "tensorboard",
    "keras.log": "keras",
    "lines.jsonl": "jsonl",
    "megatron.log": "megatron",
    "plain.log": "text",
    "table.csv": "csv",
    "trainer.log": "huggingface",
}


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"sweep.json"}))
def test_sample_tells_of_the_job(name):
    run = read(SAMPLES[name])
    assert (run.format, run.state, kinds(run), run.skipped_lines) == (
        FORMATS[name],
        "running",
        [],
        0,
    )
    assert steps(run) == list(range(10, 601, 10))
    assert values(run) == pytest.approx(values(read(SAMPLES["lines.jsonl"])))
    assert run.throughput.steps_per_second == pytest.approx(0.5)
    if name != "boxes.log":
        assert steps(run, Role.EVAL_LOSS) == list(range(100, 601, 100))
    if name not in ("boxes.log", "events.tfevents"):
        assert run.eta.seconds == pytest.approx(800, rel=0.02)


def test_sweep_has_its_grid():
    sweep = read(SAMPLES["sweep.json"]).sweep
    assert sweep.parameters == ("model", "batch_size")
    assert (sweep.first_measurement, sweep.deviations) == (
        "step_mean_ms",
        {"step_mean_ms": "step_std_ms"},
    )
    failed = [tuple(row.parameters.values()) for row in sweep.rows if row.failure == "OOM"]
    assert failed == [("base", "64"), ("large", "32"), ("large", "64")]
