"""Runs the user's `--on-event` command, once for each incident and one at a time."""

import logging
import os
import queue
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress

from runwatch.core.formatting import duration
from runwatch.core.text import printable, shortened

TIME_LIMIT_SECONDS = 30.0
MAX_WAITING = 1_000
_OUTPUT_SHOWN_BYTES = 2_000


class Hook:
    """The command is the user's own text for the shell. A log's text reaches only its stdin."""

    def __init__(
        self, command: str, on_change: Callable[[], None], limit_seconds: float = TIME_LIMIT_SECONDS
    ) -> None:
        self._command = command
        self._on_change = on_change
        self._limit_seconds = limit_seconds
        self._waiting: queue.Queue[bytes] = queue.Queue(MAX_WAITING)
        self.failure: str | None = None  # of the last call
        threading.Thread(target=self._serve, name="on-event", daemon=True).start()

    def call(self, payload: bytes) -> None:
        try:
            self._waiting.put_nowait(payload)
        except queue.Full:
            self._note("cannot keep up; an incident was dropped")

    def finish(self) -> None:
        """Wait for the calls that are still to be made."""
        self._waiting.join()

    def _serve(self) -> None:
        while True:
            payload = self._waiting.get()
            try:
                self._note(self._run(payload))
            except OSError as error:
                logging.getLogger(__name__).exception("--on-event could not start")
                self._note(f"could not start: {error.strerror}")
            self._waiting.task_done()

    def _run(self, payload: bytes) -> str | None:
        # Files, not pipes: a command that reads nothing, or leaves a child behind, blocks no one.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
            given.write(payload)
            given.seek(0)
            process = subprocess.Popen(
                self._command,
                shell=True,
                stdin=given,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                status = process.wait(self._limit_seconds)
            except subprocess.TimeoutExpired:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                return f"was stopped after {duration(self._limit_seconds)}"
            if not status:
                return None
            output.seek(max(0, output.seek(0, os.SEEK_END) - _OUTPUT_SHOWN_BYTES))
            last_line = output.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"failed with status {status}" + (last_line and f": {shortened(last_line, 200)}")

    def _note(self, failure: str | None) -> None:
        self.failure = failure and printable(f"--on-event {failure}")
        self._on_change()
