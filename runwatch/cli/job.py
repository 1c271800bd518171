"""`--run`: what is said about the job that we started, and waiting for it with no screen."""

import argparse
import shlex
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from runwatch.cli.headless import follow_without_screen
from runwatch.cli.once import report_once
from runwatch.cli.output import EXIT_TROUBLE, complain
from runwatch.core.errors import UsageError
from runwatch.core.exits import Exit, shell_status
from runwatch.engine.build import STDIN_NAMES, Request
from runwatch.parsers.binary import TextCheck
from runwatch.sources.discovery.address import host_and_path
from runwatch.sources.is_log import SAMPLE_BYTES
from runwatch.sources.launch import Launch


@contextmanager
def started(arguments: argparse.Namespace, has_screen: bool) -> Iterator[Launch]:
    """However we leave, the user learns what became of the job."""
    source = next(iter(arguments.sources), time.strftime("runwatch-%Y%m%d-%H%M%S.log"))
    host, log = host_and_path(source)
    if host or source in STDIN_NAMES:
        raise UsageError(f"--run writes its log to a file on this machine, and {source} is none")
    _refuse_unless_text(log)
    job = Launch(arguments.run, log)
    try:
        yield job
    finally:
        call = "runwatch " + shlex.quote(f"./{log}" if log.startswith("-") else log)
        if not job.has_ended:
            complain(f"the job goes on as process {job.pid}; to come back: {call}")
        elif job.status is None:
            complain(f"process {job.pid} has ended, and its exit status is unknown")
        elif has_screen:
            complain(f"{Exit(job.pid, job.status).words}; to look again: {call}")


def _refuse_unless_text(log: str) -> None:
    """The job's output would ruin a checkpoint or an event file."""
    start = b""
    with suppress(OSError):  # opening it for the job will say what is wrong
        if Path(log).is_file():
            with Path(log).open("rb") as file:
                start = file.read(SAMPLE_BYTES)
    try:
        check = TextCheck(start, is_wide=False)
        check.feed(start)
        check.settle()
    except UsageError as error:
        raise UsageError(f"--run will not add to {log}: {error}") from None


def wait_for_job(job: Launch, request: Request, arguments: argparse.Namespace) -> int:
    """Returns the job's own status, whatever becomes of the report."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: job.pass_on(received))
    if request.follows:
        with _complaining():
            follow_without_screen(request, lambda watcher: job.has_ended and watcher.is_settled)
    job.wait()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    with _complaining(), suppress(OSError):
        report_once(replace(request, follows=False, pid=None), arguments)
    return EXIT_TROUBLE if job.status is None else shell_status(job.status)


@contextmanager
def _complaining() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        complain(str(error))
