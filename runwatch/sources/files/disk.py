"""Files on this machine or on another, behind one interface.

Failures are `OSError`s; a host that cannot be reached raises `ConnectionError`.
"""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol


class Status(NamedTuple):
    identity: object  # stays with a file when it is renamed
    size: int
    stamp: object  # changes when the file is written


class Span(NamedTuple):
    offset: int
    length: int


class Entry(Enum):
    FILE = auto()
    FOLDER = auto()
    PIPE = auto()


# Is given a path that a search cannot look into, and why.
OnError = Callable[[str, OSError], None]
# The spans of the first read from a file, given how it is found. Empty if it will not be read.
Plan = Callable[[Status], Sequence[Span]]
Wishes = Iterable[tuple[str, Plan]]  # by path


def start_of(length: int) -> Plan:
    """The plan of `head_of`."""
    return lambda status: [Span(0, min(length, status.size))]


def head_of(file: "File", length: int) -> bytes:
    return file.read(*start_of(length)(file.status))[0]


def not_a_file() -> OSError:
    return OSError(errno.EINVAL, "not a regular file")


def bad_content(reason: str) -> OSError:
    return OSError(errno.EILSEQ, reason)


def no_permission() -> OSError:
    return OSError(errno.EACCES, os.strerror(errno.EACCES))


class File(Protocol):
    @property
    def status(self) -> Status:
        """As it was when the file was opened."""

    def read(self, *spans: Span) -> list[bytes]:
        """Each span in turn, cut short where the file ends."""

    def modified_at(self) -> float | None:
        """Unix time on this machine's clock."""

    def close(self) -> None: ...


class Disk(Protocol):
    """Only `name`, `full_name`, `local_path` and `first_place` are sure not to block."""

    def name(self, path: str) -> str:
        """The path as the user would write it."""

    def full_name(self, path: str) -> str: ...

    def local_path(self, path: str) -> str | None: ...

    def first_place(self, path: str) -> str:
        """The reader that may be asked for `place`."""

    def place(self, path: str) -> str:
        """Its network mount or host. If one file there hangs, all do, so they share a reader."""

    def is_far(self, place: str) -> bool:
        """Whether another machine does the work of a look at it."""

    def entry(self, path: str) -> Entry: ...

    def real_paths(self, paths: Sequence[str]) -> list[str]:
        """Each in full, with every symbolic link followed."""

    def glob(self, *patterns: str) -> list[tuple[str, Entry]]: ...

    def shut_folders(self, pattern: str, must_list: bool) -> list[str]:
        """Those matching folders that we may not enter, or else not list."""

    def walk(self, folder: str, on_error: OnError) -> Iterator[list[str]]:
        """The files in and below a folder, some at a time, without the folders never searched."""

    def walk_small(self, folders: Sequence[str], on_error: OnError) -> dict[str, list[str]]:
        """All that `walk` gives, for those of the folders that it pays to search together."""

    def open(self, path: str) -> File: ...

    def expect(self, path: str, plan: Plan) -> Callable[[], None]:
        """A hint that the path is opened next, which may fetch it early. Returns how to undo it."""

    def find_moved(self, path: str, file: File) -> File | None:
        """The file that was opened at `path`, wherever it is now. It needs no closing."""

    def watch(self, path: str, wake: Callable[[], None]) -> Callable[[], None]:
        """Call `wake` when the file may have changed, if possible. Returns how to stop."""
