"""What a page says of one run: its verdict, result, charts, incidents and settings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from runwatch.core import formatting
from runwatch.core.snapshot import Event, Kind, RunSnapshot
from runwatch.plot.viewport import Trace
from runwatch.report import tables
from runwatch.report.page.blocks import Block, Chart, Heading, Section, Sentence, Table
from runwatch.report.page.quotes import quotes
from runwatch.wording import events, metrics, panes
from runwatch.wording.advice import advice
from runwatch.wording.clauses import Clause, Tone
from runwatch.wording.verdict import verdict

_MOST_OPEN_SETTINGS = 20
_MOST_GRID_CELLS = 30  # each way


class Room(NamedTuple):
    """How many of each a run may have."""

    charts: int
    incidents: int
    stages: int
    metrics: int
    settings: int


ALONE = Room(charts=12, incidents=40, stages=100, metrics=40, settings=300)
AMONG_OTHERS = Room(charts=2, incidents=6, stages=10, metrics=0, settings=20)


def opening(run: RunSnapshot, now: float) -> Iterator[Block]:
    yield Sentence(verdict(run, now), is_strong=True)
    if text := advice(run):
        yield Sentence([Clause(text)])
    if run.sweep is not None:
        title, grid = tables.sweep(run.sweep)
        yield from (Heading(title), *_listing(_corner(grid)))
    elif run.kind is Kind.TRAINING:
        # Whoever reads the page cannot give the flag that would find the memory.
        has_memory = run.memory.peak_bytes or run.host_memory.peak_bytes
        unknown = None if has_memory else panes.memory_title(run)
        yield Table((), [row for row in tables.figures_of(run, now) if row[0] != unknown])


def details(run: RunSnapshot, room: Room) -> Iterator[Block]:
    if run.sweep is None:
        yield from _listing(tables.stages_of(run, room.stages))
        yield from _charts(run, room.charts)
    yield from _incidents(run, room.incidents)
    if room.metrics and run.metrics and run.sweep is None:
        yield Heading("Metrics")
        yield from _listing(tables.metrics_of(run, room.metrics))
    yield from (aside(f"Note: {remark}") for remark in tables.remarks(run))


def settings(title: str, config: Mapping[str, str], room: Room) -> Iterator[Block]:
    if config:
        blocks: list[Block] = [Table((), list(config.items())[: room.settings])]
        if (rest := len(config) - room.settings) > 0:
            blocks.append(aside(f"and {rest:,} more, which --json has"))
        count = Clause(f"{len(config):,}", Tone.QUIET)
        yield Section(title, blocks, count, is_open=len(config) <= _MOST_OPEN_SETTINGS)


def aside(text: str) -> Sentence:
    return Sentence([Clause(text, Tone.QUIET)])


def _listing(listing: tables.Listing) -> Iterator[Block]:
    if listing.rows:
        yield Table(listing.rows[0], listing.rows[1:], listing.to_right)
    if listing.rest:
        yield aside(listing.rest)


def _corner(grid: tables.Listing) -> tables.Listing:
    """A random search has a row and a column for each trial."""
    rows = [row[:_MOST_GRID_CELLS] for row in grid.rows[:_MOST_GRID_CELLS]]
    is_cut = max(len(grid.rows), len(grid.rows[0])) > _MOST_GRID_CELLS
    return grid._replace(rows=rows, rest="and more, which --summary has" if is_cut else "")


def _charts(run: RunSnapshot, most: int) -> Iterator[Chart]:
    """The first metric, the score, those that show an incident, and then the rest."""
    names = [name for name in metrics.listed(run) if not metrics.is_spare(run, name)]
    if not names:
        return
    showing = {event: metrics.showing(run, event) for event in run.last_stage_events}
    troubled = [showing[event] for event in events.worst_first(run.last_stage_events)]
    wanted = [names[0], run.score and run.score.key, *troubled]
    charted: set[str] = set()
    for name in (*wanted, *metrics.others(run, names, names[0])):
        if name not in names or name in charted or not most:
            continue
        together = metrics.together(run, name)
        curves = [series for series in together if series.points]
        charted |= {series.name for series in together}
        if curves:
            most -= 1
            own = [series.name for series in curves]
            is_from_zero = metrics.is_from_zero(run, name)
            yield Chart(
                ", ".join(own),
                run.progress.unit_name,
                [(series.name, Trace(series, is_from_zero=is_from_zero)) for series in curves],
                [event for event, seen in showing.items() if (seen or names[0]) in own],
            )


def _incidents(run: RunSnapshot, most: int) -> Iterator[Block]:
    shown = tables.worst_events(run, most)
    if not shown:
        return
    yield Heading("Incidents")
    lines = quotes(run, shown)
    for event in shown:
        yield Sentence(_incident(event, run), is_strong=True)
        yield from [lines[event]] if event in lines else []
    if rest := len(run.events) - len(shown):
        yield aside(f"and {formatting.plural(rest, 'lesser event')}")


def _incident(event: Event, run: RunSnapshot) -> Sequence[Clause]:
    what = f"{events.mark(event)} {events.located(event, events.unit_of(event, run))}"
    clauses = (
        Clause(what, events.TONES[event.severity]),
        Clause(events.stage_of(event, run)),
        Clause(event.message),
        Clause(events.line_of(event.place, run), Tone.QUIET),
    )
    return [clause for clause in clauses if clause.text]
