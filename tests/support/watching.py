"""The engine, stepped by the test itself."""

import time
from contextlib import closing, contextmanager

from runwatch.engine.build import Request, assemble
from runwatch.engine.engine import Engine
from runwatch.engine.options import Preferences
from runwatch.sources.discovery.paths import PathFinder
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.local import LocalDisk
from runwatch.sources.files.threads import IoThreads
from support.waiting import wait_until


class _Watch:
    engine: Engine
    alerts: list

    @property
    def runs(self):
        return {run.name: run for run in self.engine.snapshots}

    @property
    def run(self):
        (only,) = self.engine.snapshots
        return only

    def _step(self, now):
        pause = self.engine.step(now)
        self.alerts += [incident.alert for incident in self.engine.take_incidents()]
        return pause

    def close(self):
        self.engine.close()


class _HandTurnedReaders(IoThreads):
    def __init__(self):
        super().__init__()
        self.chores = []

    def add(self, chore):
        self.chores.append(chore)


class UnwatchedDisk(LocalDisk):
    def watch(self, path, wake):
        return lambda: None


class Watch(_Watch):
    """With no thread and a clock of its own: nothing happens until `advance`."""

    def __init__(self, *sources, disk=None, **flags):
        self.now = time.time()
        self.alerts = []
        self._threads = _HandTurnedReaders()
        context = SourceContext(
            True, has_screen=True, clock=lambda: self.now, threads=self._threads
        )
        finder = PathFinder(disk or UnwatchedDisk(), dict(enumerate(map(str, sources))), context)
        self.engine = Engine([finder], context, Preferences(flags, self.now), self.now, self._end)

    def advance(self, seconds=2):
        """Let this much time pass, in which every source is read and every snapshot renewed."""
        self.now += seconds
        for _ in range(3):  # a search starts sources, and a rewrite is waited for
            while self.take_turns():
                pass
            self.now += 1.1
        self._finish_work()
        self.engine.publish(self.now)
        return self

    def take_turns(self):
        """One turn for each search and source. True if any has more to do."""
        has_more = False
        chores = list(self._threads.chores)
        for chore in chores:
            pause = None if chore.is_cancelled else next(chore.turns, None)
            if pause is None:
                chore.turns.close()
                self._threads.chores.remove(chore)
            has_more |= pause == 0
            self._step(self.now)
        return has_more or any(chore not in chores for chore in self._threads.chores)

    def _finish_work(self):
        while any(run.is_stale for run in self.engine.run_list):
            self.now += max(0.01, self._step(self.now))

    def _end(self):
        for chore in self._threads.chores:
            chore.turns.close()


class LiveWatch(_Watch):
    """Put together as the command does it, with real threads and the real clock."""

    def __init__(self, *sources, slurm=None, join=False, mine=False, **flags):
        preferences = Preferences(flags, time.time())
        request = Request(list(map(str, sources)), preferences, slurm, join, True, True, mine)
        self.engine = assemble(request).engine
        self.alerts = []

    def until(self, is_so, what="the runs"):
        def step_and_ask():
            self._step(time.time())
            return self.engine.snapshots and is_so()

        return wait_until(step_and_ask, what)


@contextmanager
def watching(*sources, **options):
    with closing(Watch(*sources, **options)) as watch:
        yield watch.advance(0)


def watching_live(*sources, **options):
    return closing(LiveWatch(*sources, **options))


def reading_once(*sources, slurm=None):
    """An engine for `read_once`."""
    request = Request(list(map(str, sources)), Preferences({}, time.time()), slurm)
    return closing(assemble(request).engine)
