"""Small logs whose every value follows from its step."""

import json


def loss_at(step):
    return round(1 + 100 / (step + 100), 6)


def record(step, **fields):
    row = {"step": step, "loss": loss_at(step), "elapsed_sec": 2 * step, **fields}
    return json.dumps(row) + "\n"


def records(first, last, **fields):
    return "".join(record(step, **fields) for step in range(first, last + 1))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def append(path, text):
    with path.open("ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def steps_of(snapshot):
    """The steps at which the run has a loss."""
    loss = snapshot.metrics.get("loss")
    return [int(step) for step in loss.steps] if loss else []
