import math

import pytest

from runwatch.core.snapshot import Eta, Memory, Progress, Throughput
from runwatch.core.units import Unit
from runwatch.wording import figures, panes, times
from runwatch.wording.clauses import sentence
from support.snapshots import GIB, NOW, training


def said(text):
    return sentence(text.headline + text.details)


@pytest.mark.parametrize(
    ("per_second", "text"),
    [
        (1.954, "1.95 steps/s"),
        (0.25, "4 s/step"),
        (1 / 90, "90 s/step"),
        (1 / 150, "2.5 min/step"),
        (1 / 9000, "2.5 h/step"),
        (12_345, "12.3k steps/s"),
    ],
)
def test_a_rate_is_given_the_easier_way_round(per_second, text):
    assert figures.rate(per_second, "step") == text


def test_almost_done_is_not_a_hundred_percent():
    assert (figures.percent(0.999), figures.percent(1)) == ("99%", "100%")


def test_a_thousand_thousand_is_a_million():
    assert figures.compact(999_999) == "1M"


def test_the_latest_value_is_nan_if_that_was_logged():
    assert figures.latest(training(metrics={"loss": [1, math.nan]}).metrics["loss"]) == "NaN"


def test_an_age_is_never_overstated_or_negative():
    ages = [times.ago(seconds) for seconds in (-30, 4, 19, 179)]
    assert ages == ["just now", "just now", "15s ago", "2m ago"]


def test_the_eta_comes_with_its_range():
    text = said(panes.progress(training(total=400, eta=Eta(3900, 3720, 4140)), NOW))
    assert text == "step 100 / 400 · 25% · ETA 1h 05m (1h 02m–1h 09m)"


def test_a_counter_of_tokens_is_shown_as_tokens():
    run = training(progress=Progress(Unit.TOKEN, 2e9), throughput=Throughput(128_000))
    assert said(panes.progress(run, NOW)).startswith("2B tokens")
    assert said(panes.throughput(run)).startswith("128k tok/s")


def test_a_pace_from_the_arrival_of_lines_says_so():
    run = training(throughput=Throughput(2, is_timed_on_arrival=True))
    assert "timed as lines arrive" in said(panes.throughput(run))


def test_headroom_needs_a_capacity():
    text = said(panes.memory(training(memory=Memory(10 * GIB))))
    assert text == "peak 10.0 GiB · capacity unknown: give --gpu-memory"


def test_figures_from_the_driver_are_labelled():
    assert "device" in panes.memory_title(training(memory=Memory(GIB, is_from_device=True)))
