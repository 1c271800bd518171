"""A leak in the host's memory, where the log itself gives its use."""

from bisect import bisect_left

from runwatch.core.formatting import gibibytes
from runwatch.core.history import History
from runwatch.core.snapshot import Event, EventKind
from runwatch.insight.common.incidents import lasting
from runwatch.insight.common.trend import TrendFollower
from runwatch.insight.memory.leaks import find_leak

# Caches and replay buffers fill for a long time, so a modest rise is no news.
LEAST_GROWTH = 0.25


class HostLeakWatch:
    def __init__(self) -> None:
        self._trend = TrendFollower()

    def events(self, history: History) -> list[Event]:
        if history.host_memory is None:
            return []
        usage, scale = history.host_memory.series, history.host_memory.scale
        launch = bisect_left(usage.rows, history.restarts[-1].row) if history.restarts else 0
        leak = find_leak(self._trend.follow(usage), usage, launch)
        if leak is None or leak.growth_per_step * leak.even_steps < LEAST_GROWTH * leak.start_size:
            return []
        start, now = (gibibytes(size * scale) for size in (leak.start_size, leak.latest_size))
        message = f"the host's memory keeps rising, from {start} to {now}"
        return [lasting(EventKind.HOST_MEMORY_GROWTH, usage, leak.point, message)]
