"""The pace as a metric, and which metrics get a small chart."""

from dataclasses import replace

import numpy as np
import pytest

from runwatch.core.series import Series
from runwatch.core.snapshot import EventKind, Throughput
from runwatch.wording import figures, metrics, pace
from support.snapshots import event, training

STEPS = np.arange(1.0, 401)
FALLING = list(1 / STEPS)


def paced(rates, typical, present=None, **fields):
    series = Series.of("steps/s", np.arange(1.0, len(rates) + 1), rates)
    return training(throughput=Throughput(present or typical, typical, rates=series), **fields)


def small_charts(run):
    names = list(metrics.listed(run))
    return metrics.others(run, names, names[0])


@pytest.mark.parametrize(
    ("per_second", "figure", "unit"),
    [(4, 4, "steps/s"), (0.25, 4, "s/step"), (1 / 240, 4, "min/step"), (1 / 14_400, 4, "h/step")],
)
def test_the_pane_the_list_and_the_chart_give_one_pace(per_second, figure, unit):
    run = paced([per_second] * 10, per_second)
    curve = metrics.listed(run)[f"~{unit}"]
    assert figures.speed(run) == f"{figure} {unit}"
    assert metrics.latest(run, curve) == str(figure)
    assert curve.values == pytest.approx(figure)


def test_a_slow_moment_does_not_change_the_unit():
    run = paced([2, 2, 0.4], typical=2, present=0.5)
    assert figures.speed(run) == "0.5 steps/s"
    assert metrics.latest(run, metrics.listed(run)["~steps/s"]) == "0.5"


@pytest.mark.parametrize("count", [102, 100_001])
def test_the_rounding_of_a_clock_does_not_show_in_the_curve(count):
    curve = pace.series(paced(np.resize([1.5, 2.5], count), 2))
    assert curve.values == pytest.approx(2, rel=0.01)
    assert curve.steps[-1] == count


def test_a_short_dip_keeps_its_place_and_depth():
    rates = np.full(5000, 2.0)
    rates[3000] = 0.5
    curve = pace.series(paced(rates, 2, events=(event(EventKind.DIP, 3000),)))
    assert curve.min == 0.5
    assert curve.steps[curve.values.argmin()] == 3001


def test_a_lasting_dip_is_not_taken_for_jitter_and_blurred():
    rates = np.full(60, 2.0)
    rates[30:32] = 0.1
    assert list(pace.series(paced(rates, 2)).values) == list(rates)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("consumed_samples", STEPS**2),
        ("EarlyStopping counter", STEPS % 5),
        ("num_bad_epochs", STEPS % 5),
        ("patience", STEPS % 5),
        ("data_time", STEPS % 7),
        ("eta", 1 / STEPS),
        ("verstrichen", 3 * STEPS + STEPS % 2),
        ("left", 400 - STEPS),
        ("wd", STEPS * 0),
        ("mem", np.where(STEPS < 5, 10, 60 + STEPS % 2)),
    ],
)
def test_a_counter_a_clock_or_a_flat_line_gets_no_small_chart(name, values):
    assert small_charts(training(metrics={"loss": FALLING, name: list(values)})) == []


@pytest.mark.parametrize("name", ["lr", "mem", "accuracy"])
def test_a_straight_line_that_is_news_gets_one(name):
    assert small_charts(training(metrics={"loss": FALLING, name: list(STEPS)})) == [name]


def test_a_logged_rate_gets_one_only_where_no_pace_is_measured():
    run = training(metrics={"loss": FALLING, "tok/s": list(STEPS % 7)})
    assert small_charts(run) == ["tok/s"]
    assert small_charts(replace(run, throughput=paced([1, 2, 3], 2).throughput)) == ["~steps/s"]


def test_a_metric_that_repeats_another_gets_none():
    wavy = list(STEPS % 7)
    run = training(metrics={"loss": FALLING, "ce_loss": FALLING, "kl": wavy, "mean_kl": wavy})
    assert small_charts(run) == ["kl"]


def test_the_pace_comes_after_what_was_logged_unless_it_is_in_trouble():
    run = paced([1, 2, 3], 2, metrics={"loss": FALLING, "kl": list(STEPS % 7)})
    assert small_charts(run) == ["kl", "~steps/s"]
    slowed = replace(run, events=(event(EventKind.SLOWDOWN, 2),))
    assert small_charts(slowed) == ["~steps/s", "kl"]


def test_a_steady_pace_gets_none():
    assert small_charts(paced([2, 2.01, 1.99, 2], 2)) == []
