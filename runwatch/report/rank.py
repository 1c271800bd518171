"""`--rank`: the runs, best first, as plain text."""

from collections.abc import Sequence

from runwatch.core.snapshot import RunSnapshot
from runwatch.insight.compare.ranking import ranking
from runwatch.report.columns import aligned, page
from runwatch.wording.ranking import remarks, sheets

_TABLE_OF_RESULTS = "is a table of results, and is not ranked; --summary shows it"


def rank(runs: Sequence[RunSnapshot]) -> str:
    found, lines = ranking(runs), list[str]()
    for sheet in sheets(found):
        to_right = [] if sheet.figure is None else [sheet.figure]
        lines += ["", sheet.title, *aligned([sheet.headings, *sheet.rows], to_right)]
        lines += ["", f"  {sheet.verdict.text}"] if sheet.verdict else []
    notes = [*remarks(found), *(f"{run.name} {_TABLE_OF_RESULTS}" for run in runs if run.sweep)]
    notes += (f"{run.name}: {hint}" for run in runs for hint in run.hints)
    lines += ["", *(f"Note: {note}" for note in notes)] if notes else []
    return page(lines[1:])
