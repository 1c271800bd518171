"""Files on this machine or on another, behind one interface.

Failures are `OSError`s; a host that cannot be reached raises `ConnectionError`.
"""

import errno
from collections.abc import Callable, Iterator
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


def not_a_file() -> OSError:
    return OSError(errno.EINVAL, "not a regular file")


class File(Protocol):
    @property
    def status(self) -> Status:
        """As it was when the file was opened."""

    def read(self, *spans: Span) -> list[bytes]:
        """Each span in turn, cut short where the file ends."""

    def modified_at(self) -> float | None:
        """Unix time on this machine's clock."""

    def keep(self) -> None:
        """Stay open if that is affordable, so that a rename does not lose the file."""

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
        """The mount or host. All of one place hangs together, so it shares a reader."""

    def entry(self, path: str) -> Entry: ...

    def glob(self, pattern: str) -> list[tuple[str, Entry]]: ...

    def walk(self, folder: str) -> Iterator[list[str]]:
        """The files in and below a folder, some at a time, without the folders never searched."""

    def open(self, path: str) -> File: ...

    def find_moved(self, path: str, file: File) -> File | None:
        """The file that was opened at `path`, wherever it is now. It needs no closing."""

    def watch(self, path: str, wake: Callable[[], None]) -> Callable[[], None]:
        """Call `wake` when the file may have changed, if possible. Returns how to stop."""
