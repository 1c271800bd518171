"""The fleet's table."""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass

from runwatch.core import formatting
from runwatch.core.roles import Role
from runwatch.core.snapshot import RunSnapshot, Severity, State
from runwatch.tui.drawing.box import SIDES, aside, box, title
from runwatch.tui.drawing.gauges import progress_bar, sparkline
from runwatch.tui.drawing.line import (
    TONE_INKS,
    Ink,
    Line,
    Span,
    clause_line,
    inked,
    joined,
)
from runwatch.tui.drawing.names import told_apart
from runwatch.tui.drawing.table import Column, table
from runwatch.tui.views.fleet_order import Order
from runwatch.wording import events, figures, job
from runwatch.wording.clauses import Clause
from runwatch.wording.verdict import STATES, badge, standing, state_counts

# The cells at the left of the box in which a click picks a run.
PICK_MARGIN = 4
# From this width on, the gauges are at their full size and incidents say where they were.
_WIDE = 130
_LEAST_INCIDENT_WIDTH = 13
_NEED_A_REASON = (State.PENDING, State.DISCONNECTED, State.FAILED, State.OOM, State.CANCELLED)
_UNIT_SUFFIXES = {"step": "", "token": " tok", "epoch": " ep", "sample": " smp", "record": " rec"}


@dataclass(frozen=True)
class Listing:
    runs: Sequence[RunSnapshot]
    shown: range
    chosen: int
    picked: Set[str]
    order: Order
    is_reversed: bool
    filter_text: str


def tally(runs: Sequence[RunSnapshot], picked: int, width: int) -> Line:
    clauses = [Clause(formatting.plural(len(runs), "run")), *state_counts(runs)]
    clauses += [Clause(f"{picked} picked")] if picked else []
    return [Span(" "), *clause_line(clauses, width - 2, Ink.STRONG)]


def panel(listing: Listing, now: float, size: tuple[int, int]) -> list[Line]:
    width = size[0] - SIDES
    lines = table(_columns(listing, now, width), width, listing.chosen - listing.shown.start)
    order = aside(listing.order + (", reversed" if listing.is_reversed else ""))
    wanted = [Span(f"/{listing.filter_text}", Ink.ACCENT)] if listing.filter_text else []
    place = f"{listing.chosen + 1} of {len(listing.runs)}"
    return box(lines, size, (joined([title("Fleet"), order]), wanted), ([], aside(place)))


