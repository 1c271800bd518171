"""Standard output and error, and the exit statuses."""

import codecs
import io
import json
import os
import sys
from contextlib import suppress

from runwatch.core.text import printable

EXIT_TROUBLE = 1
EXIT_USAGE = 2

_RESPELL = "runwatch.respell"


def prepare_streams() -> None:
    """A closed stream, or a locale that lacks a character, must not end in a traceback."""
    codecs.register_error(_RESPELL, _respell)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="ascii" if _is_c_locale() else None, errors=_RESPELL)


def _is_c_locale() -> bool:
    """Python writes UTF-8 there, which is a fair guess only where no locale was asked for."""
    is_overruled = os.environ.get("PYTHONIOENCODING") or os.environ.get("PYTHONUTF8") == "1"
    return os.environ.get("LC_ALL") in ("C", "POSIX") and not is_overruled


def _respell(error: UnicodeError) -> tuple[str, int]:
    """Our own symbols as the dashboard spells them in ASCII, and `?` for any other."""
    from runwatch.tui.terminal.palette import Palette  # slow to load, and seldom needed

    if not isinstance(error, UnicodeEncodeError):
        raise error
    text = error.object[error.start : error.end].replace("±", "+/-").replace("…", "...")
    return Palette(ascii_only=True).spelled(text).encode("ascii", "replace").decode(), error.end


def as_json(value: object) -> str:
    """One line of ASCII, which reads the same in any locale and cannot act on a terminal."""
    return json.dumps(value, allow_nan=False, check_circular=False)


def complain(message: str) -> None:
    with suppress(OSError):
        print(f"runwatch: {printable(message)}", file=sys.stderr, flush=True)


def silence_stdout() -> None:
    """After a failed write, or Python tries again on its way out and reports that."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.close(nowhere)
