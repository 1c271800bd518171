"""The `runwatch` command: picks a mode, and turns every failure into one line."""

import argparse
import logging
import os
import signal
import stat
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from runwatch.cli.arguments import parse, reads_once, writes_a_file
from runwatch.cli.output import EXIT_USAGE, complain, prepare_streams, silence_stdout
from runwatch.cli.startup import import_numpy_without_threads, loading_modules
from runwatch.core.debug import VARIABLE, set_up_logging
from runwatch.core.errors import UsageError

if TYPE_CHECKING:
    from runwatch.engine.build import Request


def main(argv: Sequence[str] | None = None) -> int:
    prepare_streams()
    try:
        try:
            set_up_logging()
            return _run(parse(argv))
        finally:  # also after `--help`, which exits by itself
            sys.stdout.flush()
    except UsageError as error:
        complain(str(error))
        return EXIT_USAGE
    except BrokenPipeError:
        silence_stdout()
        return 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:  # a full disk, say
        logging.getLogger(__name__).exception("input or output failed")
        silence_stdout()
        complain(str(error))
        return EXIT_USAGE
    except Exception as error:
        logging.getLogger(__name__).exception("the command failed")
        complain(f"a bug: {error!r}; {VARIABLE}=FILE keeps its traceback")
        return EXIT_USAGE


def _run(arguments: argparse.Namespace) -> int:
    with loading_modules():
        import_numpy_without_threads()
        from runwatch.engine.build import Request
        from runwatch.engine.options import OPTION_NAMES, Preferences

    preferences = Preferences(
        {name: getattr(arguments, name) for name in OPTION_NAMES}, time.time()
    )
    wants_screen = not (reads_once(arguments) or arguments.wait) and sys.stdout.isatty()
    has_screen = wants_screen and os.environ.get("TERM") != "dumb"
    # A command in the user's config must not make `runwatch x | less` wait for ever.
    follows = has_screen or arguments.on_event is not None or arguments.wait
    request = Request(
        arguments.sources,
        preferences,
        arguments.slurm,
        arguments.join,
        follows,
        has_screen,
        arguments.mine,
        _existing(arguments.pid),
        quotes_lines=arguments.report is not None,
    )
    if writes_a_file(arguments):
        _check_targets(arguments)
    with ExitStack() as stack:
        _exit_in_order_on(signal.SIGTERM, signal.SIGHUP)
        if arguments.run:
            from runwatch.cli.job import started, wait_for_job

            job = stack.enter_context(started(arguments, has_screen))
            request = replace(request, sources=[job.log], pid=job.pid)
            if not has_screen:
                return wait_for_job(job, request, arguments)
        elif arguments.demo:
            from runwatch.sample_logs.demo import simulated_jobs

            request = replace(request, sources=stack.enter_context(simulated_jobs(follows)))
        elif not (request.sources or request.mine or request.pid) and arguments.slurm is None:
            is_piped = wants_screen and _is_stdin_a_pipe()
            request = replace(request, sources=["-" if is_piped else "."], is_bare=not is_piped)
        if wants_screen and not follows:
            complain("TERM=dumb cannot show the dashboard, so this is --summary")
        return _watch(request, arguments)


def _watch(request: "Request", arguments: argparse.Namespace) -> int:
    if request.has_screen:
        from runwatch.cli.dashboard import show_dashboard

        return show_dashboard(request)
    if request.follows:
        from runwatch.cli.headless import follow_without_screen, wait_and_report

        if arguments.wait:
            return wait_and_report(request, arguments)
        return follow_without_screen(request)
    from runwatch.cli.once import report_once

    return report_once(request, arguments)


def _check_targets(arguments: argparse.Namespace) -> None:
    """Before a job is started or waited for."""
    from runwatch.report.target import export_suffix, page_suffix

    if arguments.export is not None:
        export_suffix(Path(arguments.export))
    if arguments.report is not None:
        page_suffix(Path(arguments.report))


def _existing(pid: int | None) -> int | None:
    if pid is not None:
        import psutil

        if not psutil.pid_exists(pid):
            raise UsageError(f"--pid: there is no process {pid}")
    return pid


def _exit_in_order_on(*signals: signal.Signals) -> None:
    """So that temporary files and connections are cleared away. `nohup` keeps its effect."""
    for number in signals:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def _is_stdin_a_pipe() -> bool:
    try:
        return stat.S_ISFIFO(os.fstat(0).st_mode)
    except OSError:
        return False
