"""The key that writes a page: it asks for a name, and writes on a thread, as a disk may hang."""

import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from runwatch.core import formatting
from runwatch.core.errors import UsageError
from runwatch.core.snapshot import RunSnapshot
from runwatch.tui.selection import Prompt, Selection
from runwatch.wording.clauses import Tone

# It is given the time too, and raises `UsageError` where it cannot write.
PageWriter = Callable[[Sequence[RunSnapshot], Path, float], None]

# On the way out, a page that is under way gets this long.
_LAST_WAIT_SECONDS = 5


class Sender:
    def __init__(self, selection: Selection, write_page: PageWriter) -> None:
        self._selection, self._write_page = selection, write_page
        self._thread: threading.Thread | None = None

    def ask(self, runs: Sequence[RunSnapshot]) -> None:
        name = time.strftime("runwatch-%Y%m%d-%H%M%S.html", time.localtime(self._selection.now))
        label = f"{formatting.plural(len(runs), 'run')} to .html or .md"
        self._selection.prompt = Prompt(label, partial(self._start, runs), name, is_live=False)

    def finish(self) -> None:
        if self._thread:
            self._thread.join(_LAST_WAIT_SECONDS)

    def _start(self, asked: Sequence[RunSnapshot], name: str) -> None:
        runs = self._selection.as_named(asked)  # as they are by now
        if not (runs and name.strip()):
            return
        if any(run.loading is not None for run in runs):
            self._selection.say("No page yet: a log is still being read", Tone.WARNING)
            return
        path = Path(os.path.expanduser(name.strip()))  # noqa: PTH111 (which raises for a stranger)
        self._selection.say(f"Writing {path}…")
        self._thread = threading.Thread(target=self._write, args=[runs, path], daemon=True)
        self._thread.start()

    def _write(self, runs: Sequence[RunSnapshot], path: Path) -> None:
        selection = self._selection
        try:
            self._write_page(runs, path, selection.now)
            selection.say(f"Wrote {path}", Tone.GOOD)
        except UsageError as error:
            selection.say(str(error), Tone.BAD)
        except Exception as error:  # the thread's traceback would be printed over the screen
            logging.getLogger(__name__).exception("The page could not be written")
            selection.say(f"The page could not be written: {error!r}", Tone.BAD)
        selection.wake()
