import math
import re

import pytest

from runwatch.core.cause import Cause, CauseKind
from runwatch.core.snapshot import (
    Eta,
    EventKind,
    Gpu,
    Kind,
    Memory,
    RunSnapshot,
    State,
    Throughput,
)
from runwatch.tui.controller import MANY_RUNS
from support.runs import read
from support.screens import BRAILLE, frame, piloted, tiles
from support.snapshots import GIB, NOW, event, sweep, training

SMALL = 80, 24
LINE = {"loss": [float(step) for step in range(1, 1001)]}
FILLING = {f"m{number}": [3, 3] for number in range(4)}  # so that the list stands beside the chart
CURVES = {
    name: [start / step for step in range(1, 101)]
    for start, name in enumerate(("loss", "alpha", "beta", "gamma"), 1)
}


def complete_run(name="run"):
    return training(
        name,
        {"loss": [3 - step / 1000 for step in range(1, 1241)], "lr": [1e-4] * 1240},
        total=2000,
        eta=Eta(3900, 3600, 4200),
        throughput=Throughput(steps_per_second=1.95),
        memory=Memory(60 * GIB, 80 * GIB, headroom_bytes=20 * GIB),
        events=(event(EventKind.DIP, 915, depth=0.68, lost_seconds=120, run=name),),
    )


def test_all_five_answers_fit_the_smallest_terminal():
    text = frame(complete_run(), size=SMALL)
    for answer in ("Running", "done in 1h 05m", "1,240 / 2,000", "1.95 steps/s", "dip −68%"):
        assert answer in text
    assert "headroom 20.0 GiB" in text
    assert "loss 1.76" in text
    assert len(BRAILLE.findall(text)) > 30


@pytest.mark.parametrize("keys", ["", "m", "e", "l", "f", "o", "?", "2", "3"])
@pytest.mark.parametrize("size", [(2, 2), (20, 5), (63, 15), SMALL, (133, 37), (250, 70)])
def test_tiles_cover_the_screen_once(size, keys):
    runs = complete_run(), sweep([({"size": "s"}, {"ms": 1.0})]), RunSnapshot("new", "new")
    covered = [
        (x, y)
        for tile in tiles(*runs, keys=keys, size=size)
        for x in tile.region.column_range
        for y in tile.region.line_range
    ]
    assert sorted(covered) == [(x, y) for x in range(size[0]) for y in range(size[1])]
    frame(*runs, keys=keys, size=size)


def test_a_large_terminal_gets_more_charts():
    run = training(metrics=CURVES)
    assert frame(run, size=SMALL).count("└") == 1
    assert frame(run, size=(160, 45)).count("└") == 4


def test_an_empty_pane_says_why_and_names_the_flag():
    text = frame(training())
    for reason in ("--total-steps", "pace unknown"):
        assert reason in text


def test_a_run_with_no_memory_figure_gives_that_room_to_the_other_panes():
    top = frame(training(), size=SMALL).splitlines()[2]
    assert "Memory" not in top
    assert top.index("╭ Throughput") == 40


def test_panes_with_no_gauge_have_no_empty_rows():
    assert frame(training(), size=(160, 45)).splitlines()[5].startswith("╰")


def test_a_plain_bar_adds_one_row_to_them():
    assert frame(training(total=200), size=(160, 45)).splitlines()[6].startswith("╰")


@pytest.mark.parametrize("size", [SMALL, (160, 45)])
def test_short_lists_leave_the_whole_width_to_the_chart(size):
    text = frame(training(), size=size)
    assert re.search(r"^╭ loss 0.01 ─+╮$", text, re.MULTILINE)
    assert re.search(r"^╭ Metrics ─+╮╭ Events ─+╮$", text, re.MULTILINE)


def test_small_charts_fill_the_column_that_the_lists_leave():
    text = frame(training(metrics=CURVES), size=(160, 45))
    assert all(f"│╭ {name} " in text for name in ("alpha", "beta", "gamma"))


def test_nothing_moves_as_the_choice_does():
    run = training(metrics={"loss": CURVES["loss"], "alpha": CURVES["alpha"], "flat": [1, 1]})
    layouts = {
        tuple(tile.region for tile in tiles(run, keys=keys, size=(160, 45)))
        for keys in ("", "j", "j j")
    }
    assert len(layouts) == 1


def test_unmatched_gpus_are_shown_outside_the_verdict():
    gpus = (Gpu("H100", 79 * GIB, 80 * GIB),)
    _, verdict, *rest = frame(training(memory=Memory(unmatched_gpus=gpus))).splitlines()
    assert "not matched" in "".join(rest)
    assert "79.0 / 80.0 GiB" in "".join(rest)
    assert "GiB" not in verdict


def test_a_long_cause_is_shown_whole():
    cause = "RuntimeError: " + " ".join(f"word{number}" for number in range(16))
    text = frame(training(state=State.FAILED, reason=cause), size=SMALL)
    assert cause in " ".join(text.split())


