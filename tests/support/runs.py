"""Reads bytes into a snapshot with no engine, file or clock in between."""

from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.roles import Role
from runwatch.run.run import Run

NOW = 1_800_000_000.0


def outside(silent_for=1.0, **others):
    return Outside(NOW, NOW - silent_for, **others)


def as_bytes(log):
    if isinstance(log, bytes):
        return log
    return (log if isinstance(log, str) else "".join(f"{line}\n" for line in log)).encode()


def read(log, silent_for=1.0, **options):
    """`log` is bytes, text, or lines."""
    run = Run("test", Options(**options))
    feed = run.open("test.log")
    feed.write(as_bytes(log))
    feed.settle()
    return run.snapshot(outside(silent_for))


def values(snapshot, name=Role.LOSS):
    series = snapshot.series_for(name) if isinstance(name, Role) else snapshot.metrics.get(name)
    return None if series is None else series.values.tolist()


def steps(snapshot, name=Role.LOSS):
    series = snapshot.series_for(name) if isinstance(name, Role) else snapshot.metrics.get(name)
    return None if series is None else series.steps.tolist()


def kinds(snapshot):
    return [event.kind.value for event in snapshot.events]
