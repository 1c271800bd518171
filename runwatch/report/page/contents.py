"""What a page holds, and in which order: the answer first, and each run's own story after it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from runwatch.core import formatting
from runwatch.core.axes import Axis
from runwatch.core.roles import Role
from runwatch.core.snapshot import RunSnapshot
from runwatch.core.version import VERSION
from runwatch.insight.compare.differences import comparable_series
from runwatch.insight.compare.labels import labels
from runwatch.insight.compare.means import averaged, band_of
from runwatch.insight.compare.ranking import Ranking, ranking
from runwatch.insight.compare.repeats import Training
from runwatch.insight.compare.settings import shared_settings
from runwatch.plot.viewport import Trace
from runwatch.report.page import one_run
from runwatch.report.page.blocks import Block, Chart, Heading, Page, Section, Sentence, Table
from runwatch.report.page.one_run import ALONE, AMONG_OTHERS, aside
from runwatch.wording import ranking as wording
from runwatch.wording.clauses import SEPARATOR, Clause
from runwatch.wording.verdict import state, state_counts

# These keep a page of any sweep under a megabyte.
_MOST_ROWS, _MOST_RANKED_RUNS, _MOST_OTHER_RUNS = 100, 24, 12
_MOST_OVERLAID_SCORES = 3
_MOST_CURVES = 6  # one for each colour


def page_of(runs: Sequence[RunSnapshot], now: float) -> Page:
    found = ranking(runs)
    written = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(now))
    date = aside(f"As of {written}, by runwatch {VERSION}")
    if len(runs) == 1:
        return Page(runs[0].name, [date, *_of_one(runs[0], found, now)])
    return Page(formatting.plural(len(runs), "run"), [date, *_of_many(runs, found, now)])


def _of_one(run: RunSnapshot, found: Ranking, now: float) -> Iterator[Block]:
    yield from one_run.opening(run, now)
    if sum(len(table.rows) for table in found.tables) > 1:  # the trials of one log
        yield from _tables(found)
    yield from _overlays(found, {}, is_of_stages=True)
    yield from one_run.details(run, ALONE)
    yield from one_run.settings("Settings", run.config, ALONE)


def _of_many(runs: Sequence[RunSnapshot], found: Ranking, now: float) -> Iterator[Block]:
    names = dict(zip((run.key for run in runs), labels(runs), strict=True))
    yield Sentence(state_counts(runs))
    yield from _tables(found)
    yield from _overlays(found, names)
    shared = shared_settings([run.config for run in runs])
    yield from one_run.settings("Settings that all share", shared, ALONE)
    ranked = dict.fromkeys(each.owner for each in _best_first(found))
    others = dict.fromkeys([*(each.owner for each, _ in found.unranked), *runs])
    shown = [*ranked][:_MOST_RANKED_RUNS] + [r for r in others if r not in ranked][
        :_MOST_OTHER_RUNS
    ]
    yield Heading("Each run")
    for run in shown:
        own = {name: text for name, text in run.config.items() if name not in shared}
        label = names[run.key]
        blocks = [
            *one_run.opening(run, now),
            *one_run.details(run, AMONG_OTHERS),
            *one_run.settings("Its own settings", own, AMONG_OTHERS),
        ]
        title = label if label == run.name or label.endswith(")") else f"{label} ({run.name})"
        is_open = run is shown[0] or run.cause is not None
        yield Section(title, blocks, state(run), is_open, is_listed=True)
    if rest := len(runs) - len(shown):
        yield aside(f"and {formatting.plural(rest, 'more run')}")


def _tables(found: Ranking) -> Iterator[Block]:
    for sheet in wording.sheets(found):
        yield Heading(sheet.title)
        yield from [Sentence([sheet.verdict], is_strong=True)] if sheet.verdict else []
        to_right = () if sheet.figure is None else (sheet.figure,)
        yield Table(sheet.headings, sheet.rows[:_MOST_ROWS], to_right)
        if (rest := len(sheet.rows) - _MOST_ROWS) > 0:
            yield aside(f"and {rest:,} more, which --rank has")
    yield from (Sentence([Clause(remark)]) for remark in wording.remarks(found))


def _best_first(found: Ranking) -> list[Training]:
    rows = (row for table in found.tables for row in table.rows)
    return list({each.run.key: each for row in rows for each, _ in row.members}.values())


def _overlays(
    found: Ranking, names: Mapping[str, str], is_of_stages: bool = False
) -> Iterator[Chart]:
    """For each score, its curves and those of the loss, of the best experiments."""
    for measure in [*dict.fromkeys(each.measure for each in found.tables)][:_MOST_OVERLAID_SCORES]:
        tables = tuple(table for table in found.tables if table.measure == measure)
        trainings = _best_first(replace(found, tables=tables))
        own = {each.run.key: each.run.name for each in trainings} if is_of_stages else names
        runs = averaged(trainings, own)
        if len(runs) == 1:  # a mean with nothing beside it says less than its members
            runs = [replace(each.run, name=own.get(each.run.key, each.name)) for each in trainings]
        loss = runs[0].roles.get(Role.LOSS)
        for metric in dict.fromkeys([measure.key, *([loss.key] if loss else [])]):
            yield from _overlay(runs, metric)


def _overlay(runs: Sequence[RunSnapshot], metric: str) -> Iterator[Chart]:
    best = runs[:_MOST_CURVES]
    pairs = zip(best, comparable_series(best, metric, Axis.STEP), strict=True)
    drawn = [(run, series) for run, series in pairs if series and series.points]
    if len(drawn) > 1:
        traces = [(run.name, Trace(series, band=band_of(run, series))) for run, series in drawn]
        remarks = [f"{len(drawn)} of {len(runs):,} shown"] * (len(drawn) < len(runs))
        remarks += ["×n is the mean of n"] * any(trace.band for _, trace in traces)
        unit = drawn[0][0].progress.unit_name
        yield Chart(metric, unit, traces, is_overlay=True, remark=SEPARATOR.join(remarks))
