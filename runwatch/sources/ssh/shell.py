"""One `ssh` process with a shell at its far end, which answers one request at a time."""

import os
import selectors
import subprocess
from contextlib import suppress

from runwatch.core.formatting import duration

SILENCE_SECONDS = 30.0
# Time to type a password, and to find the phone with the second factor.
PROMPT_SECONDS = 180.0

# As `scp` does, set aside what a host's configuration means for interactive logins.
# Logs shrink about tenfold, so compression is worth it on any link that is not local.
_OPTIONS = (
    *("-T", "-x", "-C"),
    *("-o", "ClearAllForwardings=yes", "-o", "PermitLocalCommand=no", "-o", "RemoteCommand=none"),
    *("-o", "ForwardAgent=no"),
    # An existing master is used. Were we to become one, quitting would end the user's sessions.
    *("-o", "ControlMaster=no"),
)
_SLICES = 4
_READ_BYTES = 2**18
_COMPLAINT_BYTES = 2_000
_AFTERWORDS = ("Disconnected from", "Connection closed", "Connection to")


class Shell:
    """Any failure is a `ConnectionError` with ssh's own reason, and ends the process."""

    def __init__(self, host: str, may_prompt: bool) -> None:
        self._host = host
        self._complaints = b""
        # Replies hold any bytes, so they end in a word that no file can know.
        self._mark = os.urandom(12).hex().encode()
        may_prompt = may_prompt and _has_terminal()
        batch = () if may_prompt else ("-o", "BatchMode=yes")
        address = host.replace("[", "").replace("]", "")
        try:
            self._process = subprocess.Popen(
                ["ssh", *_OPTIONS, *batch, "--", address, "exec sh"],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=not may_prompt,  # so that no jump host asks over the dashboard
            )
        except OSError as error:
            raise ConnectionError(f"{host}: cannot run ssh: {error.strerror}") from None
        self._pipes = [self._process.stdin, self._process.stdout, self._process.stderr]
        self._input, self._output, self._errors = (pipe.fileno() for pipe in self._pipes if pipe)
        for descriptor in (self._input, self._output, self._errors):
            os.set_blocking(descriptor, False)
        greeting = b'exec 2>/dev/null; part() { echo "%b-"; }' % self._mark
        try:  # the reply is whatever the user's start-up files print
            self.ask(greeting, PROMPT_SECONDS if may_prompt else SILENCE_SECONDS)
        except BaseException:
            self.end()
            raise

    def ask(self, script: bytes, patience: float = SILENCE_SECONDS) -> list[bytes]:
        """What the script prints, split wherever it calls `part`."""
        ending = self._mark + b".\n"
        request = memoryview(b"%b\necho %b.\n" % (script, self._mark))
        reply = bytearray()
        with selectors.PollSelector() as selector:
            selector.register(self._input, selectors.EVENT_WRITE)
            selector.register(self._output, selectors.EVENT_READ)
            selector.register(self._errors, selectors.EVENT_READ)
            while not reply.endswith(ending):
                ready = self._wait(selector, patience)
                if self._errors in ready and not self._take_complaints():
                    selector.unregister(self._errors)
                if self._input in ready and not (request := self._send(request)):
                    selector.unregister(self._input)
                if self._output in ready:
                    reply += self._receive()
        return bytes(reply[: -len(ending)]).split(self._mark + b"-\n")

    def end(self) -> None:
        """May be called from any thread."""
        self._process.terminate()
        try:
            self._process.wait(1)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def __del__(self) -> None:
        # Not in `end`, where another thread may still be waiting on them.
        for pipe in filter(None, getattr(self, "_pipes", ())):
            pipe.close()

    def _wait(self, selector: selectors.BaseSelector, patience: float) -> set[int]:
        # In slices, so that time spent suspended by Ctrl-Z is not held against the host.
        for _ in range(_SLICES):
            if ready := selector.select(patience / _SLICES):
                return {key.fd for key, _ in ready}
        raise self._failure(f"no answer for {duration(patience)}")

    def _send(self, request: memoryview) -> memoryview:
        try:
            return request[os.write(self._input, request) :]
        except BrokenPipeError:  # its output is about to end too
            return request[:0]

    def _receive(self) -> bytes:
        content = os.read(self._output, _READ_BYTES)
        if not content:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            self._take_complaints()
            raise self._failure(self._last_words() or "the connection was closed")
        return content

    def _take_complaints(self) -> bool:
        with suppress(BlockingIOError):
            words = os.read(self._errors, _READ_BYTES)
            self._complaints = (self._complaints + words)[-_COMPLAINT_BYTES:]
            return bool(words)
        return True

    def _last_words(self) -> str:
        """The last line, and the one before it if the last only says that it is over."""
        text = self._complaints.decode(errors="replace")
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        lines = [line for line in lines if not line.startswith("Warning: Permanently added")]
        return " ".join(lines[-2:] if lines and lines[-1].startswith(_AFTERWORDS) else lines[-1:])

    def _failure(self, reason: str) -> ConnectionError:
        self.end()
        return ConnectionError(f"{self._host}: {reason.removeprefix('ssh: ')}")


def _has_terminal() -> bool:
    """Whether we may ask there: a process in the background would be stopped for it."""
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
