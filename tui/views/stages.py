"""The table of a run's stages."""

from collections.abc import Sequence, Set

from runwatch.core.snapshot import RunSnapshot, Severity, Stage
from runwatch.insight.compare.stages import score_spread
from runwatch.tui.drawing.box import ENDS, SIDES, aside, box, title
from runwatch.tui.drawing.line import TONE_INKS, Ink, Line, Span, clause_line, inked
from runwatch.tui.drawing.names import short_name, told_apart
from runwatch.tui.drawing.table import Column, table
from runwatch.wording import events, figures, job, result, stages

_LONGEST_KEY = 18


def summary(run: RunSnapshot, width: int) -> list[Line]:
    """What stands below the rows."""
    clauses = result.spread(run)
    return [[Span("  "), *clause_line(clauses, width - SIDES - 2, Ink.STRONG)]] if clauses else []


def panel(
    run: RunSnapshot,
    rows: range,
    chosen: int,
    picked: Set[int],
    below: Sequence[Line],
    size: tuple[int, int],
) -> list[Line]:
    width = size[0] - SIDES
    lines = table(_columns(run, rows, chosen, picked, width), width, chosen - rows.start)
    is_spaced = below and len(lines) + len(below) < size[1] - ENDS
    heading = title(figures.plural_of(job.stage_word(run)).capitalize())
    place = aside(f"{chosen + 1} of {len(run.stages)}" if len(rows) < len(run.stages) else "")
    return box([*lines, *([[]] if is_spaced else []), *below], size, (heading, []), ([], place))


def _columns(
    run: RunSnapshot, rows: range, chosen: int, picked: Set[int], width: int
) -> list[Column]:
    texts = [stages.row(run.stages[at]) for at in rows]
    spread = score_spread(run.stages)
    labels = told_apart(tuple(stage.name for stage in run.stages), width // 4)
    names = [
        [
            Span("▸" if at == chosen else " ", Ink.ACCENT),
            Span("+" if at in picked else " ", Ink.ACCENT),
            Span(labels[run.stages[at].name], Ink.STRONG if at == chosen else Ink.TEXT),
        ]
        for at in rows
    ]
    bests = [
        [Span(text.best, Ink.GOOD if spread and at == spread.leader else Ink.TEXT)]
        for at, text in zip(rows, texts, strict=True)
    ]
    keys = [short_name(text.score_key, _LONGEST_KEY) for text in texts]
    shared = set(filter(None, keys))
    is_mixed = len(shared) > 1
    return [
        Column("  name", names, 9),
        Column("state", [[inked(text.state)] for text in texts], 8),
        Column("reached", [[Span(text.length)] for text in texts], 5),
        Column("took", [[Span(text.took)] for text in texts], 2, to_right=True),
        Column("loss", [[Span(text.loss)] for text in texts], 1, to_right=True),
        Column("score", [aside(key if is_mixed else "") for key in keys], 7),
        Column("best" if is_mixed else " ".join(["best", *shared]), bests, 6, to_right=True),
        Column("at", [aside(text.best_place) for text in texts], 4),
        Column("incident", [_incident(run.stages[at]) for at in rows], 3),
        Column("checkpoint", [aside(run.stages[at].result.checkpoint or "") for at in rows]),
    ]


def _incident(stage: Stage) -> Line:
    worst = next(iter(events.worst_first(stage.events)), None)
    if worst is None or worst.severity is Severity.INFO:
        return []
    return [Span(events.label(worst), TONE_INKS[events.TONES[worst.severity]])]
