"""The real command, with no terminal."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from support.waiting import PATIENCE_SECONDS

COMMAND = (sys.executable, "-m", "runwatch")

# Root reads any file, unless it gives up these rights.
BOUND_BY_MODES = (
    ("setpriv", "--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search")
    if os.geteuid() == 0
    else ()
)


def runwatch(*arguments, under=(), **options):
    """`under` is a command that starts it."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    words = [*under, *COMMAND, *map(str, arguments)]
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
def running(*arguments, under=(), **options):
    """In the background, with its output in pipes."""
    options = {"stdin": subprocess.DEVNULL, **options}
    words = [*under, *COMMAND, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, text=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