def test_a_queued_job_shows_why_it_waits():
    text = frame(RunSnapshot("j", "j", state=State.PENDING, reason="queued for Resources"))
    assert "Waiting · queued for Resources" in text


def test_a_preview_shows_the_latest_values_but_no_verdict():
    text = frame(training(loading=0.25))
    assert "25% of its history" in text
    assert "step 100" in text
    assert "Running" not in text


def test_hints_mistakes_and_notices_are_shown():
    run = training(hints=("try python -u",), mistakes=("no key nll",))
    text = frame(run, notices=["Slurm does not answer"])
    assert all(remark in text for remark in ("python -u", "no key nll", "Slurm does not answer"))


def test_n_p_and_digits_switch_runs_and_tell_the_watcher():
    with piloted(*(training(name, {f"in_{name}": [1, 2]}) for name in "abc")) as screen:
        for key, name in zip("npp2", "bacb", strict=True):
            screen.press(key)
            assert re.findall("in_(.)", screen.text)[0] == name
            assert screen.watcher.focused == name


def test_news_is_drawn_without_a_key():
    with piloted(training(metrics={"loss": [1, 2]})) as screen:
        screen.watcher.publish(training(metrics={"loss": [1, 2, 7.654]}))
        screen.see(r"loss 7\.654")


def test_the_strip_counts_trouble_in_runs_that_it_has_no_room_for():
    names = [f"a-run-with-a-long-name-{number}" for number in range(MANY_RUNS - 1)]
    runs = [*map(training, names[:-1]), training(names[-1], state=State.OOM)]
    assert re.search(r"\+\d more ✗ 1", frame(*runs, size=SMALL).splitlines()[0])


def test_j_and_k_choose_the_metric_that_is_charted():
    run = training(metrics={"loss": [1, 2], "alpha": [3, 4], "beta": [5, 6]})
    assert "╭ beta 6" in frame(run, keys="j j", size=SMALL)
    assert "╭ alpha 4" in frame(run, keys="j j k", size=SMALL)


def test_the_filter_finds_one_metric_among_hundreds():
    run = training(metrics={f"layer{number}/norm": [0, number] for number in range(500)})
    assert "╭ layer437/norm 437" in frame(run, keys="/ 4 3 7 enter", size=SMALL)
    assert "no metric matches" in frame(run, keys="/ z enter")
    assert "╭ layer0/norm" in frame(run, keys="/ z enter escape")


def test_long_names_lose_their_groups_only_where_they_can_still_be_told_apart():
    names = ("teacher/token_accepted", "verifier/token_accepted", "teacher/learning_rates")
    short = {letter: [3, 3] for letter in "abcdef"}  # so that the sparklines stay
    text = frame(training(metrics={name: [1, 2] for name in names} | short), size=SMALL)
    assert re.findall(r"││ [▸ ](\S+) +2 ", text) == [
        "t/token…ccepted",
        "v/token…ccepted",
        "learning_rates",
    ]


def test_long_words_take_their_usual_short_forms_before_a_name_is_cut():
    names = ("validation mean IoU", "group0_learning_rate")
    text = frame(training(metrics={name: [1, 2] for name in names} | FILLING), size=SMALL)
    assert re.findall(r"││ [▸ ](.+?) +2 ", text) == ["val mean IoU", "group0_lr"]


def test_a_single_point_is_not_called_smoothed_and_has_no_fractions_of_a_step():
    text = frame(training(metrics={"loss": [30]}))
    assert "smoothed" not in text
    assert "1.05" not in text


def test_the_events_say_what_to_do_about_a_death():
    lines = [f"step={step} loss={1 / step:.3f}" for step in range(1, 21)]
    run = read([*lines, "OSError: [Errno 28] No space left on device"], silent_for=600)
    assert "Free some space" in frame(run, size=SMALL)


def test_the_advice_on_a_death_gets_its_room_before_lesser_events_do():
    dips = tuple(event(EventKind.DIP, step) for step in range(1, 30))
    run = training(
        metrics=CURVES | FILLING,
        state=State.FAILED,
        cause=Cause(CauseKind.STORAGE, "no space"),
        events=(*dips, event(EventKind.ERROR, 100)),
    )
    assert "Free some space" in frame(run, size=SMALL)
    assert "no checkpoint." in frame(run, size=(160, 45))


def test_the_border_says_how_the_chart_is_drawn():
    assert "lightly smoothed · by step ╯" in frame(training())
    assert "smoothed 2 of 5 · by time ╯" in frame(training(), keys="+ x")


def test_a_message_is_not_cut_inside_a_word():
    pause = event(EventKind.DIP, 5, "it waits a while at 594 steps from now")
    text = frame(
        training(metrics=CURVES | dict.fromkeys("abcdefgh", (1, 2)), events=(pause,)), size=(80, 20)
    )
    assert "at 594…" in text


