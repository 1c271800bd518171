"""A run's tables, as rows of text, for the summary and for a page."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from runwatch.core import formatting
from runwatch.core.roles import Role
from runwatch.core.snapshot import Event, RunSnapshot, Sweep
from runwatch.core.text import shortened
from runwatch.wording import events, figures, panes, result, stages
from runwatch.wording.clauses import sentence
from runwatch.wording.grid import grid

_LONGEST_NAME = 40


class Listing(NamedTuple):
    """The first row has the headings. `rest` counts what there was no room for."""

    rows: Sequence[Sequence[str]] = ()
    to_right: Container[int] = ()
    rest: str = ""


def figures_of(run: RunSnapshot, now: float) -> Iterator[tuple[str, str]]:
    texts = {"Progress": panes.progress(run, now), "Throughput": panes.throughput(run)}
    if panes.is_memory_worth_showing(run):
        texts[panes.memory_title(run)] = panes.memory(run)
    for title, text in texts.items():
        yield title, sentence(text.headline + text.details)
    if (downtime := run.throughput.downtime_seconds) and run.throughput.goodput is not None:
        useful = f"{figures.percent(run.throughput.goodput)} of the wall clock was useful"
        yield (
            "Downtime",
            f"{formatting.duration(downtime)} on outages and repeated steps · {useful}",
        )
    for title, clauses in result.rows(run):
        yield title, sentence(clauses)


def stages_of(run: RunSnapshot, most: int) -> Listing:
    if len(run.stages) < 2:
        return Listing()
    rows = [["Stage", "state", "reached", "score", "best", "at"]]
    for stage in run.stages[-most:]:
        row = stages.row(stage)
        name, key = (shortened(text, _LONGEST_NAME) for text in (stage.name, row.score_key))
        rows.append([name, row.state.text, row.length, key, row.best, row.best_place])
    if not any(stage.score for stage in run.stages[-most:]):
        rows = [row[:3] for row in rows]
    rest = len(run.stages) - most
    return Listing(rows, [4], f"and {rest:,} before these" if rest > 0 else "")


def metrics_of(run: RunSnapshot, most: int) -> Listing:
    if not run.metrics:
        return Listing()
    leading = (run.series_for(role) for role in (Role.LOSS, Role.EVAL_LOSS, Role.SCORE))
    ordered = list(dict.fromkeys([*filter(None, leading), *run.metrics.values()]))
    rows = [["Metric", "last", "min", "max", "points"]]
    for series in ordered[:most]:
        extremes = [
            "" if end is None else formatting.value(end) for end in (series.min, series.max)
        ]
        name = shortened(series.name, _LONGEST_NAME)
        rows.append([name, figures.latest(series), *extremes, f"{series.points:,}"])
    rest = len(ordered) - most
    return Listing(rows, range(1, 5), f"and {rest:,} more" if rest > 0 else "")


def worst_events(run: RunSnapshot, most: int) -> list[Event]:
    """In the order in which they began."""
    worst = events.pressing_first(run)[:most]
    return [event for event in run.events if event in worst]


def remarks(run: RunSnapshot) -> Iterator[str]:
    yield from (*run.mistakes, *run.hints)
    if run.skipped_lines:
        yield f"{formatting.plural(run.skipped_lines, 'line')} skipped; --explain shows why"


def sweep(results: Sweep) -> tuple[str, Listing]:
    """With its title."""
    table = grid(results)
    title = f"{table.measurement or 'outcome'} by {table.down}"
    title += f" and {table.across}" if table.across else ""
    if table.fixed:
        held = ", ".join(f"{name}={value}" for name, value in table.fixed.items())
        title += f", where {held} (1 of {table.slices:,} slices)"
    rows = [[table.down, *table.columns, "fits"]]
    rows += [[row.label, *(cell.text for cell in row.cells), row.reach] for row in table.rows]
    if not results.failed_rows:
        rows = [row[:-1] for row in rows]
    return title, Listing(rows, range(1, len(table.columns) + 1))
