"""The memory of a process tree, and what limits it."""

import re
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from runwatch.core.process import HostUse, Limit, LimitSource
from runwatch.sources.host.cgroup import Cgroup

# Mapped files are left out: the kernel takes them back at need, and a mapped data set would look
# like a leak. psutil has no such figure.
_RESIDENT = re.compile(rb"^Rss(?:Anon|Shmem):\s*(\d+)", re.MULTILINE)
_PROPORTIONAL = re.compile(rb"^Pss_(?:Anon|Shmem):\s*(\d+)", re.MULTILINE)
_PROPORTIONAL_WITH_FILES = re.compile(rb"^Pss:\s*(\d+)", re.MULTILINE)  # before Linux 5.3


def measure(workers: Collection[psutil.Process], cgroup: Cgroup | None) -> HostUse | None:
    """None unless all of them can be measured."""
    sizes = []
    for process in workers:
        # One that has ended holds nothing.
        with suppress(FileNotFoundError, ProcessLookupError):
            try:
                sizes.append(_size_bytes(process.pid, is_alone=len(workers) == 1))
            except PermissionError:
                return None
    if not sum(sizes):
        return None
    machine = psutil.virtual_memory()
    limits = [Limit(machine.total, machine.available, LimitSource.MACHINE)]
    return HostUse(sum(sizes), time.time(), (*limits, *(cgroup.limits() if cgroup else ())))


def _size_bytes(pid: int, is_alone: bool) -> int:
    """Sharing out pages makes the kernel walk all of them, which one process alone is spared."""
    with open(f"/proc/{pid}/{'status' if is_alone else 'smaps_rollup'}", "rb") as file:
        text = file.read()
    patterns = (_RESIDENT, _PROPORTIONAL, _PROPORTIONAL_WITH_FILES)
    sizes = next(filter(None, (pattern.findall(text) for pattern in patterns)), [])
    return sum(map(int, sizes)) * 1024
