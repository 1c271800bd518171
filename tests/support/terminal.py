"""A command on a pseudo-terminal, and the screen that its user would see."""

from __future__ import annotations

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import pyte

RUNWATCH = (
    sys.executable,
    "-c",
    "import sys; from runwatch.cli.main import main; sys.exit(main())",
)
# Only a failing test waits this long, so it can be generous to a busy machine.
PATIENCE_SECONDS = 30
# pyte misreads sequences that it does not know: queries, key modes, passthrough, pointer shapes.
_FOREIGN = re.compile(
    rb"\x1b\[[<>][\d;]*u|\x1b\[\?\d+\$p|\x1b\[2[23];\dt|\x1bP.*?\x1b\\|\x1b\]22;\w*\a"
)
_CUT_SHORT = re.compile(rb"\x1b(\[[^@-~]*|\][^\a\x1b]*)?\Z")
_COLOUR_SETTINGS = ("NO_COLOR", "COLORTERM", "COLORFGBG", "TMUX", "STY", "COLUMNS", "LINES")


class Terminal:
    """Use it in a `with` block, which ends the command and all that it started."""

    def __init__(
        self,
        command: Sequence[object],
        *,
        size: tuple[int, int] = (120, 40),
        stdin: int | None = None,
        env: Mapping[str, str] | None = None,
        cwd: os.PathLike[str] | None = None,
    ) -> None:
        self.output = b""
        self.screen = pyte.Screen(*size)
        self._feed = pyte.ByteStream(self.screen).feed
        self._held_back = b""
        self._config = tempfile.TemporaryDirectory()
        self._outer, inner = os.openpty()
        self.resize(*size)
        self._modes_before = termios.tcgetattr(self._outer)
        inherited = {key: text for key, text in os.environ.items() if key not in _COLOUR_SETTINGS}
        ours = {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "XDG_CONFIG_HOME": self._config.name}
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=inner if stdin is None else stdin,
            stdout=inner,
            stderr=inner,
            cwd=cwd,
            env={**inherited, **ours, **(env or {})},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )
        os.close(inner)

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.hang_up()
        self._config.cleanup()

    @property
    def text(self) -> str:
        return "\n".join(self.screen.display)

    @property
    def is_restored(self) -> bool:
        """Whether the modes are as they were, with the main screen and the cursor back."""
        undone = all(
            self.output.rfind(off) >= self.output.rfind(on)
            for on, off in (
                (b"\x1b[?1049h", b"\x1b[?1049l"),
                (b"\x1b[?25l", b"\x1b[?25h"),
                (b"\x1b[?1000h", b"\x1b[?1000l"),
            )
        )
        return undone and termios.tcgetattr(self._outer) == self._modes_before

    def press(self, keys: str | bytes) -> None:
        os.write(self._outer, keys.encode() if isinstance(keys, str) else keys)

    def resize(self, columns: int, rows: int) -> None:
        self.screen.resize(rows, columns)
        fcntl.ioctl(self._outer, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def hang_up(self) -> None:
        """Close the terminal, as a dropped connection does."""
        if self._outer != -1:
            os.close(self._outer)
            self._outer = -1

    def wait_until(self, is_so: Callable[[], object], what: str = "the condition") -> None:
        give_up = time.monotonic() + PATIENCE_SECONDS
        while not is_so():
            assert time.monotonic() < give_up, f"gave up waiting for {what}:\n{self.text}"
            self._take_output()

    def wait_for(self, pattern: str) -> None:
        """Wait until the screen matches a regular expression."""
        self.wait_until(lambda: re.search(pattern, self.text), repr(pattern))

    def wait_for_exit(self) -> int:
        self.wait_until(lambda: self.process.poll() is not None, "the command to end")
        while self._take_output():
            pass
        return self.process.returncode

    def _take_output(self) -> bool:
        arrived = b""
        with suppress(OSError):  # the command has closed its end
            while self._outer != -1 and select.select([self._outer], [], [], 0.01)[0]:
                piece = os.read(self._outer, 65_536)
                arrived += piece
                if not piece or len(arrived) > 1_000_000:
                    break
        if not arrived:
            time.sleep(0.01)
            return False
        self.output += arrived
        pending = self._held_back + arrived
        cut = _CUT_SHORT.search(pending)
        self._held_back = cut.group() if cut else b""
        self._feed(_FOREIGN.sub(b"", pending[: cut.start()] if cut else pending))
        return True


def runwatch_on_terminal(*arguments: object, **options) -> Terminal:
    """The real command. The options are those of `Terminal`."""
    return Terminal([*RUNWATCH, *arguments], **options)
