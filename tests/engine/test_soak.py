"""A week of records, sped up."""

import gc
import threading
import tracemalloc

import psutil

from support.logs import append, record, write
from support.tailing import rotate
from support.watching import watching

RECORDS_PER_HOUR = 120
COLUMNS = 4  # the step, the loss, the clock and the pace
# A column of doubles may hold twice its length, and rows and lines need an index each.
BYTES_PER_VALUE = 24


def test_a_week_leaves_nothing_behind_but_its_columns(tmp_path):
    log = write(tmp_path / "train.log", "")

    def live_through(days):
        for hour in range(24 * days.start, 24 * days.stop):
            steps = range(hour * RECORDS_PER_HOUR + 1, (hour + 1) * RECORDS_PER_HOUR + 1)
            append(log, "".join(record(step, elapsed_sec=30 * step) for step in steps))
            append(log, f"saved a checkpoint after hour {hour}\n")
            watch.advance(3600)
            if hour % 12 == 11:
                rotate(log, copy=hour % 24 == 11)
        gc.collect()
        return tracemalloc.get_traced_memory()[0], psutil.Process().num_fds()

    with watching(tmp_path) as watch:
        live_through(range(1))
        tracemalloc.start()
        try:
            memory_before, files_before = live_through(range(1, 2))
            threads_before = threading.active_count()
            memory_after, files_after = live_through(range(2, 7))
        finally:
            tracemalloc.stop()
        assert watch.run.records == 7 * 24 * RECORDS_PER_HOUR
        assert memory_after - memory_before < watch.run.records * COLUMNS * BYTES_PER_VALUE
        assert files_after <= files_before
        assert threading.active_count() <= threads_before
