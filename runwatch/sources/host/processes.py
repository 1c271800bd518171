"""Which of this machine's processes stand behind a log."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

import psutil

from runwatch.sources.host.descriptors import STDIN, STDOUT, Descriptors, Writer, is_file, is_pipe
from runwatch.sources.host.programs import Program, program_of


class ProcessTable:
    """The family tree of the processes in `descriptors`."""

    def __init__(self, descriptors: Descriptors) -> None:
        self._descriptors = descriptors
        self._scan = 0
        self._parents: dict[int, int] = {}
        self._children: defaultdict[int, list[int]] = defaultdict(list)

    @cached_property
    def our_ancestors(self) -> frozenset[int]:
        """They wait for us, so they are not what we watch."""
        return frozenset(each.pid for each in psutil.Process().parents())

    def leaders(
        self, writers: Iterable[Writer], is_ignored: Callable[[psutil.Process], bool]
    ) -> dict[psutil.Process, bool]:
        """The topmost processes of the job, each with whether the log is its own output."""
        found: dict[psutil.Process, bool] = {}
        for pid, is_own_output in self._with_upstream(writers):
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if pid not in self.our_ancestors and not is_ignored(process):
                    program = program_of(process)
                    if program is Program.WORKER or (program is Program.SHELL and is_own_output):
                        found[process] = found.get(process, False) or is_own_output
        lines = {each: {parent.pid for parent in ancestors(each)} for each in found}
        # A launcher that merely holds the file open may have started other jobs too.
        launchers = set[int]().union(*(lines[each] for each in found if found[each]))
        kept = {each.pid for each in found if found[each] or each.pid not in launchers}
        return {each: found[each] for each in found if each.pid in kept and not lines[each] & kept}

    def can_inspect(self, process: psutil.Process) -> bool:
        """If not, its children are hidden too."""
        return process.pid in self._descriptors.targets

    def children(self, parent: psutil.Process) -> Iterator[psutil.Process]:
        """psutil's own would read every process of the machine at each call."""
        self._learn_parents()
        for pid in self._children.get(parent.pid, ()):
            with suppress(psutil.Error):
                if (child := psutil.Process(pid)).ppid() == parent.pid:
                    yield child

    def descendants(
        self, parent: psutil.Process, is_own_output: bool = True
    ) -> Iterator[psutil.Process]:
        """Unless the log is its own output, a child with a log of its own is another job."""
        for child in self.children(parent):
            output = self._target(child.pid, STDOUT)
            if is_own_output or not is_file(output) or output == self._target(parent.pid, STDOUT):
                yield child
                yield from self.descendants(child)

    def _target(self, pid: int, descriptor: str) -> str:
        return self._descriptors.targets.get(pid, {}).get(descriptor, "")

    def _with_upstream(self, writers: Iterable[Writer]) -> set[Writer]:
        """And whoever feeds them through a pipe, as into `tee`."""
        waiting, found = list(writers), set[Writer]()
        while waiting:
            writer = waiting.pop()
            source = self._target(writer.pid, STDIN)
            if writer not in found and is_pipe(source) and self._is_fed(writer.pid, source):
                waiting += (w for w in self._descriptors.writers(source) if w.is_own_output)
            found.add(writer)
        return found

    def _is_fed(self, pid: int, pipe: str) -> bool:
        """A pipe that was only inherited has nothing to do with the job."""
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            is_inherited = self._target(process.ppid(), STDIN) == pipe
            return not is_inherited or program_of(process) is Program.RELAY
        return False

    def _learn_parents(self) -> None:
        present = self._descriptors.targets
        if self._scan != self._descriptors.scans:
            self._scan, self._parents = self._descriptors.scans, {}
            self._children.clear()
        with self._descriptors.duty.charged():
            for pid in present.keys() - self._parents.keys():
                with suppress(psutil.Error):
                    self._parents[pid] = parent = psutil.Process(pid).ppid()
                    self._children[parent].append(pid)


def ancestors(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return process.parents()
    return []


def status_of(process: psutil.Process) -> str | None:
    """None once it has ended, also while it is a zombie, and when its pid has gone to another."""
    with suppress(psutil.Error):
        status = process.status()
        if status not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD) and process.is_running():
            return status
    return None
