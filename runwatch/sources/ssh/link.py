"""The one connection to a host, made again with back-off when it is lost."""

import time

from runwatch.sources.ssh.script import PRELUDE
from runwatch.sources.ssh.shell import SILENCE_SECONDS, Shell

FIRST_RETRY_SECONDS = 1.0
LAST_RETRY_SECONDS = 60.0
# Servers ban an address after about five refused logins in ten minutes.
AFTER_REFUSAL_SECONDS = 300.0


class Link:
    """Logs in at once, and only then may ssh prompt. Only `close` is safe from other threads."""

    def __init__(self, host: str) -> None:
        self._host = host
        self._shell: Shell | None = None
        self._loss = ""
        self._retry_at = 0.0
        self._retry_seconds = FIRST_RETRY_SECONDS
        self._is_closed = False
        self.logins = 0  # the far shell forgets its variables with each
        self.clock_lead_seconds = 0.0  # of the host's clock over ours
        self._log_in(may_prompt=True)

    def ask(self, script: bytes, patience: float = SILENCE_SECONDS) -> list[bytes]:
        shell = self.connect()
        try:
            return shell.ask(script, patience)
        except ConnectionError as error:
            self._note_loss(error)
            raise

    def connect(self) -> Shell:
        if self._shell:
            return self._shell
        if self._is_closed or time.monotonic() < self._retry_at:
            raise ConnectionError(self._loss)
        try:
            return self._log_in(may_prompt=False)
        except ConnectionError as error:
            self._note_loss(error)
            raise

    def close(self) -> None:
        self._is_closed = True
        if shell := self._shell:
            shell.end()

    def _log_in(self, may_prompt: bool) -> Shell:
        shell = Shell(self._host, may_prompt)
        their_time = shell.ask(PRELUDE)[0].strip()
        if their_time.isdigit():
            lead = int(their_time) + 0.5 - time.time()
            self.clock_lead_seconds = lead if abs(lead) > 2 else 0.0  # less is rounding and delay
        self._shell, self._logged_in_at = shell, time.monotonic()
        self.logins += 1
        if self._is_closed:
            shell.end()
        return shell

    def _note_loss(self, error: ConnectionError) -> None:
        now = time.monotonic()
        # A connection that drops as soon as it is made has not earned a fresh start.
        if self._shell and now - self._logged_in_at > LAST_RETRY_SECONDS:
            self._retry_seconds = FIRST_RETRY_SECONDS
        self._shell, self._loss = None, str(error)
        is_refused = "Permission denied" in self._loss
        self._retry_at = now + (AFTER_REFUSAL_SECONDS if is_refused else self._retry_seconds)
        self._retry_seconds = min(LAST_RETRY_SECONDS, 2 * self._retry_seconds)