def test_both_losses_share_a_chart():
    run = training(metrics={"loss": [4, 3, 2, 1], "eval_loss": [None, 5, None, 6]})
    assert re.search("╭ . loss 1  . eval_loss 6", frame(run))


def test_the_cursor_reads_exact_values_point_by_point():
    run = training(metrics={"loss": [1.2345678, 2.3456789, 3.4567891]})
    text = frame(run, keys="left left")
    assert "loss 2.3456789" in text
    assert "╰ step 2 " in text


def test_zoom_halves_the_view_and_pan_moves_it():
    def ticks(keys):
        lines = frame(training(metrics=LINE), keys=f"m {keys}").splitlines()
        return [int(tick.replace(",", "")) for tick in re.findall(r"[\d,]+", lines[-3])]

    assert (ticks("z")[0], ticks("z")[-1]) == (500, 1000)
    assert (ticks("z [ [")[0], ticks("z [ [")[-1]) == (250, 750)
    assert ticks("z Z") == ticks("z escape") == ticks("")


def test_x_goes_through_the_axes_that_the_log_has():
    run = training(metrics=LINE)
    assert "30m" in frame(run, keys="x")
    assert "epoch ╯" in frame(run, keys="x x")
    assert frame(run, keys="x x x") == frame(run)


def test_a_log_scale_has_ticks_at_powers_of_ten():
    run = training(metrics={"loss": [1, 10, 100, 1000, 10_000]})
    rows = {
        label: row
        for row, line in enumerate(frame(run, keys="y").splitlines())
        for label in re.findall(r"(\S+)┤", line)
    }
    assert abs((rows["1"] - rows["10"]) - (rows["10"] - rows["100"])) <= 1


@pytest.mark.parametrize(
    "values",
    [
        [1.0],
        [0.0] * 50,
        [7.0] * 5000,
        [math.nan] * 3,
        [1.0, math.inf, -math.inf, math.nan],
        [1.7e308, -1.7e308] * 400,
        [1.7e308] * 3,
        [5e-324, 1e-320, 0.0],
        [-3.0, -2.0, -1.0],
        [1e15, 1e15 + 1],
    ],
    ids=lambda values: f"{values[0]}x{len(values)}",
)
@pytest.mark.filterwarnings("error")
def test_any_series_can_be_drawn(values):
    runs = [training(name, {"loss": values, "mem": values}) for name in "ab"]
    usage, rates = runs[0].metrics["mem"], runs[0].metrics["loss"]
    runs[0] = training(
        "a",
        {"loss": values},
        memory=Memory(GIB, 2 * GIB, usage=usage),
        throughput=Throughput(rates=rates),
    )
    for keys in ("", "y", "left left z + +", "x z [", "f", "o y left"):
        text = frame(*runs, keys=keys, size=SMALL)
        if any(map(math.isfinite, values)):
            assert BRAILLE.search(text) or re.search("[┤│] *[•AB●]", text)


def test_markup_in_a_log_is_shown_as_it_is():
    name, key, cause = "[bold]run[red]", "[/]odd[red]", "Error: [/] [link=x]"
    crash = event(EventKind.ERROR, 2, cause, run=name)
    run = training(name, {key: [1, 2]}, state=State.FAILED, reason=cause, events=(crash,))
    with piloted(run) as screen:
        for press in "defo":
            screen.press(press)
            assert name in screen.text
            assert key in screen.text


def test_wide_characters_keep_the_borders_in_line():
    with piloted(training("実験", {"損失" * 20: [1, 2]}), size=SMALL) as screen:
        assert all(line[-1] in "│╮╯" for line in screen.lines[2:-1])


@pytest.mark.slow
def test_ascii_mode_draws_every_screen_with_nothing_else():
    runs = complete_run("a"), training("b", state=State.OOM), sweep([({"n": "1"}, {"ms": 1.0})])
    with piloted(*runs, ascii_only=True) as screen:
        for key in ("d", "left", "e", "f", "o", "?", "3", "/"):
            screen.press(key)
            assert screen.text.isascii()


def test_a_file_with_no_metrics_says_so():
    text = frame(RunSnapshot("t", "t", kind=Kind.TEXT, state=State.RUNNING, last_write_at=NOW))
    assert "no metrics found" in text


@pytest.mark.slow
def test_the_mouse_chooses_runs_and_metrics_and_zooms():
    runs = training("first", LINE), training("second", LINE | {"alpha": [5] * 1000})
    with piloted(*runs, size=SMALL) as screen:
        screen.click("second")
        screen.click("alpha")
        screen.see("╭ alpha 5")
        screen.wheel((20, 12), -1)
        screen.see("zoom 2×")
        screen.click((20, 12))
        screen.see(r"╰ step \d+")
        screen.click("help")
        screen.see("Everywhere")
