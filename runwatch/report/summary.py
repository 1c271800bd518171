"""`--summary`: what the dashboard says, as a few lines of plain text."""

from runwatch.core import formatting
from runwatch.core.snapshot import Kind, RunSnapshot
from runwatch.report import tables
from runwatch.report.columns import aligned, page
from runwatch.wording import events, figures
from runwatch.wording.advice import advice
from runwatch.wording.clauses import sentence
from runwatch.wording.verdict import verdict

# A summary is read at a glance; `--json` has everything.
MOST_METRICS = 8
MOST_EVENTS = 12
MOST_STAGES = 10


def summary(snapshot: RunSnapshot, now: float) -> str:
    lines = [snapshot.name, "  " + sentence(verdict(snapshot, now))]
    lines += [f"  {text}" for text in filter(None, [advice(snapshot)])]
    if snapshot.sweep is not None:
        title, grid = tables.sweep(snapshot.sweep)
        lines += ["", f"  {title}", *_lines(grid)]
    elif snapshot.kind is Kind.TRAINING:
        for table in (
            aligned(list(tables.figures_of(snapshot, now))),
            _lines(tables.stages_of(snapshot, MOST_STAGES)),
            _lines(tables.metrics_of(snapshot, MOST_METRICS)),
        ):
            lines += ["", *table] if table else []
    notes = [f"  Note: {remark}" for remark in tables.remarks(snapshot)]
    for section in (_events(snapshot), notes):
        lines += ["", *section] if section else []
    return page(lines)


def _lines(listing: tables.Listing) -> list[str]:
    return aligned(listing.rows, listing.to_right) + ([f"  {listing.rest}"] if listing.rest else [])


def _events(run: RunSnapshot) -> list[str]:
    rows = []
    for event in tables.worst_events(run, MOST_EVENTS):
        step = "" if event.step is None else figures.at_step(event.step, events.unit_of(event, run))
        line = events.line_of(event.place, run)
        message = f"{event.message} ({line})" if line else event.message
        rows.append([events.mark(event), events.stage_of(event, run), step, message])
    rest = len(run.events) - len(rows)
    return aligned(rows) + ([f"  and {formatting.plural(rest, 'lesser event')}"] if rest else [])
