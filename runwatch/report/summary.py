"""`--summary`: what the dashboard says, as a few lines of plain text."""

from collections.abc import Iterator

from runwatch.core import formatting
from runwatch.core.roles import Role
from runwatch.core.snapshot import Kind, RunSnapshot, Sweep
from runwatch.core.text import shortened
from runwatch.report.columns import aligned, page
from runwatch.wording import events, figures, panes, result, stages
from runwatch.wording.advice import advice
from runwatch.wording.clauses import sentence
from runwatch.wording.grid import grid
from runwatch.wording.verdict import verdict

# A summary is read at a glance; `--json` has everything.
MOST_METRICS = 8
MOST_EVENTS = 12
MOST_STAGES = 10
_LONGEST_NAME = 40


def summary(snapshot: RunSnapshot, now: float) -> str:
    lines = [snapshot.name, "  " + sentence(verdict(snapshot, now))]
    lines += [f"  {text}" for text in filter(None, [advice(snapshot)])]
    if snapshot.sweep is not None:
        lines += ["", *_sweep(snapshot.sweep)]
    elif snapshot.kind is Kind.TRAINING:
        for table in (
            aligned(list(_figures(snapshot, now))),
            _stages(snapshot),
            _metrics(snapshot),
        ):
            lines += ["", *table] if table else []
    for section in (_events(snapshot), list(_remarks(snapshot))):
        lines += ["", *section] if section else []
    return page(lines)


def _figures(run: RunSnapshot, now: float) -> Iterator[tuple[str, str]]:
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


def _stages(run: RunSnapshot) -> list[str]:
    if len(run.stages) < 2:
        return []
    rows = [["Stage", "state", "reached", "score", "best", "at"]]
    for stage in run.stages[-MOST_STAGES:]:
        row = stages.row(stage)
        name, key = (shortened(text, _LONGEST_NAME) for text in (stage.name, row.score_key))
        rows.append([name, row.state.text, row.length, key, row.best, row.best_place])
    if not any(stage.score for stage in run.stages[-MOST_STAGES:]):
        rows = [row[:3] for row in rows]
    rest = len(run.stages) - MOST_STAGES
    return aligned(rows, [4]) + ([f"  and {rest:,} before these"] if rest > 0 else [])


def _metrics(run: RunSnapshot) -> list[str]:
    if not run.metrics:
        return []
    leading = (run.series_for(role) for role in (Role.LOSS, Role.EVAL_LOSS, Role.SCORE))
    ordered = list(dict.fromkeys([*filter(None, leading), *run.metrics.values()]))
    rows = [["Metric", "last", "min", "max", "points"]]
    for series in ordered[:MOST_METRICS]:
        extremes = [
            "" if end is None else formatting.value(end) for end in (series.min, series.max)
        ]
        name = shortened(series.name, _LONGEST_NAME)
        rows.append([name, figures.latest(series), *extremes, f"{series.points:,}"])
    rest = len(ordered) - MOST_METRICS
    return aligned(rows, range(1, 5)) + ([f"  and {rest:,} more"] if rest > 0 else [])


def _events(run: RunSnapshot) -> list[str]:
    worst = events.pressing_first(run)[:MOST_EVENTS]
    rows = []
    for event in (event for event in run.events if event in worst):
        step = "" if event.step is None else figures.at_step(event.step, events.unit_of(event, run))
        line = events.line_of(event.place, run)
        message = f"{event.message} ({line})" if line else event.message
        rows.append([events.mark(event), events.stage_of(event, run), step, message])
    rest = len(run.events) - len(rows)
    return aligned(rows) + ([f"  and {formatting.plural(rest, 'lesser event')}"] if rest else [])


def _remarks(run: RunSnapshot) -> Iterator[str]:
    for remark in (*run.mistakes, *run.hints):
        yield f"  Note: {remark}"
    if run.skipped_lines:
        yield f"  Note: {formatting.plural(run.skipped_lines, 'line')} skipped; --explain shows why"


def _sweep(sweep: Sweep) -> list[str]:
    table = grid(sweep)
    title = f"{table.measurement or 'outcome'} by {table.down}"
    title += f" and {table.across}" if table.across else ""
    if table.fixed:
        held = ", ".join(f"{name}={value}" for name, value in table.fixed.items())
        title += f", where {held} (1 of {table.slices:,} slices)"
    rows = [[table.down, *table.columns, "fits"]]
    rows += [[row.label, *(cell.text for cell in row.cells), row.reach] for row in table.rows]
    if not sweep.failed_rows:
        rows = [row[:-1] for row in rows]
    return [f"  {title}", *aligned(rows, range(1, len(table.columns) + 1))]
