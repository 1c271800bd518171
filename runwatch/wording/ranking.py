"""A ranking as tables of text, each with what may be concluded from it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runwatch.core import formatting
from runwatch.core.snapshot import State
from runwatch.core.text import shortened
from runwatch.insight.compare.labels import short_names, short_values, spelt, telling_settings
from runwatch.insight.compare.ranking import Absence, Ranking, Row, Table
from runwatch.insight.compare.repeats import Training, experiment_name
from runwatch.insight.compare.settings import is_repeat
from runwatch.wording import figures
from runwatch.wording.advice import blame
from runwatch.wording.clauses import Clause, Tone
from runwatch.wording.verdict import STATES

_MOST_SETTINGS = 8
_SETTINGS_IN_A_LABEL = 3
_LONGEST_NAME, _LONGEST_REASON = 48, 100
_ABSENCES = {
    Absence.NO_VALUE: "no value to rank",
    Absence.NOT_FINITE: "its last value is not finite",
    Absence.BEHIND: "no value at that step",
}


class Sheet(NamedTuple):
    """`trainings` has one for each row: its best. A column with nothing in it is left out."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    trainings: Sequence[Training]
    figure: int | None = None  # the column that it is sorted by
    verdict: Clause | None = None


def sheets(ranking: Ranking) -> list[Sheet]:
    found = [_sheet(table) for table in ranking.tables]
    return [*found, *([_unranked(ranking)] if ranking.unranked else [])]


def remarks(ranking: Ranking) -> Iterator[str]:
    if len({table.measure for table in ranking.tables}) > 1:
        yield "Runs with different scores are not ranked against each other."
    most = max((len(table.settings) for table in ranking.tables), default=0)
    if (rest := most - _MOST_SETTINGS) > 0:
        yield f"{formatting.plural(rest, 'more setting')} {'differs' if rest == 1 else 'differ'}."


def _sheet(table: Table) -> Sheet:
    measure, rows, settings = table.measure, table.rows, table.settings
    configs = [row.leader.run.config for row in rows]
    telling = telling_settings(configs, settings)
    stated = (name for name in settings if any(name in config for config in configs))
    names = [*dict.fromkeys([*telling, *stated])][:_MOST_SETTINGS]
    names.sort(key=settings.index)
    what = f"{'best' if measure.takes_best else 'last'} {measure.key}"
    has_means = any(row.deviation is not None for row in rows)
    columns = [
        ("#", [_place(table, at) for at in range(len(rows))]),
        *(
            (short, short_values([config.get(name, "–") for config in configs]))
            for name, short in zip(names, short_names(names), strict=True)
        ),
        (what, [figures.tabular(row.mean) for row in rows]),
        ("±", ["" if row.deviation is None else figures.rough(row.deviation) for row in rows]),
        ("n", [str(len(row.members)) if has_means else "" for row in rows]),
        ("best run" if has_means else "run", [_leader(row, has_means) for row in rows]),
        ("state", [_state(row, table) for row in rows]),
    ]
    headings, cells = zip(*((name, texts) for name, texts in columns if any(texts)), strict=True)
    title = f"By {what}, {'highest' if measure.higher_is_better else 'lowest'} first"
    if table.at is not None:
        step = figures.at_step(table.at, rows[0].leader.run.progress.unit_name)
        compared = f"all compared at {step}, {title[0].lower()}{title[1:]}"
        title = f"Not finished: {compared if len(rows) > 1 else f'{what} as of {step}'}"
    verdict = _verdict(table, telling[:_SETTINGS_IN_A_LABEL])
    lines = list(zip(*cells, strict=True))
    return Sheet(title, headings, lines, [row.leader for row in rows], len(names) + 1, verdict)


def _place(table: Table, index: int) -> str:
    """`=` marks the rows that cannot be told from the first."""
    rivals = table.rows[1:] if index == 0 else table.rows[index : index + 1]
    return f"{index + 1}{'=' if any(map(table.is_level, rivals)) else ''}"


def _leader(row: Row, has_means: bool) -> str:
    name = shortened(row.leader.name, _LONGEST_NAME)
    is_mean = has_means and len(row.members) > 1
    return f"{name} ({figures.tabular(row.members[0][1])})" if is_mean else name


def _state(row: Row, table: Table) -> str:
    if table.at is None:
        counts = ((row.lacking, "more to finish"), (row.lost, "died"))
        return ", ".join(f"{count} {what}" for count, what in counts if count)
    runs = [each.run for each, _ in row.members if each.run.state is not State.FINISHED]
    if not runs:
        return "finished"
    slowest = min(runs, key=lambda run: run.progress.position or 0)
    return f"{STATES[slowest.state].name.lower()} at {figures.position(slowest.progress)}"


def _verdict(table: Table, settings: Sequence[str]) -> Clause | None:
    if len(table.rows) < 2:
        return None
    first, second, *_ = table.rows
    name = _label(first, table, settings)
    if level := [row for row in table.rows[1:] if table.is_level(row)]:
        rival, spread = _label(level[0], table, settings), table.spread_against(level[0])
        if not table.gap_to(level[0]):
            return Clause(f"No winner: {name} and {rival} are level", Tone.WARNING)
        gap = f"leads {rival} by {figures.rough(table.gap_to(level[0]))}"
        within = f"within the spread over repeats ({figures.rough(spread or 0)})"
        return Clause(f"Too close to call: {name} {gap}, {within}", Tone.WARNING)
    gap, spread = figures.rough(table.gap_to(second)), table.spread_against(second)
    if spread is None:
        return Clause(f"{name} leads by {gap}; with one run each, that may be chance")
    beyond = f"by {gap}, more than the spread over repeats ({figures.rough(spread)})"
    if not table.is_final:
        return Clause(f"{name} leads so far {beyond}")
    return Clause(f"{name} wins {beyond}", Tone.GOOD)


def _label(row: Row, table: Table, settings: Sequence[str]) -> str:
    labels = [spelt(each.leader.run.config, settings) for each in table.rows]
    label, leader = spelt(row.leader.run.config, settings), row.leader
    if label and labels.count(label) == 1:
        return label
    if len(row.members) == 1:
        return leader.name
    return " ".join(filter(None, [experiment_name(leader), leader.variant])) or leader.name


def _unranked(ranking: Ranking) -> Sheet:
    trainings = [training for training, _ in ranking.unranked]
    rows = []
    for training, absence in ranking.unranked:
        config = training.run.config
        stated = [name for name in ranking.settings if name in config]
        names = [*stated[:_SETTINGS_IN_A_LABEL], *[*filter(is_repeat, config)][:1]]
        name = shortened(training.name, _LONGEST_NAME)
        rows.append((name, spelt(config, names), _why(training, absence)))
    if not any(row[1] for row in rows):
        return Sheet("Not ranked", ("run", "why"), [row[::2] for row in rows], trainings)
    return Sheet("Not ranked", ("run", "settings", "why"), rows, trainings)


def _why(training: Training, absence: Absence) -> str:
    run = training.run
    state, position = STATES[run.state].name.lower(), run.progress.position
    state += "" if position is None else f" at {figures.at_step(position, run.progress.unit_name)}"
    if absence is Absence.DEAD:
        cause = f"{blame(run.cause)}: " if run.cause else ""
        return shortened(f"{state}, {cause}{run.reason}", _LONGEST_REASON)
    if run.loading is not None:
        return "still being read"
    return f"{state}, {_ABSENCES[absence]}"
