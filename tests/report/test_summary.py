import re

from runwatch.core.snapshot import EventKind, State
from runwatch.report.summary import MOST_EVENTS, MOST_METRICS, MOST_STAGES, summary
from support.snapshots import NOW, event, replace, scored, staged, sweep, training


def test_it_has_the_verdict_the_figures_and_the_line_of_each_event():
    nan = event(EventKind.NAN, 2, "the loss became NaN")
    text = summary(training(metrics={"loss": [4, 1, 2]}, total=6, events=(nan,)), NOW)
    assert text.startswith("run\n  ● Running")
    assert "step 3 / 6 · 50%" in text
    assert re.search("loss +2 +1 +4 +3\n", text)
    assert re.search(r"step 2 +the loss became NaN \(line 2\)", text)


def test_long_lists_are_cut_but_keep_the_loss_and_the_worst_event():
    metrics = {f"m{number}": [1] for number in range(MOST_METRICS + 2)} | {"loss": [1]}
    dips = [event(EventKind.DIP, step) for step in range(2, MOST_EVENTS + 6)]
    run = training(metrics=metrics, events=(event(EventKind.NAN, 1, "the worst"), *dips))
    text = summary(run, NOW)
    for part in ("\n  loss ", "and 3 more", "the worst", "and 5 lesser events"):
        assert part in text


def test_a_sweep_is_a_grid():
    rows = [({"size": "s", "n": "1"}, {"ms": 1.5}), ({"size": "s", "n": "2"}, "OOM")]
    rows += [({"size": "l", "n": n}, "OOM") for n in "12"]
    assert re.search(r"s +1\.5 +OOM +up to 1\n +l +OOM +OOM +none", summary(sweep(rows), NOW))


def test_skipped_lines_are_counted():
    assert "2 lines skipped; --explain" in summary(training(skipped_lines=2), NOW)


def test_nothing_in_it_acts_on_a_terminal():
    run = training("a\x1b[2Jb", state=State.FAILED, reason="x\x1b]0;title\ay")
    assert summary(run, NOW).replace("\n", "").isprintable()


def test_the_latest_stages_are_listed_and_an_event_names_its_own():
    first = scored(0.01, events=(event(EventKind.DIP, 2, "it slowed"),))
    text = summary(staged(first, *(scored(0.5) for _ in range(MOST_STAGES + 1))), NOW)
    assert re.search(r"fold 3 +✓ finished +step 3 / 3 +acc +0\.5000 +step 2", text)
    assert "and 2 before these" in text
    assert re.search("fold 1 +step 2 +it slowed", text)


def test_a_bar_alone_has_no_empty_parts():
    text = summary(replace(training(total=200), metrics={}), NOW)
    assert [line.split()[0] for line in text.splitlines()[3:]] == ["Progress", "Throughput"]
