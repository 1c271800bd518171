"""Files that are written again, and runs of several files."""

import json

import pytest

from runwatch.core.options import Options
from runwatch.core.roles import Role
from runwatch.run.run import Run
from support.runs import NOW, as_bytes, kinds, outside, steps, values


@pytest.fixture
def run():
    return Run("test", Options())


def write(feed, log):
    feed.write(as_bytes(log))
    feed.settle()


def rewrite(feed, log):
    feed.begin_again()
    write(feed, log)


def lines(first, last):
    return [f"step {step} loss {1 + 1 / step}" for step in range(first, last + 1)]


def document(first, last):
    return json.dumps({"log": [{"step": n, "loss": 1} for n in range(first, last + 1)]}, indent=1)


def outcome(run):
    snapshot = run.snapshot(outside())
    return steps(snapshot), kinds(snapshot), snapshot.records


def test_rewritten_document_adds_only_its_news(run):
    feed = run.open("a")
    write(feed, document(1, 5))
    rewrite(feed, document(1, 8)[:90])
    assert outcome(run) == ([1, 2, 3, 4, 5], [], 5)
    rewrite(feed, document(1, 8))
    rewrite(feed, document(4, 9))
    assert outcome(run) == (list(range(1, 10)), [], 9)


def test_table_rewritten_with_a_wider_header_is_no_restart(run):
    feed = run.open("a")
    write(feed, "step,loss\n1,3\n2,2\n")
    rewrite(feed, "step,val_loss,loss\n1,6,3\n2,,2\n3,5,1\n")
    assert outcome(run) == ([1, 2, 3], [], 3)


def test_status_that_is_rewritten_before_it_goes_quiet_is_not_lost(run):
    feed = run.open("a")
    for step in (1, 2, 3):
        feed.write(json.dumps({"step": step, "loss": 1}, indent=1).encode())
        feed.begin_again()
    assert outcome(run) == ([1, 2, 3], [], 3)


def test_truncation_keeps_the_history(run):
    feed = run.open("a")
    write(feed, lines(1, 3))
    rewrite(feed, lines(4, 5))
    loss = run.snapshot(outside()).series_for(Role.LOSS)
    assert outcome(run) == ([1, 2, 3, 4, 5], [], 5)
    assert [loss.place(index).is_current for index in (2, 3)] == [False, True]


def test_new_attempt_with_the_same_seed_is_a_restart(run):
    feed = run.open("a")
    write(feed, [*lines(1, 9), "ValueError: bad batch"])
    rewrite(feed, lines(1, 2))
    assert outcome(run)[:2] == ([1, 2], ["error", "restart"])
    assert run.snapshot(outside()).state == "running"


def test_line_that_was_read_too_early_is_replaced(run):
    feed = run.open("a")
    write(feed, "step 1 loss 0.9876\nstep 2 loss 0.8")
    assert values(run.snapshot(outside())) == [0.9876, 0.8]
    write(feed, "765\n")
    snapshot = run.snapshot(outside())
    assert (values(snapshot), snapshot.records) == ([0.9876, 0.8765], 2)


def test_joined_files_give_the_downtime(run):
    write(run.open("a"), [f"[10:00:{n:02}] step {n} loss 1" for n in range(1, 10)])
    write(run.open("b"), [f"[10:30:{n + 3:02}] step {n} loss 1" for n in range(6, 12)])
    (event,) = run.snapshot(outside()).events
    assert (event.kind, event.place.source, event.lost_seconds) == ("restart", "b", 1800)


@pytest.mark.parametrize(("stderr_age", "state"), [(0, "failed"), (3600, "running")])
def test_error_on_stderr_is_the_runs_unless_it_went_on(run, stderr_age, state):
    log, errors = run.open("a.out"), run.open("a.err", "stderr")
    log.modified_at, errors.modified_at = NOW, NOW - stderr_age
    write(log, lines(1, 3))
    write(errors, ["KeyError: 'label'"])
    assert run.snapshot(outside()).state == state


def test_folder_of_validation_events_gives_the_evaluation_loss(run):
    write(run.open("train/events", "train"), lines(1, 4))
    write(run.open("validation/events", "validation"), ["step 4 loss 7"])
    assert values(run.snapshot(outside()), Role.EVAL_LOSS) == [7]


def test_bar_on_stderr_paces_the_records_on_stdout(run):
    write(run.open("a.out"), [f"{{'loss': 1.5, 'epoch': 0.{n}}}" for n in (1, 2, 3)])
    bars = (f"\r 10%|█  | {n}/100 [00:{n:02}<09:00,  1.00s/it]" for n in range(1, 36))
    write(run.open("a.err", "stderr"), "".join(bars))
    snapshot = run.snapshot(outside())
    assert (steps(snapshot), snapshot.progress.fraction) == ([0.1, 0.2, 0.3], 0.35)
    assert snapshot.eta.seconds == pytest.approx(65, rel=0.05)


def test_state_is_the_newest_attempts(run):
    write(run.open("a"), [*lines(1, 3), "KeyError: 'label'"])
    write(run.open("b"), ["loading data"])
    assert run.snapshot(outside()).state == "running"
