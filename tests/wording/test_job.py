"""What is said of a job of several stages, and of its result."""

import math

import pytest

from runwatch.core.result import Result, Score
from runwatch.core.snapshot import Eta, EventKind, Progress, State, Throughput
from runwatch.wording import figures, panes, result
from runwatch.wording.clauses import fitted, sentence
from runwatch.wording.verdict import badge, verdict
from support.snapshots import NOW, event, scored, staged, training

UNDER_WAY = training(total=200, eta=Eta(120))


def said(run, now=NOW):
    progress = panes.progress(run, now)
    return sentence([*verdict(run, now), *progress.headline, *progress.details])


def achieved(run):
    return {title: sentence(clauses) for title, clauses in result.rows(run)}


def test_a_counted_job_says_when_all_will_be_done():
    text = said(staged(scored(0.5), UNDER_WAY, total=5, fraction=0.3, eta=840))
    for part in ("fold 2 of 5", "all done in ~14m", "job ~30%, ETA ~14m", "fold ETA 2m"):
        assert part in text


@pytest.mark.parametrize("total", [None, 5])
def test_the_eta_of_one_stage_is_not_passed_off_as_the_jobs(total):
    text = said(staged(scored(0.5), UNDER_WAY, total=total))
    assert "this fold done in 2m" in text
    assert "all done" not in text


@pytest.mark.parametrize(("total", "eta"), [(None, None), (5, None), (5, 30)])
def test_nothing_is_late_between_stages(total, eta):
    run = staged(scored(0.5), scored(0.6, eta=Eta(0, 0, 1)), total=total, eta=eta)
    text = said(run, NOW + 60)
    assert ("fold 2 of 5 done" if total else "fold 2 done · another may follow") in text
    assert "due" not in text
    assert "ETA" not in text


def test_a_deadline_is_held_against_the_whole_job():
    last = training(total=200, eta=Eta(120, deadline=NOW + 600))
    assert "may miss the deadline" in said(staged(scored(0.5), last, total=5, eta=840))
    assert "deadline" not in said(staged(scored(0.5), last))


def test_trouble_in_earlier_stages_is_only_counted():
    troubles = event(EventKind.NAN, 2), event(EventKind.DIP, 3, depth=0.5)
    run = staged(scored(0.5, events=troubles, state=State.FAILED), UNDER_WAY)
    assert "fold 1 failed · 2 incidents in earlier folds" in said(run)
    assert "NaN" not in said(run)
    assert badge(run).text == "●"


def test_an_early_stop_is_marked_where_the_end_is_inferred():
    stopped = Result(stopped_early=True)
    assert "Finished · stopped early" in said(scored(0.5, result=stopped))
    assert "~stopped early" in said(scored(0.5, result=stopped, state_is_inferred=True))
    assert "stopped early" not in said(scored(0.5))


def test_the_result_has_its_place_checkpoint_patience_and_tests():
    found = Result("out/best.pt", patience_left=2, final={"test acc": 0.75})
    assert achieved(scored(0.8, result=found, state=State.RUNNING)) == {
        "Score": "acc 0.4 · best 0.8 at step 2 · out/best.pt · patience 2 left",
        "Test": "test acc 0.75",
    }
    assert "patience" not in achieved(scored(0.8, result=found))["Score"]


def test_the_mean_says_how_many_stages_it_covers():
    run = staged(scored(0.5), scored(0.9), scored(0.7), UNDER_WAY)
    assert achieved(run) == {
        "Folds": "mean best acc 0.7 ± 0.2 over 3 finished · fold 2 leads with 0.9"
    }


@pytest.mark.parametrize("plural", ["rounds", "batches", "queries", "epochs", "days"])
def test_a_count_goes_by_the_logs_own_word(plural):
    word = {"batches": "batch", "queries": "query"}.get(plural, plural[:-1])
    run = training(progress=Progress(position=3, end=9, own_unit=word), throughput=Throughput(2))
    assert f"{word} 3 / 9" in said(run)
    assert figures.speed(run) == f"2 {plural}/s"


def test_a_finished_job_with_no_count_says_how_many_stages_it_had():
    run = staged(scored(0.5), scored(0.7), state=State.FINISHED)
    assert said(run).startswith("✓ Finished · 2 folds · ")
    assert "over both" in achieved(run)["Folds"]


def test_stages_with_one_score_have_no_deviation_and_no_leader():
    run = staged(*[scored(0.1)] * 3, state=State.FINISHED)
    assert achieved(run)["Folds"] == "best acc 0.1 in all 3"


def test_a_score_that_has_become_nan_does_not_show_its_last_number():
    run = training(metrics={"acc": [0.8, 0.4, math.nan]}, score=Score("acc", 0.4, 0.8, True))
    assert achieved(run)["Score"] == "acc NaN · best 0.8"


@pytest.mark.parametrize("width", [50, 100, 400])
def test_many_results_are_counted_rightly_however_few_fit(width):
    run = training(result=Result(final={f"test f1 of class {n}": 0.5 for n in range(20)}))
    ((_, clauses),) = result.rows(run)
    assert fitted(clauses, width)[-1].text == "all 20 in --json"
