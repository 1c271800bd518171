"""The sample logs, read by the real engine and walked through at random."""

import random
from importlib.resources import files

import pytest

import runwatch
from runwatch.sample_logs.demo import simulated_jobs
from runwatch.tui.keys import BINDINGS
from support.screens import frame

pytestmark = pytest.mark.slow

KEYS = [
    key
    for bindings in BINDINGS.values()
    for binding in bindings
    for key in binding.keys
    if binding.action not in ("quit", "suspend", "switch_theme")
]


@pytest.fixture(scope="module")
def runs():
    samples = sorted(map(str, files("runwatch.sample_logs").iterdir()))
    logs = [path for path in samples if path.endswith((".csv", ".json", ".jsonl", ".log"))]
    with simulated_jobs(keeps_writing=False) as simulated:
        return [*map(runwatch.read, logs), *runwatch.read_all(*simulated)]


@pytest.mark.filterwarnings("error")
def test_every_screen_of_every_sample_can_be_drawn(runs):
    for run in runs:
        for keys in ("", "e", "f", "o", "b"):
            assert "q quit" in frame(run, keys=keys, size=(80, 24))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(20))
def test_no_keys_at_any_size_break_the_screen(runs, seed):
    chance = random.Random(seed)
    watched = chance.sample(runs, chance.randint(1, len(runs)))
    size = chance.randint(20, 180), chance.randint(4, 50)
    frame(*watched, keys=" ".join(chance.choices(KEYS, k=40)), size=size)
