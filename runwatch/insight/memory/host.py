"""A job's memory on the host, against the tightest of its limits."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from runwatch.core.formatting import GIB
from runwatch.core.history import Scaled
from runwatch.core.series import Series
from runwatch.core.snapshot import Event, EventKind, Memory, RunSnapshot, Severity
from runwatch.insight.memory.forecast import GrowthWatch
from runwatch.insight.memory.usage import THIN_HEADROOM

# A snapshot is made far more often than a measurement.
_watches: WeakKeyDictionary[Series, GrowthWatch] = WeakKeyDictionary()


def with_host_memory(run: RunSnapshot) -> RunSnapshot:
    """With `host_memory`, and the event that tells of a leak."""
    process = run.process
    if process is None or (use := process.memory) is None:
        return run
    limit, free, usage = use.limit, use.free_bytes, process.memory_in_order
    memory = Memory(
        peak_bytes=max(use.used_bytes, (usage and usage.max) or 0.0),
        capacity_bytes=limit.size_bytes if limit else None,
        capacity_source=limit.source if limit else None,
        headroom_bytes=free,
        is_thin=bool(limit and free is not None and free < THIN_HEADROOM * limit.size_bytes),
        usage=usage,
    )
    if process.memory_gib is None:
        return replace(run, host_memory=memory)
    # What others hold of a limit is not there to grow into.
    reach = replace(memory, capacity_bytes=None if free is None else use.used_bytes + free)
    watch = _watches.setdefault(process.memory_gib, GrowthWatch(EventKind.HOST_MEMORY_GROWTH))
    rising, events = watch.follow(
        reach, Scaled(process.memory_gib, GIB), 0, process.pid or 0, run.progress
    )
    events = [replace(event, metric=process.memory_gib.name) for event in events]
    return replace(
        run,
        host_memory=replace(rising, capacity_bytes=memory.capacity_bytes),
        events=(*run.events, *(_measured(event, use.is_from_slurm) for event in events)),
    )


def _measured(event: Event, is_from_slurm: bool) -> Event:
    """No line of the log shows it, and Slurm's figure is too coarse to wake anyone for."""
    is_doubted = is_from_slurm and event.severity is Severity.CRITICAL
    return replace(
        event,
        severity=Severity.WARNING if is_doubted else event.severity,
        step=event.step and round(event.step),
        place=None,
        message=f"host {event.message}",
    )
