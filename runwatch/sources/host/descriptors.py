"""Which files and pipes this machine's processes have open, as `/proc` tells it.

psutil's `open_files` leaves out pipes, and its stat of each target can hang on someone else's
mount. Here only the links are read.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from runwatch.sources.host.duty import Duty

STDIN, STDOUT, STDERR = "0", "1", "2"
# Reading all processes again takes this share of a core. New ones are read at each refresh.
SCAN_DUTY = 0.002
LEAST_SCAN_SECONDS = 2.0


class Writer(NamedTuple):
    pid: int
    is_own_output: bool  # its stdout or stderr goes there


class Descriptors:
    """Of the processes that we may inspect. Empty where there is no `/proc`."""

    def __init__(self) -> None:
        self.duty = Duty(SCAN_DUTY, LEAST_SCAN_SECONDS)
        self.scans = 0
        self.targets: dict[int, Mapping[str, str]] = {}  # by pid and descriptor
        self._seen: set[int] = set()
        self._holders: defaultdict[str, set[int]] = defaultdict(set)

    def refresh(self) -> None:
        if not self.duty.is_due:
            self._read_new()
            return
        with self.duty.turn():
            self.scans += 1
            self.targets, self._seen, self._holders = {}, set(), defaultdict(set)
            self._read_new()

    def writers(self, target: str) -> Iterator[Writer]:
        for pid in self._holders.get(target, ()):
            for descriptor, held in self.targets.get(pid, {}).items():
                if held == target and is_writing(pid, descriptor, target):
                    yield Writer(pid, descriptor in (STDOUT, STDERR))

    def readers(self, pipe: str) -> list[int]:
        holders = self._holders.get(pipe, ())
        return [pid for pid in holders if self.targets.get(pid, {}).get(STDIN) == pipe]

    def writers_of_logs(self, paths: Iterable[str]) -> list[Writer]:
        return [writer for path in paths for writer in self.writers(_target(path))]

    def _read_new(self) -> None:
        try:
            present = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        except OSError:
            return
        for pid in self.targets.keys() - present:
            del self.targets[pid]
        for pid in present - self._seen - {os.getpid()}:
            if targets := targets_of(pid):
                self.targets[pid] = targets
                for target in targets.values():
                    self._holders[target].add(pid)
        self._seen = present


def targets_of(pid: int) -> dict[str, str]:
    folder, targets = f"/proc/{pid}/fd/", {}
    with suppress(OSError):
        for descriptor in os.listdir(folder):
            with suppress(OSError):
                targets[descriptor] = os.readlink(folder + descriptor)
    return targets


def is_writing(pid: int, descriptor: str, target: str) -> bool:
    """Whether it is so now, and to the file that we know by this name: a container has its own."""
    link = f"/proc/{pid}/fd/{descriptor}"
    try:
        if not os.lstat(link).st_mode & stat.S_IWUSR or os.readlink(link) != target:
            return False
        return is_pipe(target) or os.path.samefile(link, target)
    except OSError:
        return False


def is_pipe(target: str) -> bool:
    return target.startswith("pipe:[")


def is_terminal(target: str) -> bool:
    return target.startswith(("/dev/pts/", "/dev/tty"))


def is_file(target: str) -> bool:
    is_device = target.startswith("/dev/") and not target.startswith("/dev/shm/")
    return target.startswith("/") and not (is_device or target.endswith(" (deleted)"))


def _target(path: str) -> str:
    """The path as a link in `/proc/PID/fd` spells it."""
    real_path = os.path.realpath(path)
    name = os.path.basename(real_path)
    return name if is_pipe(name) else real_path
