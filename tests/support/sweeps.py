"""Runs of a sweep, whose scores follow from what the test says."""

from runwatch.core.result import Score
from runwatch.core.snapshot import State
from support.logs import write
from support.snapshots import training

STEPS = 10
BASE = {"model": "mlp", "epochs": "10", "batch_size": "32"}


def trial(name, best, steps=STEPS, key="acc", state=None, **settings):
    """Its score at step N is `best` * N / 10, its loss 1 less that, and it finishes at step 10."""
    scores = [best * step / STEPS for step in range(1, steps + 1)]
    return training(
        str(name),
        {"loss": [1 - score for score in scores], key: scores},
        total=STEPS,
        state=state or (State.FINISHED if steps == STEPS else State.RUNNING),
        score=Score(key, scores[-1], scores[-1], higher_is_better=True),
        config=BASE | {name: str(value) for name, value in settings.items()},
    )


def grid(bests):
    """From each learning rate to the best score of each of its seeds. Runs are named by number."""
    cells = [(lr, seed, best) for lr, own in bests.items() for seed, best in enumerate(own)]
    return [trial(at, best, lr=lr, seed=seed) for at, (lr, seed, best) in enumerate(cells)]


def write_grid(folder, bests):
    """The same as logs, each in a numbered folder."""
    for run in grid(bests):
        settings = ", ".join(f"{name}={text!r}" for name, text in run.config.items())
        lines = [f"Namespace({settings}, output_dir='out/{run.name}')"]
        for epoch, score in enumerate(run.metrics["acc"].values, 1):
            lines.append(f"Epoch {epoch}/{STEPS} train_loss={1 - score:.4f} val_acc={score:.4f}")
        write(folder / run.name / "train.log", "\n".join(lines) + "\n")
    return folder
