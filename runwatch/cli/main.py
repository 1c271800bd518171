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

from runwatch.cli.arguments import parse, reads_once
from runwatch.cli.output import EXIT_USAGE, complain, prepare_streams, silence_stdout
from runwatch.cli.startup import import_numpy_without_threads, loading_modules
from runwatch.core.debug import VARIABLE, set_up_logging
from runwatch.core.errors import UsageError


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
    wants_screen = not reads_once(arguments) and sys.stdout.isatty()
    has_screen = wants_screen and os.environ.get("TERM") != "dumb"
    # A command in the user's config must not make `runwatch x | less` wait for ever.
    follows = has_screen or arguments.on_event is not None
    with ExitStack() as stack:
        _exit_in_order_on(signal.SIGTERM, signal.SIGHUP)
        sources = arguments.sources
        if arguments.demo:
            from runwatch.sample_logs.demo import simulated_jobs

            sources = stack.enter_context(simulated_jobs(keeps_writing=follows))
        elif not sources and arguments.slurm is None:
            sources = ["-" if wants_screen and _is_stdin_a_pipe() else "."]
        request = Request(
            sources, preferences, arguments.slurm, arguments.join, follows, has_screen
        )
        if has_screen:
            from runwatch.cli.dashboard import show_dashboard

            return show_dashboard(request)
        if follows:
            from runwatch.cli.headless import follow_without_screen

            return follow_without_screen(request)
        from runwatch.cli.once import report_once

        if wants_screen:
            complain("TERM=dumb cannot show the dashboard, so this is --summary")
        return report_once(request, arguments)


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
