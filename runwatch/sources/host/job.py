"""One job's processes, from the moment they were found to their end."""

import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import psutil

from runwatch.core.exits import may_be_oom_kill
from runwatch.core.process import BUSY_SHARE, Process, ProcessState
from runwatch.sources.host.cgroup import cgroup_of
from runwatch.sources.host.exit_status import ExitWatch
from runwatch.sources.host.memory import TreeGauge
from runwatch.sources.host.processes import ProcessTable, ancestors, status_of
from runwatch.sources.host.programs import Program, program_of

# A large process takes a while to die, and its launcher to follow.
OOM_REACH_SECONDS = 30.0
# Until then, the trainer may be smaller than a helper beside it.
START_SECONDS = 30.0
# The kernel counts processor time in hundredths of a second.
LEAST_CPU_SECONDS = 0.2


class Job:
    """It lives while a leader does: one of `tops`, or what a shell among them runs."""

    def __init__(self, tops: Mapping[psutil.Process, bool], table: ProcessTable) -> None:
        """Each of `tops` comes with whether the log is its own output."""
        self._tops = tops
        self._table = table
        self._main = first = min(tops, key=lambda each: each.pid)
        self._exit = ExitWatch(first)
        self._leaders: dict[psutil.Process, Program] = {}
        self._members: dict[psutil.Process, Program] = {}
        self._ancestors = {each for top in tops for each in ancestors(top)}
        self._group = _group_of(first.pid)
        self._is_inspectable = table.can_inspect(first)
        self._has_shell = False
        self._was_stopped = True  # so that the first look is believed
        self._cpu: tuple[float, float] | None = None  # the time, and the seconds used by then
        self._gauge = TreeGauge()
        self._oom_kills: int | None = None
        self._oom_kill_at = -math.inf
        self.found_at = self.alive_at = time.time()
        self.process = Process(first.pid)
        self._cgroup = cgroup_of(first.pid)
        self.renew_members()

    @property
    def pids(self) -> frozenset[int]:
        return frozenset(each.pid for each in self._members if self.process.is_alive)

    def look(self) -> None:
        """Whether it lives. This is cheap."""
        status = status_of(self._main)
        if status is None and any(map(status_of, self._leaders)):
            self.renew_members()
            status = status_of(self._main) or psutil.STATUS_RUNNING
        if status is None and not self._are_orphans_busy():
            self._end()
            return
        # Some limiters stop a process many times a second.
        is_stopped = status == psutil.STATUS_STOPPED
        state = ProcessState.SUSPENDED if is_stopped and self._was_stopped else ProcessState.RUNNING
        self._was_stopped, self.alive_at = is_stopped, time.time()
        self.process = replace(self.process, state=state)

    def renew_members(self) -> None:
        members = {each: program for each, program in self._members.items() if status_of(each)}
        leaders = {each: program for each, program in self._leaders.items() if each in members}
        for top, is_own_output in self._tops.items():
            if status_of(top):
                for each in (top, *self._table.descendants(top, is_own_output)):
                    # A shell becomes the last program that it runs.
                    if members.get(each, Program.SHELL) is Program.SHELL:
                        members[each] = program_of(each)
                leaders |= {each: members[each] for each in self._leaders_from(top, members)}
        self._members, self._leaders = members, leaders or self._leaders
        self._has_shell |= Program.SHELL in leaders.values()
        main = max(leaders, key=self._weight, default=self._main)
        if main != self._main:
            self._main, self._exit, self._cgroup = main, ExitWatch(main), cgroup_of(main.pid)
            self._oom_kills, self.process = None, replace(self.process, pid=main.pid)
        self._count_oom_kills()
        self.measure_cpu()

    def measure_cpu(self) -> None:
        now, before = time.monotonic(), self._cpu
        if before and now - before[0] < LEAST_CPU_SECONDS:
            return
        self._cpu = now, sum(map(_cpu_seconds, self._members))
        share = before and max(self._cpu[1] - before[1], 0.0) / (now - before[0])
        self.process = replace(self.process, cpu_share=share if self._can_be_measured else None)

    def count_pages(self) -> None:
        """This is dear for a large tree."""
        self._gauge.count(self._workers)

    def measure_memory(self) -> None:
        if not self._can_be_measured:
            self.process = replace(self.process, memory=None)
        elif (use := self._gauge.read(self._workers, self._cgroup)) and status_of(self._main):
            self.process = replace(self.process, memory=use)

    def has_left_behind(self, process: psutil.Process) -> bool:
        """Its launcher and its orphaned workers may hold the log for long after its end."""
        if process in self._members or process in self._ancestors:
            return True
        parent = process.parent()
        is_adopted = parent is None or _group_of(parent.pid) != self._group
        return _group_of(process.pid) == self._group != process.pid and is_adopted

    @property
    def _workers(self) -> list[psutil.Process]:
        """Shells and `tee` hold next to nothing."""
        return [each for each, program in self._members.items() if program is Program.WORKER]

    @property
    def _can_be_measured(self) -> bool:
        """The memory of `srun` or `ssh` is not the job's, nor is that of a part of its tree."""
        is_elsewhere = self._leaders.get(self._main) is Program.STAND_IN
        return not is_elsewhere and self._is_inspectable

    def _leaders_from(
        self, process: psutil.Process, members: Mapping[psutil.Process, Program]
    ) -> Iterator[psutil.Process]:
        yield process
        if members[process] is Program.SHELL:
            for child in self._table.children(process):
                if members.get(child) in (Program.WORKER, Program.SHELL, Program.STAND_IN):
                    yield from self._leaders_from(child, members)

    def _weight(self, leader: psutil.Process) -> tuple[bool, bool, int, int]:
        """The one to name is no shell, stays the same while it can, and is the largest."""
        size = 0
        with suppress(psutil.Error):
            size = leader.memory_info().rss
        is_kept = leader == self._main and time.time() - self.found_at > START_SECONDS
        return self._leaders[leader] is not Program.SHELL, is_kept, size, -leader.pid

    def _are_orphans_busy(self) -> bool:
        """A launcher may leave once it has started the work."""
        orphans = [each for each in self._members if status_of(each)]
        if not orphans:
            return False
        before = sum(map(_cpu_seconds, orphans))
        time.sleep(LEAST_CPU_SECONDS)
        return sum(map(_cpu_seconds, orphans)) - before > BUSY_SHARE * LEAST_CPU_SECONDS

    def _count_oom_kills(self) -> None:
        before, self._oom_kills = self._oom_kills, self._cgroup and self._cgroup.oom_kills()
        if before is not None and (self._oom_kills or 0) > before:
            self._oom_kill_at = time.time()

    def _end(self) -> None:
        self._count_oom_kills()
        status, now = self._exit.status(), time.time()
        if status == 0 and self._has_shell:  # which is only that of a script's last command
            status = None
        self.process = replace(
            self.process,
            state=ProcessState.GONE,
            cpu_share=None,
            gone_at=now,
            exit_status=status,
            is_oom_kill=now - self._oom_kill_at < OOM_REACH_SECONDS and may_be_oom_kill(status),
        )


def _cpu_seconds(process: psutil.Process) -> float:
    """With those of the children that it has outlived, so that a tree's sum does not fall."""
    with suppress(psutil.Error):
        times = process.cpu_times()
        return times.user + times.system + times.children_user + times.children_system
    return 0.0


def _group_of(pid: int) -> int | None:
    with suppress(OSError):
        return os.getpgid(pid)
    return None
