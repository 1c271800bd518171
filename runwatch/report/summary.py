"""`--summary`: what the dashboard says, as a few lines of plain text."""

from collections.abc import Iterator

from runwatch.core import formatting
from runwatch.core.roles import Role
from runwatch.core.snapshot import Kind, RunSnapshot, Sweep
from runwatch.core.text import shortened
from runwatch.report.columns import aligned, page
from runwatch.wording import events, figures, panes
from runwatch.wording.clauses import sentence
from runwatch.wording.grid import grid
from runwatch.wording.verdict import verdict

# A summary is read at a glance; `--json` has everything.
MOST_METRICS = 8
MOST_EVENTS = 12
_LONGEST_NAME = 40


def summary(snapshot: RunSnapshot, now: float) -> str:
    lines = [snapshot.name, "  " + sentence(verdict(snapshot, now))]
    if snapshot.sweep is not None:
        lines += ["", *_sweep(snapshot.sweep)]
    elif snapshot.kind is Kind.TRAINING:
        lines += ["", *aligned(list(_figures(snapshot, now))), "", *_metrics(snapshot)]
    for section in (_events(snapshot), list(_remarks(snapshot))):
        lines += ["", *section] if section else []
    return page(lines)


def _figures(run: RunSnapshot, now: float) -> Iterator[tuple[str, str]]:
    for title, text in (
        ("Progress", panes.progress(run, now)),
        ("Throughput", panes.throughput(run)),
        (panes.memory_title(run), panes.memory(run)),
    ):
        yield title, sentence(text.headline + text.details)
    if score := run.score:
        yield (
            "Score",
            f"{score.key} {formatting.value(score.latest)} · best {formatting.value(score.best)}",
        )


def _metrics(run: RunSnapshot) -> list[str]:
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
    worst = events.worst_first(run)[:MOST_EVENTS]
    rows = []
    for event in (event for event in run.events if event in worst):
        step = "" if event.step is None else figures.at_step(event.step, run.progress.unit)
        line = events.line_of(event.place, run)
        message = f"{event.message} ({line})" if line else event.message
        rows.append([events.mark(event), step, message])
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
