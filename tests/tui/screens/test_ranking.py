"""Labels, the ranking, means in the overlay, and the key that writes a page."""

import re
from pathlib import Path

import pytest

from runwatch.core.errors import UsageError
from runwatch.core.snapshot import State
from runwatch.report.page.write import write_page
from support.screens import frame, piloted
from support.snapshots import replace, scored, staged
from support.sweeps import grid, trial

SMALL = 80, 24
RUNS = grid({0.1: [0.5, 0.6, 0.7], 0.2: [0.9, 0.8, 0.85]})


def rates(text):
    return re.findall(r"│ [▸ ] \d=? +(0\.\d) ", text)


def test_the_fleet_opens_with_the_dead_under_their_labels_and_one_key_ranks_it():
    dead = replace(trial(6, 0.9, 3, state=State.FAILED, lr=0.3, seed=0), reason="KeyError: x")
    assert re.search(r"▸ lr=0.3 seed=0 +✗ failed", frame(*RUNS, dead, size=SMALL))
    text = frame(*RUNS, dead, keys="b", size=SMALL)
    assert rates(text) == ["0.2", "0.1"]
    assert re.search(r"0\.8500 +0\.05 +3", text)
    assert re.search("lr=0.3 seed=0 +failed at step 3, KeyError: x", text)


def test_another_metric_and_its_other_end():
    assert "By last loss, lowest first" in frame(*RUNS, keys="b m")
    assert rates(frame(*RUNS, keys="b m")) == ["0.2", "0.1"]
    assert rates(frame(*RUNS, keys="b m r")) == ["0.1", "0.2"]


def test_the_fleets_filter_takes_labels_and_limits_the_ranking():
    text = frame(*RUNS, keys="/ r = 0 . 1 enter b")
    assert re.findall(r"│ [▸ ] \d +(0\.\d{4}) ", text) == ["0.6000"]


def test_enter_opens_the_best_run_or_fold_of_the_row():
    assert "best 0.7" in frame(*RUNS, keys="b j enter")
    assert "best 0.9" in frame(staged(scored(0.5), scored(0.9), scored(0.7)), keys="b enter")


def test_the_overlay_draws_seeds_as_a_mean_or_apart():
    assert re.findall(r"[A-F] ━ (lr=\S+ \S+)", frame(*RUNS, keys="o")) == ["lr=0.1 ×3", "lr=0.2 ×3"]
    assert len(re.findall(r"[A-F] ━ lr=\S+ seed=", frame(*RUNS, keys="o a"))) == 6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "names"), [("b", "012345"), ("space space", "01"), ("j enter", "1")], ids=str
)
def test_a_page_is_of_what_is_on_screen(keys, names):
    written = []
    with piloted(*RUNS, write_page=lambda *arguments: written.append(arguments)) as screen:
        screen.press(*keys.split(), "W", "enter")
        screen.see(r"Wrote runwatch-\d+-\d+\.html")
    ((runs, _, _),) = written
    assert "".join(run.name for run in runs) == names


@pytest.mark.slow
def test_a_page_gets_the_name_that_is_typed_and_none_on_escape(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with piloted(*RUNS, write_page=write_page) as screen:
        screen.press("W", "escape", "W", "ctrl+u", *"a.md", "enter")
        screen.see("Wrote a.md")
    assert [path.name for path in tmp_path.iterdir()] == ["a.md"]
    assert "lr=0.2 wins" in Path("a.md").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("error", [UsageError("no room"), ValueError("no room")], ids=repr)
def test_a_page_that_cannot_be_written_is_one_line(error):
    def fail(*_):
        raise error

    with piloted(*RUNS, write_page=fail) as screen:
        screen.press("W", "enter")
        screen.see("no room")
        assert "Fleet" in screen.text
