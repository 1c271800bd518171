"""Textual's terminal driver, made to outlast a lost connection, stray bytes and job control."""

import asyncio
import codecs
import io
import os
import re
import select
import signal
import sys
import termios
import time
from contextlib import suppress
from typing import Any

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"
_ASK_BACKGROUND = "\x1b]11;?\a"
_BACKGROUND = re.compile(r"\x1b\]11;rgba?:(\w\w)\w*/(\w\w)\w*/(\w\w)[\w/]*(?:\a|\x1b\\)")
_BACKGROUND_BEGUN = re.compile(r"\x1b\](?:1(?:1(?:;[\w:/]{0,32}\x1b?)?)?)?\Z")
# A lone Esc is told from the start of a sequence by the silence after it.
_ESCAPE_SECONDS, _IDLE_SECONDS = 0.03, 0.25
# A signal sent to a stopped job is handled a moment after the job is continued.
_SIGNAL_SECONDS = 0.1


class HungUp(Message):
    """The terminal is gone."""


class BackgroundKnown(Message):
    def __init__(self, is_dark: bool) -> None:
        super().__init__()
        self.is_dark = is_dark


class _Output(io.TextIOBase):
    """Standard output that never raises: Textual's writer would die, and its queue then block."""

    def __init__(self) -> None:
        self._encoding = sys.stdout.encoding or "utf-8"  # Textual is about to replace sys.stdout

    def write(self, text: str) -> int:
        data = text.encode(self._encoding, "replace")
        with suppress(OSError):
            while data:
                select.select([], [1], [])
                with suppress(BlockingIOError):
                    data = data[os.write(1, data) :]
        return len(text)


class TerminalDriver(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.is_ending = False
        self._file = _Output()  # type: ignore[assignment]
        self._has_asked_background = os.environ.get("TERM", "").startswith("linux")
        # Textual would start twice on a SIGCONT that follows no Ctrl-Z, as after a hang-up.
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        self._catch_stop_signal()

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if self._writer_thread is None:
            raise OSError("the terminal cannot be set up")
        self.write(_SAVE_TITLE + ("" if self._has_asked_background else _ASK_BACKGROUND))
        self._has_asked_background = True

    def stop_application_mode(self) -> None:
        if self._writer_thread is not None:
            self.write(_RESTORE_TITLE)
            super().stop_application_mode()

    def disable_input(self) -> None:
        if self._writer_thread is not None:
            super().disable_input()

    def pause(self, with_group: bool = True) -> None:
        """Give the terminal back and stop, as Ctrl-Z does; return once in the foreground again."""
        self.suspend_application_mode()
        self._writer_thread = None
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        # The shell waits for the whole job, and that includes any wrapper that started us.
        os.kill(0 if with_group else os.getpid(), signal.SIGTSTP)
        if self._wait_for_foreground():
            self._catch_stop_signal()
            self._must_signal_resume = True
            self.resume_application_mode()
        elif not self.is_ending:
            self.send_message(HungUp())

    def write(self, data: str) -> None:
        if self._writer_thread is not None:  # else the terminal is the shell's
            super().write(data)

    def run_input_thread(self) -> None:
        parser = XTermParser(self._debug)
        decode = codecs.getincrementaldecoder("utf-8")("ignore").decode
        held, quiet_seconds = "", _IDLE_SECONDS
        while not self.exit_event.is_set():
            data = self._read(_ESCAPE_SECONDS if quiet_seconds < _IDLE_SECONDS else _IDLE_SECONDS)
            if data is None:
                self.send_message(HungUp())
                return
            quiet_seconds = 0 if data else quiet_seconds + _ESCAPE_SECONDS
            text = _BACKGROUND.sub(self._take_background, held + decode(data))
            begun = _BACKGROUND_BEGUN.search(text) if quiet_seconds < _IDLE_SECONDS else None
            text, held = (text[: begun.start()], begun.group()) if begun else (text, "")
            for event in (*(parser.feed(text) if text else ()), *parser.tick()):
                self.process_message(event)

    def _wait_for_foreground(self) -> bool:
        """False if we were woken only to end, as by `kill %1`, or the terminal is gone."""
        try:
            while os.tcgetpgrp(self.fileno) != os.getpgrp():
                time.sleep(_SIGNAL_SECONDS)
                if self.is_ending:
                    break
                # In the background this stops us again, or fails if no shell is left to wake us.
                termios.tcdrain(self.fileno)
        except (OSError, termios.error):
            return False
        return not self.is_ending

    def _read(self, seconds: float) -> bytes | None:
        """Empty if nothing came in time, and None if nothing ever will."""
        try:
            if not select.select([self.fileno], [], [], seconds)[0]:
                return b""
            return os.read(self.fileno, 4096) or None
        except BlockingIOError:
            return b""
        except OSError:
            return None

    def _take_background(self, reply: re.Match[str]) -> str:
        with suppress(ValueError):
            red, green, blue = (int(part, 16) for part in reply.groups())
            self.send_message(BackgroundKnown(0.3 * red + 0.6 * green + 0.1 * blue < 128))
        return ""

    def _catch_stop_signal(self) -> None:
        loop = asyncio.get_running_loop()
        signal.signal(signal.SIGTSTP, lambda *_: loop.call_soon_threadsafe(self.pause, False))

    def _enable_mouse_support(self) -> None:
        """Clicks and the wheel only: reports of every movement would crowd a slow link."""
        self.write("\x1b[?1000h\x1b[?1006h")

    def _query_in_band_window_resize(self) -> None:
        """SIGWINCH serves, and this mode is not undone across a suspension."""
