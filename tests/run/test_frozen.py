"""A snapshot never changes once it is handed out."""

import copy
import dataclasses
import json
import pickle
import random
from collections.abc import Mapping

import numpy as np
import pytest

from runwatch.core.frozen import Deferred
from runwatch.core.options import Options
from runwatch.run.run import Run
from support.logs import records
from support.runs import NOW, outside, read, steps, values


def contents(thing):
    """All that can be reached from it, copied into values that can be compared."""
    if isinstance(thing, np.ndarray):
        return thing.tobytes()
    if isinstance(thing, Deferred):
        return contents(thing())
    if dataclasses.is_dataclass(thing):
        return [contents(getattr(thing, field.name)) for field in dataclasses.fields(thing)]
    if isinstance(thing, Mapping):
        return [(key, contents(value)) for key, value in thing.items()]
    if isinstance(thing, tuple | list):
        return [contents(each) for each in thing]
    return repr(thing)


def json_line(step, loss, seconds):
    return json.dumps({"step": step, "loss": loss, "mem_gb": loss + 9, "elapsed": seconds}) + "\n"


def text_line(step, loss, seconds):
    return f"step {step}/900 | loss {loss:.4f} | lr 1e-3\n"


def bar_line(step, loss, seconds):
    clock = f"{seconds // 60:02}:{seconds % 60:02}"
    return f"\r{step // 9:3}%|█   | {step}/900 [{clock}<10:00, 1.00it/s, loss={loss:.3f}]"


@pytest.mark.slow
@pytest.mark.parametrize("line", [json_line, text_line, bar_line])
@pytest.mark.parametrize("seed", range(4))
def test_held_snapshots_stay_as_they_were_while_the_log_goes_on(line, seed):
    rng, run, held = random.Random(seed), Run("test", Options()), []
    feed, step, unwritten = run.open("test.log"), 1, b""
    for turn in range(60):
        match rng.choices(["grow", "revise", "resume", "replace", "set"], [8, 8, 1, 1, 1])[0]:
            case "grow":
                step += 1
            case "resume":
                step = rng.randint(1, step)
                unwritten += f"\nResuming from step {step}\n".encode()
            case "replace":
                feed.begin_again()
                step, unwritten = 1, b""
            case "set":
                unwritten += f"\nNamespace(batch_size={turn}, seed={turn}, lr=0.1)\n".encode()
        unwritten += line(step, round(rng.uniform(1, 3), 4), 2 * turn).encode()
        cut = len(unwritten) - rng.choice([0, 0, 1, 3])
        feed.write(unwritten[:cut], NOW - 200 + 2 * turn)
        unwritten = unwritten[cut:]
        if rng.random() < 0.5:
            feed.settle()
        snapshot = run.snapshot(outside())
        held.append((snapshot, contents(snapshot)))
    assert sum(bool(values(snapshot)) for snapshot, _ in held) > 40
    assert [turn for turn, (snapshot, was) in enumerate(held) if contents(snapshot) != was] == []


def test_a_step_that_is_logged_again_changes_only_later_snapshots():
    run = Run("test", Options())
    feed = run.open("test.log")
    feed.write(b"step 1 loss 9\nstep 1 loss 8\nstep 2 loss 7\n")
    before = run.snapshot(outside())
    feed.write(b"step 2 loss 6\n")
    after = run.snapshot(outside())
    assert (steps(before), values(before)) == ([1, 2], [8, 7])
    assert (steps(after), values(after)) == ([1, 2], [8, 6])


@pytest.mark.parametrize("name", ["metrics", "roles", "config"])
def test_a_mapping_cannot_be_written_to(name):
    with pytest.raises(TypeError):
        getattr(read(records(1, 5)), name)["loss"] = None


def test_a_snapshot_can_be_copied_and_sent_to_another_process():
    snapshot = read(records(1, 5))
    assert contents(pickle.loads(pickle.dumps(snapshot))) == contents(snapshot)
    assert contents(copy.deepcopy(snapshot)) == contents(snapshot)


def test_parts_that_are_first_read_later_tell_of_the_snapshots_own_moment():
    def lines(start, stop):
        return "".join(
            f"step {n} | loss 0.{99 - n}\nqueue depth is {n}\n" for n in range(start, stop)
        )

    run = Run("test", Options())
    feed = run.open("test.log")
    feed.write(lines(1, 9).encode())
    read_at_once, read_later = contents(run.snapshot(outside())), run.snapshot(outside())
    feed.write((lines(9, 20) + "free pages are 3\n" * 4).encode())
    run.snapshot(outside())
    assert read_later.line_kinds
    assert read_later.spare_metrics
    assert contents(read_later) == read_at_once
