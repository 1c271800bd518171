"""Pages are read back by parsers of HTML and of Markdown."""

import math
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt

from runwatch.core.errors import UsageError
from runwatch.core.series import Series
from runwatch.core.snapshot import EventKind, State
from runwatch.report.page.svg import COLUMNS
from runwatch.report.page.write import write_page
from support.logs import write
from support.screens import BRAILLE
from support.snapshots import NOW, event, scored, staged, sweep, training
from support.sweeps import grid, trial

FORMATS = pytest.mark.parametrize("suffix", ["html", "md"])
MARKUP = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "![a](http://example.org/a.png) www.example.org",
    "**bold** _slanted_ ~~struck~~ &amp; \\*",
    "example.org train.py",
    "a | b \\| c",
    "``` `x` ````",
    "# 1. > -",
]


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.elements, self.text = source, [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        self.text += " " * (tag in ("td", "th"))

    def handle_data(self, data):
        self.text += data

    @property
    def tags(self):
        return {tag for tag, _ in self.elements}

    def paths(self, kind):
        return [own["d"] for tag, own in self.elements if tag == "path" and own["class"] == kind]


@pytest.fixture
def page(tmp_path):
    def written(runs, suffix="html"):
        write_page(runs, path := tmp_path / f"page.{suffix}", NOW)
        text = path.read_text(encoding="utf-8")
        return Parsed(MarkdownIt("gfm-like").render(text) if suffix == "md" else text)

    return written


def points(path):
    """Of a path with one part."""
    return np.array(re.findall(r"-?\d+", path), int).reshape(-1, 2).cumsum(axis=0)


@FORMATS
def test_one_run_has_its_verdict_result_incident_with_lines_and_settings(page, suffix, tmp_path):
    log = write(tmp_path / "run.log", "".join(f"text of line {n}.\n" for n in range(1, 10)))
    spike = event(EventKind.LOSS_SPIKE, 6, "loss jumped")
    text = page([scored(0.75, path=log, events=(spike,), config={"depth": "18"})], suffix).text
    for part in ("Finished", "best 0.75 at step 2", "loss spike at step 6 · loss jumped", "depth"):
        assert part in text
    assert re.findall(r"text of line (\d)", text) == list("34567")


@FORMATS
def test_an_incident_is_told_though_its_log_is_gone(page, suffix, tmp_path):
    run = training(path=tmp_path / "gone.log", events=(event(EventKind.NAN, 6, "it broke"),))
    assert "it broke · line 6" in page([run], suffix).text


@FORMATS
def test_many_runs_are_ranked_and_then_told_best_first(page, suffix):
    dead = replace(trial(9, 0.9, 3, state=State.FAILED, lr=3, seed=0), reason="KeyError: x")
    text = page([*grid({1: [0.5, 0.52], 2: [0.8, 0.82]}), dead], suffix).text
    assert "lr=2 wins by 0.3" in text
    assert "failed at step 3, KeyError: x" in text
    assert re.findall(r"lr=\d seed=\d \((\d)\)", text) == list("32109")
    assert text.count("mlp") == 1  # what all share


def test_seeds_are_drawn_as_a_mean_with_a_band(page):
    found = page(grid({1: [0.5, 0.6], 2: [0.8, 0.9]}))
    assert len(found.paths("band")) == 4  # two experiments, in the score and in the loss
    assert "lr=2 ×2" in found.text


@FORMATS
def test_folds_are_listed_and_overlaid(page, suffix):
    text = page([staged(scored(0.5), scored(0.9), scored(0.7))], suffix).text
    assert "mean best acc 0.7 ± 0.2" in text
    assert text.count("fold 1") == 3  # in the table, and in the legends of two charts


@FORMATS
def test_a_table_of_results_is_a_grid(page, suffix):
    rows = [({"batch": "8"}, {"ms": 12.5}), ({"batch": "16"}, "OOM")]
    assert re.search(r"8\s+12\.5.*16\s+OOM", page([sweep(rows)], suffix).text, re.DOTALL)


def test_html_needs_nothing_from_outside(page):
    found = page(grid({1: [0.5], 2: [0.8]}))
    assert "svg" in found.tags
    assert not re.search(r"src=|href=|url\(|@import|<script", found.source)


def test_markdown_has_its_charts_in_code_blocks(page):
    blocks = re.findall(r"<pre>(.*?)</pre>", page([training()], "md").source, re.DOTALL)
    assert [len(BRAILLE.findall(block)) > 50 for block in blocks] == [True]
    assert "loss by step" in blocks[0]


@FORMATS
@pytest.mark.parametrize("markup", MARKUP)
def test_text_from_a_log_stays_text(page, suffix, markup, tmp_path):
    def runs(text):
        log = write(tmp_path / "run.log", f"{text}\n")
        error = event(EventKind.ERROR, 1, text, run=text)
        fields = {"path": log, "events": (error,), "config": {text: text}, "hints": (text,)}
        run = training(text, {text: [1, 2]}, state=State.FAILED, reason=text, **fields)
        return [run, trial("other", 0.5)]

    for count in (1, 2):
        found, plain = (page(runs(text)[:count], suffix) for text in (markup, "plain"))
        assert found.tags - {"code"} == plain.tags - {"code"}
        assert len(found.paths("line")) == len(plain.paths("line"))
        assert found.text.count(markup) >= 6


def test_markdown_mentions_nobody(page):
    source = page([training(config={"owner": "@someone", "fixes": "#12"})], "md").source
    assert "<code>@someone</code>" in source
    assert "<code>#12</code>" in source


@FORMATS
def test_a_secret_in_a_name_or_a_quoted_line_is_hidden(page, suffix, tmp_path):
    log = write(tmp_path / "run.log", "login --password hunter2\nKeyError\n")
    run = training(path=log, events=(event(EventKind.ERROR, 2),))
    found = page([replace(run, name="lr=1,api_key=hunter2")], suffix)
    assert "login --password [hidden]" in found.text
    assert "hunter2" not in found.source


@pytest.mark.slow
def test_a_million_points_make_a_small_page_that_shows_every_spike(page):
    count, spikes = 1_000_000, np.array([7, 123_456, 500_001, 876_543, 999_990])
    losses = np.random.default_rng(0).uniform(1, 1.1, count)
    losses[spikes] = [2, 1e6, 1.5, 30, 2]
    series = Series.of("loss", np.arange(count, dtype=float), losses)
    run = replace(training(), metrics={"loss": series})
    found = page([run])
    assert len(found.source.encode()) < 100_000
    outline, line = (points(*found.paths(kind)) for kind in ("range", "line"))
    tops = outline[:COLUMNS]
    usual = np.median(tops[:, 1])
    raised = tops[tops[:, 1] < usual - 50, 0]
    assert raised == pytest.approx(spikes / count * (COLUMNS - 1), abs=1)
    assert len(line) == COLUMNS
    rows = re.findall("[│┤](.*)", page([run], "md").text)
    heights = np.array(
        [sum(bool(BRAILLE.match(row[at : at + 1])) for row in rows) for at in range(64)]
    )
    for cell in (spikes / count * 64).astype(int):
        assert heights[max(cell - 1, 0) : cell + 2].max() > np.median(heights)


@pytest.mark.slow
def test_a_large_sweep_makes_a_page_of_under_a_megabyte(page):
    noise = np.random.default_rng(0)
    runs = [
        replace(run, metrics=training("", {k: noise.random(5000) for k in run.metrics}).metrics)
        for run in grid({lr: [0.5, 0.6] for lr in range(150)})
    ]
    found = page(runs)
    assert len(found.source.encode()) < 2**20
    assert "and 50 more, which --rank has" in found.text


def test_a_line_breaks_where_the_values_are_nan(page):
    (line,) = page([training(metrics={"loss": [1, 2, math.nan, 3, 4]})]).paths("line")
    assert line.count("M") == 2


@FORMATS
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "values", [[1], [0, 0], [math.nan] * 2, [1, math.inf], [-1e308, 1e308], [5e-324, 0]], ids=str
)
def test_any_values_can_be_drawn(page, suffix, values):
    runs = [training(f"net_seed{seed}", {"loss": values}) for seed in (1, 2)]
    found = page([*runs, training("other", {"loss": values})], suffix)
    assert "3 runs" in found.text
    assert not any(re.search("nan|inf", str(own)) for _, own in found.elements)


def test_a_log_that_is_being_read_is_not_written_over(tmp_path):
    log = write(tmp_path / "notes.md", "loss=1\n")
    with pytest.raises(UsageError, match="one of the logs"):
        write_page([training(path=log)], log, NOW)
    assert log.read_text() == "loss=1\n"
