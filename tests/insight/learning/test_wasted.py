"""Each way in which a living job is wasted, beside a healthy look-alike."""

import json
import math
import random

import pytest

from support.runs import kinds, read

STEPS = 200


def falling(x):
    return 0.5 + 3 * math.exp(-4 * x)


def found(seed, **courses):
    """The kinds of event in the first 60% of a run. Each course goes from 0 to 1, with 2% noise."""
    noise, courses = random.Random(seed), {"loss": falling} | courses

    def record(step):
        values = {name: course(step / STEPS) for name, course in courses.items()}
        exact = ("lr", "loss_scale", "skipped")
        noisy = {k: v * noise.gauss(1, 0.02) for k, v in values.items() if k not in exact}
        return {"step": step, "max_steps": STEPS * 5 // 3} | values | noisy

    return kinds(read([json.dumps(record(step)) for step in range(1, STEPS + 1)]))


def rising(x):
    return 0.1 + 0.7 * min(2 * x, 1)


WASTED = {
    "overfitting": {"val_loss": lambda x: 1 + 4 * (x - 0.3) ** 2},
    "not_learning": {"loss": lambda x: 2.3},
    "lr_zero": {"lr": lambda x: max(3e-4 * (0.5 - x), 0), "loss": lambda x: falling(min(x, 0.5))},
    "gradient_explosion": {"grad_norm": lambda x: 1 + math.exp(30 * (x - 0.8))},
    "loss_scale_collapse": {"loss_scale": lambda x: max(2 ** round(60 - 70 * max(x, 0.6)), 1)},
    "score_collapse": {"reward": lambda x: rising(x) if x < 0.7 else 0.05},
    "entropy_collapse": {"reward": lambda x: 0.3, "entropy": lambda x: math.exp(-12 * x)},
    "kl_blowup": {"reward": rising, "kl": lambda x: 0.02 + math.exp(40 * (x - 0.9))},
    "input_bound": {"time": lambda x: 1.0, "data_time": lambda x: 0.7},
    "host_memory_growth": {"rss_gb": lambda x: 10 + 30 * x},
}
HEALTHY = {
    "validation levels off": {"val_loss": lambda x: falling(min(x, 0.4))},
    "double descent": {"val_loss": lambda x: 2 - x + math.exp(-(((x - 0.5) * 8) ** 2))},
    "converged early": {"loss": lambda x: falling(10 * x)},
    "a slow start": {"loss": lambda x: min(2.3, 3.3 - 2.5 * x)},
    "a flat loss beside a rising score": {"loss": lambda x: 2.3, "val_acc": rising},
    "a rate that only prints as 0": {"lr": lambda x: round(3e-4 * (1.2 - x) ** 4, 4)},
    "a rate whose last tenth prints as 0": {
        "lr": lambda x: round(0.01 / 10 ** int(7 * x), 5),
        "loss": lambda x: falling(min(x, 0.5)),
    },
    "gradients that settle, then double": {"grad_norm": lambda x: 90 * math.exp(-40 * x) + 1 + x},
    "a loss scale of bf16": {"loss_scale": lambda x: 1},
    "a loss scale that probes": {"loss_scale": lambda x: 2 ** (12 + round(50 * x) % 2)},
    "a reward that sags": {"reward": lambda x: rising(x) - 0.4 * (0.6 < x < 0.7)},
    "a policy that learns": {"reward": lambda x: x, "entropy": lambda x: math.exp(-6 * x)},
    "a KL that rises from 0": {"reward": rising, "kl": lambda x: 0.2 * x**3},
    "a cache that warms": {"time": lambda x: 1.0, "data_time": lambda x: 0.8 if x < 0.3 else 0.1},
    "a cache that fills": {"rss_gb": lambda x: 10 + 20 * min(3 * x, 1)},
}


@pytest.mark.parametrize("kind", WASTED)
def test_each_is_found_and_nothing_else(kind):
    assert [found(seed, **WASTED[kind]) for seed in range(3)] == [[kind]] * 3


@pytest.mark.parametrize("name", HEALTHY)
def test_a_look_alike_raises_nothing(name):
    assert [found(seed, **HEALTHY[name]) for seed in range(3)] == [[]] * 3


def test_a_job_that_skips_every_step():
    assert found(0, skipped=lambda x: round(x * STEPS)) == ["not_learning"]


def test_a_score_that_never_moves():
    log = [f"epoch {n} loss {falling(n / 9):.3f} val_loss 0.{99 - n} val_acc 0.1" for n in range(9)]
    assert kinds(read(log)) == ["not_learning"]


def test_a_loss_scale_that_only_messages_show():
    log = [f"step {n} loss {falling(n / 40):.3f}" for n in range(1, 30)]
    overflows = [f"OVERFLOW! Skipping step, reducing to {2**n}" for n in range(12, -1, -1)]
    assert kinds(read([*log, *overflows])) == ["loss_scale_collapse"]
    assert kinds(read([*log, *overflows[:5]])) == []


def test_overfitting_names_the_best_step_and_its_checkpoint():
    log = []
    for n, held_out in enumerate([0.912, 0.813, 0.734, 0.915, 1.116, 1.317, 1.518, 1.719], 1):
        log.append(f"step {n}00 loss {1 / n:.3f} val_loss {held_out}")
        log += [f"New best {held_out}, saved to out/{n}.pt"] if n <= 3 else []
    (event,) = read(log).events
    assert (event.kind, event.step, event.metric) == ("overfitting", 300, "val_loss")
    assert event.message.endswith("out/3.pt")
