"""How a process ended. A status is its exit code, or minus the signal that killed it."""

import re
import signal
from contextlib import suppress
from typing import NamedTuple

from runwatch.core.cause import CauseKind
from runwatch.core.notes import NoteKind

# A shell hands on a signal as this much more than its number.
_SHELL_OFFSET = 128

# What `--run` writes to a log: before it adds to an earlier job's lines, and at the end.
START_LINE = "runwatch: the job starts again"
_FOR_MEMORY = " when the host ran out of memory"
_EXIT_LINE = re.compile(
    r"runwatch: process (\d{1,9}) (?:exited with status (\d{1,3})|was killed by (signal \d\d?|\w+))"
)


class Exit(NamedTuple):
    pid: int
    status: int
    is_oom_kill: bool = False

    @property
    def words(self) -> str:
        ending = f"exited with status {self.status}"
        if self.status < 0:
            ending = f"was killed by {signal_name(-self.status)}"
        return f"process {self.pid} {ending}" + _FOR_MEMORY * self.is_oom_kill

    @property
    def line(self) -> str:
        return f"runwatch: {self.words}"


def exit_in(line: str) -> Exit | None:
    found = _EXIT_LINE.match(line)
    if found is None:
        return None
    pid, code, name = found.groups()
    if code:
        return Exit(int(pid), int(code))
    number = next((each for each in range(1, signal.NSIG) if signal_name(each) == name), None)
    return None if number is None else Exit(int(pid), -number, _FOR_MEMORY in line)


def own_note(text: str) -> NoteKind | None:
    """What a line is, if `--run` wrote it. Its numbers may be masked."""
    if text.startswith(START_LINE):
        return NoteKind.LAUNCH
    return NoteKind.EXIT if text.startswith("runwatch: process ") else None


def signal_name(number: int) -> str:
    with suppress(ValueError):
        return signal.Signals(number).name
    return f"signal {number}"


def shell_status(status: int) -> int:
    return _SHELL_OFFSET - status if status < 0 else status


def may_be_oom_kill(status: int | None) -> bool:
    return status is None or shell_status(status) == shell_status(-signal.SIGKILL)


def is_cancellation(status: int) -> bool:
    return shell_status(status) - _SHELL_OFFSET in (signal.SIGINT, signal.SIGTERM)


def cause_of_exit(status: int) -> CauseKind:
    """As far as a status other than 0 tells it."""
    number = shell_status(status) - _SHELL_OFFSET
    if number == signal.SIGINT:
        return CauseKind.INTERRUPTED
    is_killed = status < 0 or number in (signal.SIGKILL, signal.SIGTERM)
    return CauseKind.KILLED if is_killed else CauseKind.CODE
