"""One run's trouble leaves the others working."""

import threading
import time
from contextlib import closing

import pytest

from runwatch.core.snapshot import State
from runwatch.engine.engine import Engine
from runwatch.engine.options import Preferences
from runwatch.run.run import Feed
from runwatch.sources.discovery.paths import PathFinder
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.threads import CHECK_SECONDS
from support.logs import append, records, write
from support.waiting import wait_until
from support.watching import UnwatchedDisk, watching


def test_a_bug_in_a_parser_stops_its_own_run_and_keeps_its_figures(tmp_path, monkeypatch):
    def write_or_fail(feed, data, arrived=None, write=Feed.write):
        if b"poison" in data:
            raise IndexError("a bug")
        write(feed, data, arrived)

    monkeypatch.setattr(Feed, "write", write_or_fail)
    bad, good = (write(tmp_path / name, records(1, 20)) for name in ("bad.log", "good.log"))
    with watching(bad, good) as watch:
        append(bad, "poison\n")
        append(good, records(21, 30))
        broken, healthy = watch.advance().runs.values()
        assert (broken.state, broken.records) == (State.DISCONNECTED, 20)
        assert "a bug" in broken.reason
        assert (healthy.state, healthy.records) == (State.RUNNING, 30)


class TwoMounts(UnwatchedDisk):
    """Each file is a mount of its own, and `nfs.log` answers only while `is_answering`."""

    def __init__(self):
        super().__init__()
        self.is_answering = threading.Event()

    def place(self, path):
        return path

    def open(self, path):
        if path.endswith("nfs.log"):
            self.is_answering.wait()
        return super().open(path)


@pytest.mark.slow
def test_a_hung_mount_stops_only_its_own_runs_and_is_not_called_a_stall(tmp_path):
    hung, good = (write(tmp_path / name, records(1, 20)) for name in ("nfs.log", "good.log"))
    disk, context, now = TwoMounts(), SourceContext(follows=True), time.time()
    finder = PathFinder(disk, {0: str(hung), 1: str(good)}, context)

    def figures():
        nonlocal now
        now += CHECK_SECONDS
        engine.step(now)
        return [(run.state, run.records) for run in engine.snapshots]

    disk.is_answering.set()
    preferences = Preferences({"stall_after": "9d"}, now)
    with closing(Engine([finder], context, preferences, now, disk.is_answering.set)) as engine:
        wait_until(lambda: figures() == [(State.RUNNING, 20)] * 2)
        disk.is_answering.clear()
        wait_until(lambda: figures()[0] == (State.DISCONNECTED, 20))
        for log in (hung, good):
            append(log, records(21, 30))
        wait_until(lambda: figures() == [(State.DISCONNECTED, 20), (State.RUNNING, 30)])
        disk.is_answering.set()
        wait_until(lambda: figures() == [(State.RUNNING, 30)] * 2)
