"""How a source's bytes have come: how long it has gone silent, and whether in whole buffers."""

from collections import deque

# What Python holds back of a redirected stdout. A C library holds back half as much.
BUFFER_BYTES = 8192
_SMALLEST_BUFFER_BYTES = 4096
# Writes closer together than this are one burst.
_BURST_SECONDS = 0.5
_GAPS_KEPT = 4096


class WriteGaps:
    def __init__(self) -> None:
        self.size_bytes = 0
        self.last_arrival: float | None = None
        self.last_record_at: float | None = None  # or the last word of what the job is doing
        self.is_store = False  # a tracker's, to which the job's own buffer does not matter
        self.block_seconds = 0.0  # for which a tracker may hold records back
        self._burst_bytes = 0
        self._small_bursts = self._full_bursts = 0
        self._gap_count = 0
        self._longest: deque[tuple[int, float]] = deque()  # falling, so the first is the longest

    @property
    def longest_gap_seconds(self) -> float | None:
        """Of the recent silences that ended while the source was followed."""
        return self._longest[0][1] if self._longest else None

    @property
    def may_be_buffered(self) -> bool:
        if self.is_store:
            return False
        is_small = 0 < self._burst_bytes < _SMALLEST_BUFFER_BYTES
        return self.size_bytes >= _SMALLEST_BUFFER_BYTES and not (self._small_bursts or is_small)

    @property
    def is_buffered(self) -> bool:
        slow = (self.longest_gap_seconds or 0) > 10
        return self.may_be_buffered and self._full_bursts > 0 and slow

    def add(self, size_bytes: int, arrived: float | None) -> None:
        self.size_bytes += size_bytes
        if arrived is None:
            return
        gap = None if self.last_arrival is None else arrived - self.last_arrival
        if gap is not None and gap < _BURST_SECONDS:
            # A steady trickle adds up to a buffer's size too, but does not come in one.
            self._small_bursts += max(size_bytes, self._burst_bytes) < _SMALLEST_BUFFER_BYTES
            self._burst_bytes += size_bytes
        else:
            self._small_bursts += 0 < self._burst_bytes < _SMALLEST_BUFFER_BYTES
            self._full_bursts += self._burst_bytes >= _SMALLEST_BUFFER_BYTES
            self._burst_bytes = size_bytes
        self.last_arrival = arrived
        if gap is not None:
            self._add_gap(gap)

    def begin_again(self) -> None:
        self.size_bytes = 0

    def _add_gap(self, seconds: float) -> None:
        self._gap_count += 1
        while self._longest and self._longest[-1][1] <= seconds:
            self._longest.pop()
        self._longest.append((self._gap_count, seconds))
        if self._longest[0][0] < self._gap_count - _GAPS_KEPT:
            self._longest.popleft()
