"""Standard output and error, and the exit statuses."""

import io
import json
import os
import sys
from contextlib import suppress

from runwatch.core.text import printable

EXIT_TROUBLE = 1
EXIT_USAGE = 2


def prepare_streams() -> None:
    """A closed stream, or a locale that lacks a character, must not end in a traceback."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


def as_json(value: object) -> str:
    """One line of ASCII, which reads the same in any locale and cannot act on a terminal."""
    return json.dumps(value, allow_nan=False)


def complain(message: str) -> None:
    with suppress(OSError):
        print(f"runwatch: {printable(message)}", file=sys.stderr, flush=True)


def silence_stdout() -> None:
    """After a failed write, or Python tries again on its way out and reports that."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.close(nowhere)
