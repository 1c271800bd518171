"""Which of this machine's processes stand behind a log, as `/proc` tells it."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PIPE = "pipe:["


class _Writer(NamedTuple):
    pid: int
    is_own_output: bool  # its stdout or stderr goes there


class ProcessTable:
    """The processes that we may inspect, as they are now."""

    def __init__(self) -> None:
        self._children: defaultdict[int, list[int]] = defaultdict(list)
        self._holders: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        self._stdin: dict[int, str] = {}
        with suppress(OSError):
            for name in os.listdir("/proc"):
                if name.isdigit() and int(name) != os.getpid():
                    with suppress(OSError):
                        self._add(int(name))

    def behind(self, paths: Iterable[str]) -> set[int]:
        """Those that write there, also through `tee`, and the descendants of the job.

        A launcher that merely holds the file open may have started other jobs too, so its
        children count only if they write there themselves.
        """
        writers = [writer for path in paths for writer in self._writers(_target(path))]
        found: set[_Writer] = set()
        while writers:
            writer = writers.pop()
            if writer not in found and (source := self._stdin.get(writer.pid, "")).startswith(
                _PIPE
            ):
                writers.extend(each for each in self._writers(source) if each.is_own_output)
            found.add(writer)
        pids = generation = {writer.pid for writer in found if writer.is_own_output}
        while generation:
            generation = {child for pid in generation for child in self._children[pid]} - pids
            pids = pids | generation
        return pids | {writer.pid for writer in found}

    def _add(self, pid: int) -> None:
        folder = f"/proc/{pid}/fd"
        for descriptor in os.listdir(folder):
            with suppress(OSError):
                # Only the link is read: a stat of its target could hang on someone else's mount.
                target = os.readlink(f"{folder}/{descriptor}")
                self._holders[target].append((pid, descriptor))
                if descriptor == "0":
                    self._stdin[pid] = target
        after_name = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2]
        self._children[int(after_name.split()[1])].append(pid)

    def _writers(self, target: str) -> Iterator[_Writer]:
        for pid, descriptor in self._holders.get(target, ()):
            with suppress(OSError):
                if os.lstat(f"/proc/{pid}/fd/{descriptor}").st_mode & stat.S_IWUSR:
                    yield _Writer(pid, descriptor in ("1", "2"))


def _target(path: str) -> str:
    """The path as a link in `/proc/PID/fd` spells it."""
    real_path = os.path.realpath(path)
    name = os.path.basename(real_path)
    return name if name.startswith(_PIPE) else real_path
