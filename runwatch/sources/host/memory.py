"""The memory of a process tree, and what limits it."""

import re
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from runwatch.core.process import HostUse, Limit, LimitSource
from runwatch.sources.host.cgroup import Cgroup

# Mapped files are left out: the kernel takes them back at need, and a mapped data set would look
# like a leak. psutil has no such figures.
_ANONYMOUS = re.compile(rb"^RssAnon:\s*(\d+)", re.MULTILINE)
_RESIDENT = re.compile(rb"^Rss(?:Anon|Shmem):\s*(\d+)", re.MULTILINE)
_PROPORTIONAL = re.compile(rb"^Pss_(?:Anon|Shmem):\s*(\d+)", re.MULTILINE)
_PROPORTIONAL_WITH_FILES = re.compile(rb"^Pss:\s*(\d+)", re.MULTILINE)  # before Linux 5.3

Workers = Collection[psutil.Process]


class TreeGauge:
    """To count shared pages once, the kernel must walk all of them, so that is seldom asked.

    What the processes allocate after such a count is their own, and is simply added.
    """

    def __init__(self) -> None:
        self._counted: frozenset[psutil.Process] = frozenset()
        self._surplus_bytes = 0  # of their anonymous pages, over the count

    def count(self, workers: Workers) -> None:
        self._counted = frozenset()
        if len(workers) > 1:
            with suppress(PermissionError):
                size = _total(workers, "smaps_rollup", _PROPORTIONAL, _PROPORTIONAL_WITH_FILES)
                self._surplus_bytes = _total(workers, "status", _ANONYMOUS) - size
                self._counted = frozenset(workers if size else ())

    def read(self, workers: Workers, cgroup: Cgroup | None) -> HostUse | None:
        """None while the last count is of other processes."""
        size = 0
        with suppress(PermissionError):
            if len(workers) == 1:
                size = _total(workers, "status", _RESIDENT)
            elif workers and self._counted == frozenset(workers):
                size = _total(workers, "status", _ANONYMOUS) - self._surplus_bytes
        if size <= 0:
            return None
        machine = psutil.virtual_memory()
        limits = [Limit(machine.total, machine.available, LimitSource.MACHINE)]
        return HostUse(size, time.time(), (*limits, *(cgroup.limits() if cgroup else ())))


def _total(workers: Workers, name: str, *patterns: re.Pattern[bytes]) -> int:
    """In bytes, by the first of `patterns` that the kernel knows. One that has ended holds none."""
    total = 0
    for process in workers:
        path = f"/proc/{process.pid}/{name}"
        with suppress(FileNotFoundError, ProcessLookupError), open(path, "rb") as file:
            text = file.read()
            total += sum(map(int, next(filter(None, (p.findall(text) for p in patterns)), [])))
    return total * 1024
