"""A run's events: the digest on the dashboard, the full list, and one in detail."""

from collections.abc import Sequence

from runwatch.core import formatting
from runwatch.core.snapshot import DEATHS, Event, RunSnapshot, Severity
from runwatch.tui.drawing.box import ENDS, SIDES, aside, box, title
from runwatch.tui.drawing.line import (
    TONE_INKS,
    Ink,
    Line,
    Span,
    abridged,
    cut_between_words,
    joined,
    spread,
    wrapped,
)
from runwatch.tui.drawing.table import Column, full_width, table
from runwatch.wording import events, figures, job
from runwatch.wording.advice import advice

_MOST_DIGEST_LINES = 4
_LEAST_MESSAGE_WIDTH = 36


def why_none(run: RunSnapshot) -> str:
    if run.loading is not None:
        return "known once all is read"
    return advice(run) or "no incidents found"


def digest_rows(run: RunSnapshot) -> int:
    """A heading and a line for each event, and more for the advice on a death."""
    return 2 * len(run.events) + (_MOST_DIGEST_LINES if advice(run) else 0)


def digest(run: RunSnapshot, size: tuple[int, int]) -> list[Line]:
    """The worst events that fit, latest first, with their messages where there is room."""
    width, rows = size[0] - SIDES, max(0, size[1] - ENDS)
    pressing = events.pressing_first(run)
    # The verdict quotes a death already, so the room goes first to what to do about it.
    remedy = advice_on(run, pressing[0]) if pressing else None
    reserved = len(wrapped(remedy, width - 2, _MOST_DIGEST_LINES)) if remedy else 0
    worst = pressing[: min(rows, max(1, rows - reserved))]
    spare = rows - len(worst)
    messages: dict[str, list[str]] = {}
    for at, event in enumerate(worst):
        share = spare if remedy else min(-(-spare // (len(worst) - at)), _MOST_DIGEST_LINES)
        messages[event.id] = wrapped(remedy or event.message, width - 2, share) if share else []
        spare, remedy = spare - len(messages[event.id]), None
    lines: list[Line] = []
    for event in (event for event in reversed(run.events) if event.id in messages):
        is_here = run.is_of_last_stage(event)
        where = events.step_of(event) if is_here else events.stage_of(event, run)
        lines.append(spread(_heading(event), aside(abridged(where, width // 3)), width))
        lines += [aside(f"  {cut_between_words(part, width - 2)}") for part in messages[event.id]]
    rest = len(run.events) - len(worst)
    bottom = aside(f"+{rest} more" if rest else "")
    return box(lines or [aside(why_none(run))], size, (title("Events"), []), ([], bottom))


def panel(run: RunSnapshot, rows: range, chosen: int, size: tuple[int, int]) -> list[Line]:
    columns = _columns(run, run.events[rows.start : rows.stop])
    lines = table(columns, size[0] - SIDES, chosen - rows.start)
    return box(lines, size, (title("Events"), aside(f"{chosen + 1} of {len(run.events)}")))


def are_whole_in_list(run: RunSnapshot, width: int) -> bool:
    """Whether the list cuts no message short, so that none needs a box of its own."""
    return full_width(_columns(run, run.events)) <= width - SIDES


def advice_on(run: RunSnapshot, event: Event) -> str | None:
    is_death = event.severity is Severity.CRITICAL and event.kind is DEATHS.get(run.state)
    return advice(run) if is_death else None


def detail(run: RunSnapshot, event: Event, width: int, most_height: int) -> list[Line]:
    # The advice comes first, because the line itself stands below.
    text = " ".join(filter(None, (advice_on(run, event), event.message)))
    parts = wrapped(text, width - SIDES, most_height - ENDS)
    where = "" if event.step is None else figures.at_step(event.step, events.unit_of(event, run))
    cost = f"cost {formatting.duration(event.lost_seconds)}" if event.lost_seconds else ""
    facts = event.severity, events.stage_of(event, run), where, cost
    top = joined([_heading(event), *map(aside, facts)])
    bottom = aside(events.line_of(event.place, run))
    return box(
        [[Span(part)] for part in parts], (width, len(parts) + ENDS), (top, []), ([], bottom)
    )


def _columns(run: RunSnapshot, shown: Sequence[Event]) -> list[Column]:
    messages = [[Span(event.message)] for event in shown]
    units = {events.unit_of(event, run) for event in shown}
    stages = [[Span(events.stage_of(event, run))] for event in shown]
    return [
        *([Column(job.stage_word(run), stages, 3)] if len(run.stages) > 1 else []),
        Column(
            units.pop() if len(units) == 1 else "at",
            [[Span(events.step_of(e))] for e in shown],
            3,
            to_right=True,
        ),
        Column("event", [_heading(event) for event in shown], 4),
        Column("what happened", messages, 2, least=_LEAST_MESSAGE_WIDTH),
        Column("where", [aside(events.line_of(event.place, run)) for event in shown]),
    ]


def _heading(event: Event) -> Line:
    ink = TONE_INKS[events.TONES[event.severity]]
    return [
        Span(f"{events.mark(event)} ", ink),
        Span(events.label(event), ink if event.severity.rank else Ink.TEXT),
    ]