def _columns(listing: Listing, now: float, width: int) -> list[Column]:
    runs = [listing.runs[at] for at in listing.shown]
    is_wide = width >= _WIDE
    chosen = listing.runs[listing.chosen]
    labels = told_apart(tuple(run.name for run in listing.runs), width // 3)
    # Runs that count the same thing share a unit of pace: that of the fastest.
    by_pace = sorted(runs, key=lambda run: figures.usual_pace(run) or 0)
    fastest = {run.progress.unit_name: figures.usual_pace(run) for run in by_pace}
    has_shares = all(job.fraction(run) is not None for run in runs)

    def column(
        heading: str,
        cell: Callable[[RunSnapshot], Line],
        weight: int,
        order: Order | None = None,
        to_right: bool = True,
    ) -> Column:
        is_sorted = order is listing.order
        cells = [cell(run) for run in runs]
        return Column(heading, cells, 15 if is_sorted else weight, to_right, is_sorted=is_sorted)

    def name(run: RunSnapshot) -> Line:
        return [
            Span("▸" if run is chosen else " ", Ink.ACCENT),
            Span("+" if run.key in listing.picked else " ", Ink.ACCENT),
            Span(labels[run.name], Ink.STRONG if run is chosen else Ink.TEXT),
        ]

    def speed(run: RunSnapshot) -> Line:
        return [Span(figures.speed(run, fastest[run.progress.unit_name]) or "")]

    return [
        column("  run", name, 20, Order.NAME, to_right=False),
        column("state", _state, 14, Order.TROUBLE, to_right=False),
        column("stage", _stage, 6),
        column("step", _step, 7 if has_shares else 13),
        column("done", _share, 10, Order.PROGRESS),
        column("", lambda run: _bar(run, 10 if is_wide else 6), 1),
        column("loss", _loss, 12, Order.LOSS),
        column("", lambda run: _trend(run, 14 if is_wide else 5), 6, to_right=False),
        column("score", lambda run: _value(figures.latest_score(run)), 3),
        column("best", lambda run: _value(run.score.best) if run.score else [], 8, Order.SCORE),
        column("speed", speed, 4, Order.SPEED),
        column("ETA", lambda run: _eta(run, now), 9, Order.ETA),
        column("headroom", _headroom, 5, Order.HEADROOM),
        Column(
            "incident", [_incident(run, is_wide) for run in runs], 11, least=_LEAST_INCIDENT_WIDTH
        ),
    ]


def _state(run: RunSnapshot) -> Line:
    found = standing(run)
    about = figures.about(run.state_is_inferred and found is STATES[run.state])
    return [inked(badge(run)), Span(f" {about}{found.word}", TONE_INKS[found.tone])]


def _stage(run: RunSnapshot) -> Line:
    if run.job is None:
        return []
    total = run.job.total_stages
    return [Span(f"{run.job.stage:,}"), *aside(f"/{total:,}" if total else "")]


def _step(run: RunSnapshot) -> Line:
    position, unit = run.progress.position, run.progress.unit_name
    if position is None:
        return []
    suffix = _UNIT_SUFFIXES.get(unit, f" {figures.plural_of(unit)}")
    return [Span(formatting.count(position)), *aside(suffix)]


def _bar(run: RunSnapshot, width: int) -> Line:
    fraction = job.fraction(run)
    if fraction is None:
        return []
    ink = Ink.BLUE if run.state is State.RUNNING else Ink.QUIET
    return progress_bar(fraction, width, ink)


def _share(run: RunSnapshot) -> Line:
    return [Span(job.share(run) or "")]


def _loss(run: RunSnapshot) -> Line:
    loss = run.series_for(Role.LOSS)
    return _value(float(loss.values[-1])) if loss else []


def _trend(run: RunSnapshot, width: int) -> Line:
    loss = run.series_for(Role.LOSS)
    return [Span(sparkline(loss, width), Ink.RANGE)] if loss else []


def _value(number: float | None) -> Line:
    if number is None:
        return []
    return [Span(figures.tabular(number), Ink.TEXT if math.isfinite(number) else Ink.BAD)]


def _eta(run: RunSnapshot, now: float) -> Line:
    wait = job.wait(run, now)
    if wait is None or (wait.is_partial and not wait.seconds):
        return []
    text = ("≥" if wait.is_partial else "") + wait.text if wait.seconds else "due"
    return [Span(text)] if run.eta.cutoff_step is None else [Span(f"! {text}", Ink.WARNING)]


def _headroom(run: RunSnapshot) -> Line:
    memory = run.scarcest_memory
    if memory.headroom_bytes is None:
        return []
    left = figures.about(memory.capacity_is_inferred) + formatting.gibibytes(memory.headroom_bytes)
    left += " host" if memory is run.host_memory else ""
    return [Span(f"! {left}", Ink.WARNING)] if memory.is_thin else [Span(left)]


def _incident(run: RunSnapshot, says_where: bool) -> Line:
    event = run.worst_event
    is_critical = event is not None and event.severity is Severity.CRITICAL
    if run.state in _NEED_A_REASON and run.loading is None and run.reason and not is_critical:
        return aside(run.reason)
    if event is None:
        return []
    has_place = event.step is not None and events.is_momentary(event)
    where = f" at {events.step_of(event)}" if says_where and has_place else ""
    return [Span(events.label(event), TONE_INKS[events.TONES[event.severity]]), *aside(where)]
