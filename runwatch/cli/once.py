"""The modes that read once and exit."""

import argparse
import gc
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from runwatch.cli.arguments import writes_a_file
from runwatch.cli.output import EXIT_TROUBLE, EXIT_USAGE, as_json, complain, silence_stdout
from runwatch.cli.startup import ONE_READING_THRESHOLD, keep_working_memory
from runwatch.core.snapshot import RunSnapshot, State
from runwatch.engine.build import Request, assemble
from runwatch.engine.once import Outcome, read_once
from runwatch.sources.found import first_of

HEALTHY_STATES = (State.PENDING, State.RUNNING, State.FINISHED)
# Unreadable files and folders that get a line each.
MOST_NAMED = 20


def report_once(request: Request, arguments: argparse.Namespace) -> int:
    gc.set_threshold(ONE_READING_THRESHOLD)
    keep_working_memory()
    with closing(assemble(request).engine) as engine:
        # A page quotes lines of pipes and gzip files, whose text goes with the engine.
        return report(read_once(engine), arguments, arguments.check)


def report(outcome: Outcome, arguments: argparse.Namespace, is_check: bool) -> int:
    """One source that cannot be read gives status 2, but the others are still reported."""
    runs, errors = outcome.snapshots, outcome.errors + outcome.mistakes
    if arguments.export is not None and runs and not errors:
        from runwatch.report.export import export

        export(runs, Path(arguments.export))
    if arguments.report is not None and runs and not errors:
        from runwatch.report.page.write import write_page

        write_page(runs, Path(arguments.report), time.time())
    try:
        _print([run for run in runs if arguments.explain or not run.mistakes], arguments, is_check)
    except BrokenPipeError:  # the status still counts, as in `runwatch --check | head -1`
        silence_stdout()
    named, rest = outcome.unreadable[:MOST_NAMED], outcome.unreadable[MOST_NAMED:]
    complaints = [*named, *([first_of(rest)] if rest else [])]
    complaints += [first_of(errors)] if errors else outcome.warnings
    for complaint in complaints:
        complain(complaint)
    if errors or outcome.unreadable:
        return EXIT_USAGE
    is_healthy = all(run.state in HEALTHY_STATES for run in runs)
    return EXIT_TROUBLE if is_check and not is_healthy else 0


def _print(runs: Sequence[RunSnapshot], arguments: argparse.Namespace, is_check: bool) -> None:
    separator = "\n"
    if arguments.json:
        from runwatch.report.json_report import report as json_report

        texts = [as_json(json_report(run)) for run in runs]
    elif arguments.explain:
        from runwatch.report.explain import explanation

        texts, separator = list(map(explanation, runs)), "\n\n"
    elif arguments.rank:
        from runwatch.report.rank import rank

        texts = [rank(runs)] if runs else []
    elif arguments.summary or not (is_check or writes_a_file(arguments)):
        from runwatch.report.summary import summary

        texts, separator = [summary(run, time.time()) for run in runs], "\n\n"
    else:  # silent while all is well, so that cron sends no mail
        unwell = [run for run in runs if is_check and run.state not in HEALTHY_STATES]
        texts = [f"{run.name}: {run.state}: {run.reason}" for run in unwell]
    if texts:
        print(separator.join(texts), flush=True)
