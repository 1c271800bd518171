import math
import re

import numpy as np
import pytest

from runwatch.core.series import Series
from runwatch.core.snapshot import EventKind
from runwatch.plot import plotter
from runwatch.plot.viewport import MOST_SMOOTHING, Viewport
from runwatch.tui.chart.figure import figure
from runwatch.tui.chart.style import StyledTrace
from runwatch.tui.drawing.gauges import sparkline
from runwatch.tui.drawing.line import Ink
from support.screens import BRAILLE, plain
from support.snapshots import event

SIZE = 65, 14


def series(values):
    return Series.of("loss", np.arange(len(values)), values)


def rows(drawn):
    """The plotting area alone."""
    return [plain(line)[drawn.plot_columns.start :] for line in drawn.lines[:-2]]


def test_braille_has_a_dot_wherever_the_picture_has_one():
    dots = np.random.default_rng(0).random((12, 120)) < 0.7
    bits = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
    expected = (dots.reshape(3, 4, 60, 2) * bits[None, :, None, :]).sum(axis=(1, 3))
    assert (plotter.braille(dots) == np.where(expected, 0x2800 + expected, ord(" "))).all()


@pytest.mark.parametrize("smoothing", [0, 1, MOST_SMOOTHING])
def test_one_spike_survives_a_million_points(smoothing):
    values = np.linspace(2, 1, 1_000_000)
    values[750_000] = 9
    drawn = figure([StyledTrace(series(values))], Viewport(smoothing=smoothing), SIZE)
    top = rows(drawn)[0]
    assert [found.start() for found in BRAILLE.finditer(top)] == pytest.approx(
        [len(top) * 0.75], abs=1.5
    )
    assert drawn.off_chart == [("↑", 9)]


def test_the_first_steps_do_not_flatten_the_curve():
    values = [1000, 300, 50, *np.linspace(2, 1, 997)]
    drawn = figure([StyledTrace(series(values))], Viewport(), SIZE)
    assert sum(bool(BRAILLE.search(row[10:])) for row in rows(drawn)) >= len(rows(drawn)) / 2


def test_a_diverging_end_stays_in_view():
    values = [*np.linspace(2, 1, 995), 5, 10, 20, 40, 80]
    assert not figure([StyledTrace(series(values))], Viewport(), SIZE).off_chart


def test_smoothing_leaves_the_raw_range_visible():
    drawn = figure([StyledTrace(series([0, 1] * 5000))], Viewport(smoothing=3), SIZE)
    inks = [{span.ink for span in line if BRAILLE.search(span.text)} for line in drawn.lines[:-2]]
    inks = list(filter(None, inks))
    assert len(inks) > 8
    assert inks[0] == inks[-1] == {Ink.RANGE}
    assert inks[len(inks) // 2] == {Ink.BLUE}


def test_a_smoothed_curve_without_its_range_is_a_thin_line():
    drawn = figure([StyledTrace(series([0, 1] * 5000), shows_range=False)], Viewport(), SIZE)
    assert sum(bool(BRAILLE.search(row[5:-5])) for row in rows(drawn)) <= 2


def test_a_stretch_of_nan_is_a_gap():
    values = [1.0] * 100 + [math.nan] * 100 + [1.0] * 100
    (line,) = filter(BRAILLE.search, rows(figure([StyledTrace(series(values))], Viewport(), SIZE)))
    assert not line[len(line) * 2 // 5 : len(line) * 3 // 5].strip()


def test_curves_that_coincide_are_both_seen():
    same = series(np.linspace(0, 1, 500))
    drawn = figure(
        [StyledTrace(same, Ink.BLUE), StyledTrace(same, Ink.ORANGE)], Viewport(smoothing=0), SIZE
    )
    inks = {span.ink for line in drawn.lines for span in line if BRAILLE.search(span.text)}
    assert inks == {Ink.BLUE, Ink.ORANGE}


def test_an_incident_is_marked_at_its_step():
    drawn = figure([StyledTrace(series([1] * 1001))], Viewport(), SIZE, [event(EventKind.NAN, 250)])
    assert drawn.x_at(plain(drawn.lines[-2]).index("✗")) == pytest.approx(250, abs=1000 / 60)


def test_a_label_stands_on_the_row_of_its_value():
    drawn = figure(
        [StyledTrace(series([0] * 5 + [30] * 10 + [50] * 5))], Viewport(smoothing=0), (65, 20)
    )
    (labelled,) = (line for line in map(plain, drawn.lines) if re.match(" *30┤", line))
    assert len(BRAILLE.findall(labelled)) > 20


def test_the_sparkline_of_mere_noise_is_level():
    noise = np.random.default_rng(0).normal(2, 0.01, 10_000)
    assert set(sparkline(series(noise), 10)) <= set("▃▄")


def test_a_sparkline_follows_its_series():
    assert sparkline(series([0, 1, 2, 3, 4, 5]), 6) == "▁▂▃▄▅▆"
    assert sparkline(series([3, 3, math.nan]), 3) == "──×"
