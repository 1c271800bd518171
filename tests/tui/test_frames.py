"""Whole screens, against the text in `frames/`.

After a change that is meant, run these with RUNWATCH_REWRITE_FRAMES=1 and read the diff.
"""

import os
import random
import time
from dataclasses import replace
from pathlib import Path

import pytest

from runwatch.core.result import Result, Score
from runwatch.core.series import Series
from runwatch.core.snapshot import Eta, EventKind, Memory, State, Throughput
from support.screens import frame
from support.snapshots import GIB, NOW, SECONDS_PER_STEP, event, staged, sweep, training

FRAMES = Path(__file__).parent / "frames"
TOTAL, SPIKE, DIP = 1000, 240, range(400, 420)
# The keys that lead to each screen, and the text that shows that its part of the log was read.
SCREENS = {
    "dashboard": ("", ""),
    "fleet": ("f", ""),
    "ranking": ("b", ""),
    "comparison": ("o", ""),
    "events": ("e", f"step={DIP.start} "),
    "log": ("l", "step=600 "),
    "sweep": ("4", ""),
    "roles": ("j r enter", ""),
    "help": ("?", ""),
}
# The same for a job of several stages, and for one that has only a progress bar.
OTHER_SCREENS = {
    "job": ("folds", ""),
    "stages": ("folds", "s"),
    "stage": ("folds", "s g enter"),
    "stage-comparison": ("folds", "s o"),
    "bar": ("bar", ""),
}


@pytest.fixture(autouse=True)
def in_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


def job(folder, name, steps, lr, has_trouble=False):
    """Its loss falls faster the higher `lr` is, and it holds 60 of 80 GiB."""
    noise, numbers = random.Random(name), range(1, steps + 1)
    trend = [1 + 3 / (1 + step * lr * 50) for step in numbers]
    losses = [round(loss + noise.random() / 10, 4) for loss in trend]
    rates = [1 / SECONDS_PER_STEP / (1 + (has_trouble and step in DIP)) for step in numbers]
    events = ()
    if has_trouble:
        losses[SPIKE - 1] = 3.5
        events = (
            event(EventKind.LOSS_SPIKE, SPIKE, "loss rose from 1.7 to 3.5", run=name),
            event(
                EventKind.DIP,
                DIP.start,
                "throughput fell 50% for 20 steps",
                run=name,
                depth=0.5,
                lost_seconds=40.0,
            ),
        )
    metrics = {
        "loss": losses,
        "eval_loss": [None if step % 100 else trend[step - 1] + 0.2 for step in numbers],
        "lr": [lr * (1 - step / TOTAL) for step in numbers],
        "mem": [60.0] * steps,
    }
    path = folder / f"{name}.log"
    path.write_text("".join(f"step={at} loss={loss}\n" for at, loss in enumerate(losses, 1)))
    run = training(name, metrics, total=TOTAL, path=path, events=events, config={"lr": str(lr)})
    left = (TOTAL - steps) * SECONDS_PER_STEP
    pace = replace(Series.of("steps/s", numbers, rates), axes=run.metrics["loss"].axes)
    return replace(
        run,
        eta=Eta(left, 0.9 * left, 1.1 * left),
        throughput=Throughput(rates[-1], rates[0], rates=pace),
        memory=Memory(60 * GIB, 80 * GIB, headroom_bytes=20 * GIB, usage=run.metrics["mem"]),
    )


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    failed = replace(
        job(folder, "low-lr", 350, 1e-4),
        state=State.FAILED,
        reason="RuntimeError: NCCL timed out",
        last_write_at=NOW - 600,
        eta=Eta(),
    )
    grid = [
        (
            {"batch": str(batch), "length": str(length)},
            "OOM" if batch * length > 32_768 else {"step_ms": batch * length / 100},
        )
        for batch in (8, 16, 32)
        for length in (512, 1024, 2048)
    ]
    troubled = job(folder, "baseline", 600, 3e-4, has_trouble=True)
    return troubled, job(folder, "high-lr", 800, 1e-3), failed, sweep(grid)


@pytest.fixture(scope="module")
def folds(tmp_path_factory):
    """The third of five is under way, and the first was troubled and stopped early."""
    folder, made = tmp_path_factory.mktemp("folds"), []
    for fold, (steps, lr) in enumerate([(700, 3e-4), (TOTAL, 4e-4), (600, 5e-4)], 1):
        run = job(folder, "cv", steps, lr, has_trouble=fold == 1)
        best = run.metrics["eval_loss"].last
        run = replace(run, score=Score("eval_loss", best, best, False, best_step=steps))
        result = Result(f"out/fold{fold}/best.pt", patience_left=3, stopped_early=fold == 1)
        made.append(replace(run, result=result, state=State.FINISHED if fold < 3 else run.state))
    left = (400 + 2 * TOTAL) * SECONDS_PER_STEP
    return staged(*made, total=5, fraction=2.6 / 5, eta=left)


@pytest.fixture(scope="module")
def bar(tmp_path_factory):
    run = job(tmp_path_factory.mktemp("bar"), "resample", 600, 0)
    progress = replace(run.progress, own_unit="file")
    return replace(run, metrics={}, roles={}, memory=Memory(), progress=progress)


both_sizes = pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids="{0[0]}x{0[1]}".format)


@both_sizes
@pytest.mark.parametrize("screen", SCREENS)
def test_a_screen_looks_as_it_did(runs, screen, size):
    keys, until = SCREENS[screen]
    if screen == "log" and size[1] == 45:  # a shorter page comes first, before the size is known
        until = "step=561 "
    compare(frame(*runs, keys=keys, size=size, until=until), screen, size)


@both_sizes
@pytest.mark.parametrize("screen", OTHER_SCREENS)
def test_a_screen_of_another_kind_of_job_looks_as_it_did(request, screen, size):
    run, keys = OTHER_SCREENS[screen]
    compare(frame(request.getfixturevalue(run), keys=keys, size=size), screen, size)


def compare(text, screen, size):
    drawn = "".join(f"{line.rstrip()}\n" for line in text.splitlines())
    path = FRAMES / f"{screen}-{size[0]}x{size[1]}.txt"
    if os.environ.get("RUNWATCH_REWRITE_FRAMES"):
        path.write_text(drawn, encoding="utf-8")
    assert drawn == path.read_text(encoding="utf-8")
