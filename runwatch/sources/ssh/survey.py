"""What a host says of its files. All that are followed are asked about in one round trip."""

import errno
import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from runwatch.sources.files.disk import Entry, Status, not_a_file
from runwatch.sources.ssh.link import Link
from runwatch.sources.ssh.script import call, operand

FRESH_SECONDS = 0.5

# The letters are those that the script's `kind` prints.
ENTRIES = {"f": Entry.FILE, "u": Entry.FILE, "d": Entry.FOLDER}
_ERRORS = {"m": errno.ENOENT, "u": errno.EACCES, "x": errno.EACCES}
_MISSING = "m"


class Facts(NamedTuple):
    kind: str
    status: Status | None = None
    modified_at: float | None = None  # on the host's clock

    def error(self) -> OSError:
        """Why this cannot be read as a file."""
        number = _ERRORS.get(self.kind)
        return OSError(number, os.strerror(number)) if number else not_a_file()


class Survey:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._followed: Counter[str] = Counter()
        self._told: tuple[int, list[str]] | None = None  # which login has which paths as arguments
        self._last_reply = b""
        self._unused: dict[str, Facts] = {}
        self._taken_at = 0.0

    def follow(self, path: str) -> Callable[[], None]:
        """Returns how to stop."""
        self._followed[path] += 1

        def forget() -> None:
            self._followed -= Counter([path])

        return forget

    def of(self, path: str) -> Facts:
        if path in self._followed:
            if path not in self._unused or time.monotonic() - self._taken_at > FRESH_SECONDS:
                self._renew()
            if facts := self._unused.pop(path, None):
                return facts
        return facts_in(self._link.ask(call("survey", operand(path)))[0])

    def _renew(self) -> None:
        """At rest, neither the paths nor their facts cross the link."""
        self._link.connect()
        paths = list(self._followed)
        script = b'resurvey "$@"'
        if self._told != (self._link.logins, paths):
            script = b"told=\n" + call("set --", *map(operand, paths)) + script
        self._last_reply = self._link.ask(script)[0] or self._last_reply
        self._told, self._taken_at = (self._link.logins, paths), time.monotonic()
        self._unused = dict(zip(paths, _parsed(self._last_reply), strict=False))


def facts_in(reply: bytes) -> Facts:
    """From a survey of one path."""
    return next(iter(_parsed(reply)), Facts(_MISSING))


def _parsed(reply: bytes) -> Sequence[Facts]:
    """Empty if a file came or went while the host looked, so that the lines do not match up."""
    kinds, *lines = reply.decode(errors="replace").splitlines() or [""]
    if len(lines) != len(kinds) - kinds.count(_MISSING):
        return []
    unread = iter(lines)
    try:
        return [Facts(kind) if kind == _MISSING else _facts(kind, next(unread)) for kind in kinds]
    except ValueError:
        raise OSError(errno.EPROTO, "the host's `stat` is not understood") from None


def _facts(kind: str, line: str) -> Facts:
    inode, size, seconds, stamp = line.split(" ", 3)
    modified_at = float(seconds) if seconds.isdigit() else None
    return Facts(kind, Status(int(inode), int(size), stamp), modified_at)
