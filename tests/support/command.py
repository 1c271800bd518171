"""The real command, with no terminal."""

import json
import subprocess
import sys
from contextlib import contextmanager

from support.waiting import PATIENCE_SECONDS

COMMAND = (sys.executable, "-m", "runwatch")


def runwatch(*arguments, **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        words, capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options
    )


def reports(*arguments, **options):
    done = runwatch("--json", *arguments, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line) for line in done.stdout.splitlines()]


def complaint(*arguments, **options):
    """The one line of a call that must be refused."""
    done = runwatch(*arguments, **options)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert line.startswith("runwatch: ")
    return line.removeprefix("runwatch: ")


@contextmanager
def running(*arguments, **options):
    """In the background, with its output in pipes."""
    options = {"stdin": subprocess.DEVNULL, **options}
    words = [*COMMAND, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, text=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
