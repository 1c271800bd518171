"""Stages, results and spare numbers on the screen."""

import re
from collections import UserDict

import pytest

from runwatch.core.result import Result
from runwatch.core.series import Series
from runwatch.core.snapshot import Eta, EventKind, Progress, RunSnapshot
from support.screens import frame, piloted
from support.snapshots import event, replace, scored, staged, training

SPIKE = event(EventKind.LOSS_SPIKE, 2, "it jumped")
JOB = staged(
    scored(0.5, events=(SPIKE,)),
    scored(0.9),
    scored(0.7),
    training(total=200),
    total=5,
    fraction=0.7,
    eta=600,
)


def test_the_list_has_each_best_score_and_their_mean():
    text = frame(JOB, keys="s", size=(80, 24))
    assert re.search(r"fold 2 +✓ finished +step 3 / 3 .* 0\.9000 +step 2", text)
    assert re.search(r"▸ fold 4 +● running +step 100 / 200", text)
    assert "0.7 ± 0.2 over 3 finished" in text


def test_enter_opens_a_stage_and_escape_comes_back():
    text = frame(JOB, keys="s k k enter")
    assert "fold 2 › ✓ Finished" in text
    assert "best 0.9 at step 2" in text
    assert re.search("▸ fold 2 ", frame(JOB, keys="s k k enter escape"))
    assert "fold 4 of 5" in frame(JOB, keys="s k k enter d")


def test_an_open_stage_has_only_its_own_events():
    assert "it jumped" in frame(JOB, keys="s g enter e")
    assert "no incidents found" in frame(JOB, keys="s k enter e")


def test_another_run_does_not_inherit_the_open_stage():
    other = staged(scored(0.1), scored(0.2), key="other")
    assert "›" not in frame(JOB, other, keys="s g enter n").splitlines()[1]


def test_stages_are_overlaid_all_or_as_picked():
    assert "Overlay of 4 stages" in frame(JOB, keys="o")
    text = frame(JOB, training("other"), keys="s g space j space o")
    assert re.findall(r"[A-F] ━ (fold \d)", text) == ["fold 1", "fold 3"]
    assert "Overlay of 2 runs" in frame(JOB, training("other"), keys="s space escape o")


def test_an_event_names_its_stage_and_is_marked_on_that_stages_chart_alone():
    marked = re.compile("└.*▲")
    assert re.search(r"loss spike +fold 1", frame(JOB))
    assert not marked.search(frame(JOB))
    assert re.search(r"fold 1 +2 +▲ loss spike", frame(JOB, keys="e"))
    assert marked.search(frame(JOB, keys="s g enter"))
    assert re.search(r"fold 1 ›.*step 2 · loss spike", frame(JOB, keys="e c"), re.DOTALL)


def test_the_fleet_has_the_share_and_the_eta_of_the_whole_job():
    assert re.search(r"4/5 .* ~70% .* ~10m", frame(JOB, keys="f"))
    uncounted = staged(scored(0.5), training(total=200, eta=Eta(120)))
    assert "≥2m" in frame(uncounted, keys="f")
    assert "50%" not in frame(uncounted, keys="f")


@pytest.mark.parametrize("keys", ["s", "s enter", "s space o", "s G enter e"])
def test_a_log_with_no_training_has_no_stage_to_open(keys):
    assert "›" not in frame(RunSnapshot("text", "text"), keys=keys)


@pytest.mark.parametrize("size", [(24, 6), (40, 10), (80, 24), (200, 60)])
@pytest.mark.parametrize("keys", ["", "s", "s g enter", "s o", "e"])
def test_many_stages_fit_any_screen(size, keys):
    run = staged(*(scored(at / 100, events=(SPIKE,)) for at in range(70)))
    assert len(frame(run, keys=keys, size=size).splitlines()) <= size[1]


@pytest.mark.slow
def test_a_second_click_opens_a_stage_which_stays_open_as_the_job_goes_on():
    with piloted(staged(scored(0.5), training())) as screen:
        screen.press("s")
        screen.click("finished")
        screen.click("finished")
        screen.watcher.publish(JOB)
        screen.see("(?s)fold 1 ›.*it jumped")


def test_the_result_stands_apart_from_the_curves():
    run = scored(0.8, result=Result("out/[b]est.pt", final={"test acc": 0.75}))
    text = frame(run, size=(80, 24))
    assert "best 0.8 at step 2 · out/[b]est.pt" in text
    assert re.search(r"Test +test acc 0\.75", text)


def test_a_bar_alone_gets_no_empty_frame():
    progress = Progress(position=30, end=120, fraction=0.25, own_unit="file")
    text = frame(replace(training(), metrics={}, roles={}, progress=progress, eta=Eta(180)))
    assert "file 30 / 120" in text
    assert "ETA 3m" in text
    assert re.findall(r"╭ (\w+)", text) == ["Progress", "Throughput"]


def test_spare_numbers_follow_the_metrics_and_only_those_drawn_are_looked_up():
    looked_up = set()

    class Spares(UserDict):
        def __getitem__(self, name):
            looked_up.add(name)
            return super().__getitem__(name)

    spares = Spares({f"n{at}": Series.of(f"n{at}", [1, 2], [0, at + 0.5]) for at in range(150)})
    text = frame(training(spare_metrics=spares), keys="j j")
    assert "╭ n1 1.5" in text
    assert looked_up == set(re.findall(r"\bn\d+", text))
