"""The default mode on a terminal."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from runwatch.cli.following import follow
from runwatch.cli.startup import loading_modules
from runwatch.core.errors import UsageError
from runwatch.core.snapshot import RunSnapshot
from runwatch.engine.build import Request
from runwatch.engine.options import Preferences
from runwatch.engine.thread import LiveWatcher


def show_dashboard(request: Request) -> int:
    keyboard = None if os.isatty(0) else _open_keyboard()
    return follow(request, partial(_show, request.preferences, keyboard))


def _show(preferences: Preferences, keyboard: int | None, watcher: LiveWatcher) -> int:
    with loading_modules():
        from runwatch.tui.launch import show

    if keyboard is not None:  # or the pipe's bytes would be read as keys
        os.dup2(keyboard, 0)
    theme, ascii_only = preferences.get("theme"), bool(preferences.get("ascii"))
    return show(watcher, _write_page, theme=theme, ascii_only=ascii_only)


def _write_page(runs: Sequence[RunSnapshot], path: Path, now: float) -> None:
    from runwatch.report.page.write import write_page  # the screen starts sooner without it

    write_page(runs, path, now)


def _open_keyboard() -> int:
    try:
        return os.open("/dev/tty", os.O_RDWR)
    except OSError:
        pass
    try:
        return os.open(os.ttyname(1), os.O_RDWR | os.O_NOCTTY)
    except OSError:
        raise UsageError("there is no keyboard to read; try --summary") from None
