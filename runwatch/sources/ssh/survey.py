"""What a host says of its files. Those that are followed, or expected, share a round trip."""

import errno
import os
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from runwatch.sources.files.disk import Entry, Status, not_a_file
from runwatch.sources.ssh.link import Link
from runwatch.sources.ssh.script import call, operand

FRESH_SECONDS = 0.5
MOST_ASKED_ALONG = 256

# The letters are those that the script's `kind` prints.
ENTRIES = {"f": Entry.FILE, "u": Entry.FILE, "d": Entry.FOLDER}
_ERRORS = {"m": errno.ENOENT, "u": errno.EACCES, "x": errno.EACCES}
_MISSING = "m"


class Facts(NamedTuple):
    kind: str
    status: Status | None = None
    modified_at: float | None = None  # on the host's clock

    def if_readable(self) -> Status | None:
        return self.status if self.kind == "f" else None

    def error(self) -> OSError:
        """Why this cannot be read as a file."""
        number = _ERRORS.get(self.kind)
        return OSError(number, os.strerror(number)) if number else not_a_file()


class _Answers:
    """Each is used once, so that no one sees a file go back in time."""

    def __init__(self, paths: Sequence[str] = (), reply: bytes = b"") -> None:
        self._unused = dict(zip(paths, _parsed(reply), strict=False))
        self._taken_at = time.monotonic()

    def get(self, path: str) -> Facts | None:
        is_fresh = time.monotonic() - self._taken_at <= FRESH_SECONDS
        return self._unused.get(path) if is_fresh else None

    def pop(self, path: str) -> Facts | None:
        return self._unused.pop(path, None)


class Survey:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._followed: dict[str, list[Callable[[], None]]] = {}
        self._told: tuple[int, list[str]] | None = None  # which login has which paths as arguments
        self._last_reply = b""
        self._of_followed = _Answers()
        self._of_others = _Answers()

    def follow(self, path: str, wake: Callable[[], None]) -> Callable[[], None]:
        """Returns how to stop."""
        self._followed.setdefault(path, []).append(wake)

        def forget() -> None:
            self._followed[path].remove(wake)
            if not self._followed[path]:
                del self._followed[path]

        return forget

    def known(self, path: str) -> Facts | None:
        """Without asking."""
        return (self._of_followed if path in self._followed else self._of_others).get(path)

    def take(self, path: str, along: Iterable[str] = ()) -> Facts:
        """If the host has to be asked, it is also asked about the first of the paths `along`."""
        if not self.known(path):
            self._link.connect()
            if path in self._followed:
                self._renew()
            else:
                others = (each for each in along if each not in self._followed)
                paths = [path, *islice(others, MOST_ASKED_ALONG)]
                self._of_others = _Answers(paths, self._ask(paths))
        return self._use(path) or facts_in(self._ask([path]), 1)[0]

    def announce(self, path: str) -> None:
        """What was known of it has been acted on."""
        self._use(path)
        for wake in self._followed.get(path, ()):
            wake()

    def _use(self, path: str) -> Facts | None:
        followed, other = self._of_followed.pop(path), self._of_others.pop(path)
        return followed if path in self._followed else other

    def _ask(self, paths: Sequence[str]) -> bytes:
        return self._link.ask(call("survey", *map(operand, paths)))[0]

    def _renew(self) -> None:
        """At rest, neither the paths nor their facts cross the link."""
        paths = list(self._followed)
        script = b'resurvey "$@"'
        if self._told != (self._link.logins, paths):
            script = b"told=\n" + call("set --", *map(operand, paths)) + script
        self._last_reply = self._link.ask(script)[0] or self._last_reply
        self._told = self._link.logins, paths
        self._of_followed = _Answers(paths, self._last_reply)


def facts_in(reply: bytes, count: int) -> Sequence[Facts]:
    """From a survey of so many paths."""
    return _parsed(reply) or [Facts(_MISSING)] * count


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
