"""Runs the app on the terminal, and gives the terminal back however it ends."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from runwatch.core.text import printable
from runwatch.core.watcher import Watcher
from runwatch.tui.app import RunwatchApp
from runwatch.tui.sending import PageWriter

_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
# The driver takes these over.
_TERMINAL_SIGNALS = (signal.SIGTSTP, signal.SIGCONT, signal.SIGWINCH)
_KILLED_BY = 128


def show(
    watcher: Watcher, write_page: PageWriter, *, theme: str | None = None, ascii_only: bool = False
) -> int:
    """Start the watcher and show its runs until the user leaves. Returns the exit code.

    `theme` is "dark" or "light"; without one, the terminal is asked for its background.
    """
    has_unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    app = RunwatchApp(watcher, write_page, theme, ascii_only or not has_unicode)
    watcher.start(app.tell_of_news)
    loop = asyncio.new_event_loop()

    def leave(number: int) -> None:
        app.expect_to_leave()
        loop.call_soon_threadsafe(app.leave, _KILLED_BY + number)

    with _handling_signals(leave):
        app.run(loop=loop)
    loop.close()
    if app.crash is None:
        return app.return_code or 0
    with suppress(OSError):
        cause = printable(f"{type(app.crash).__name__}: {app.crash}")
        print(f"runwatch: the screen failed: {cause}", file=sys.stderr)
    return 1


@contextmanager
def _handling_signals(leave: Callable[[int], None]) -> Iterator[None]:
    before = {number: signal.getsignal(number) for number in _ENDING_SIGNALS + _TERMINAL_SIGNALS}
    for number in _ENDING_SIGNALS:
        signal.signal(number, lambda received, _: leave(received))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
