"""The exit status of a process that is not our child, where Linux tells it."""

import fcntl
import os
import struct
from contextlib import suppress
from weakref import finalize

import psutil

# From linux/pidfd.h. The answer begins with a mask of what it holds, and ends with the status.
_PIDFD_GET_INFO, _PIDFD_INFO_EXIT = 0xC040FF0B, 8
_PIDFD_INFO = struct.Struct("Q52xi")
# In `/proc/PID/stat`, counted from the field after the name.
_EXIT_CODE_FIELD = 49


class ExitWatch:
    """Made while the process lives."""

    def __init__(self, process: psutil.Process) -> None:
        self._process = process
        self._descriptor: int | None = None
        with suppress(OSError, AttributeError):
            self._descriptor = os.pidfd_open(process.pid)
            finalize(self, os.close, self._descriptor)

    def status(self) -> int | None:
        for ask in (self._of_zombie, self._of_reaped):
            with suppress(OSError, ValueError, IndexError, psutil.Error):
                if (status := ask()) is not None:
                    return os.waitstatus_to_exitcode(status)
        return None

    def _of_zombie(self) -> int | None:
        with open(f"/proc/{self._process.pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
        if fields[0] != b"Z" or not self._process.is_running():
            return None
        status = int(fields[_EXIT_CODE_FIELD])
        # Another user's reads as 0.
        return status if status or self._process.uids().real == os.getuid() else None

    def _of_reaped(self) -> int | None:
        """From Linux 6.15."""
        if self._descriptor is None:
            return None
        question = _PIDFD_INFO.pack(_PIDFD_INFO_EXIT, 0)
        mask, status = _PIDFD_INFO.unpack(fcntl.ioctl(self._descriptor, _PIDFD_GET_INFO, question))
        return status if mask & _PIDFD_INFO_EXIT else None
