"""Which runs there are, and which sources make up each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from runwatch.core.outside import KnownState
from runwatch.core.settings import SettingsFile
from runwatch.sources.messages import Send


class Source(Protocol):
    """Sends messages from another thread. No method blocks."""

    def hurry(self, is_urgent: bool) -> None:
        """Say whether its run is on screen."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Part:
    """One file or pipe of a run. Parts on the same track are successive attempts."""

    name: str
    track: str
    start: Callable[[Send], Source] = field(compare=False)
    local_path: str | None = None  # where this machine has it
    written_path: str | None = None  # the file or pipe that the job's processes would have open
    is_named: bool = False  # by the user, so that failing to read it is an error


@dataclass(frozen=True)
class ConfigFile:
    name: str
    content: bytes


@dataclass(frozen=True)
class Allocation:
    """What the scheduler has given a running job, and what it says that the job uses."""

    nodes: int = 1
    memory_bytes: float | None = None  # on all nodes together
    used_bytes: float | None = None
    measured_at: float = 0.0


@dataclass(frozen=True)
class FoundRun:
    """A run with no parts stands for what is waited for, and its known state says what that is."""

    key: str
    label: str  # the full path of its main file, from which its name is made
    parts: tuple[Part, ...] = ()
    position: int = 0  # of its argument on the command line
    name: str | None = None  # given by the scheduler
    known_state: KnownState | None = None
    deadline: float | None = None
    allocation: Allocation | None = None
    pid: int | None = None  # of its job, where that is known from the start
    config: ConfigFile | None = None
    settings_files: tuple[SettingsFile, ...] = ()
    is_history: bool = False  # it ended before we started, however late it was found


@dataclass(frozen=True)
class FoundRuns:
    """All that one finder knows at present."""

    runs: tuple[FoundRun, ...] = ()
    notices: tuple[str, ...] = ()
    absences: tuple[str, ...] = ()  # errors if we read once, and else worth waiting for
    refusals: tuple[str, ...] = ()  # errors at the start in any case
    unreadable: tuple[str, ...] = ()  # what a search could not look into; errors if we read once


def first_of(complaints: Sequence[str]) -> str:
    """Any number of them, as one line."""
    return complaints[0] + (f" (and {len(complaints) - 1:,} more)" if complaints[1:] else "")


Report = Callable[[FoundRuns], None]


class Finder(Protocol):
    """Reports soon after its start, and again on each change. No method blocks."""

    def start(self, report: Report) -> None: ...

    def close(self) -> None: ...
