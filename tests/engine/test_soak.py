"""A week of records, sped up."""

import gc
import threading
import tracemalloc

import psutil
import pytest

from support.logs import append, record, write
from support.tailing import rotate
from support.waiting import wait_until
from support.watching import watching, watching_live

pytestmark = pytest.mark.slow

RECORDS_PER_HOUR = 120
COLUMNS = 4  # the step, the loss, the clock and the pace
# A column of doubles may hold twice its length, and rows and lines need an index each.
BYTES_PER_VALUE = 24
# Threads or files that following one log may hold: its reader's, the kernel's watch, the GPU probe.
SPARE = 6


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
            memory_after, _ = live_through(range(2, 7))
        finally:
            tracemalloc.stop()
        assert watch.run.records == 7 * 24 * RECORDS_PER_HOUR
        assert memory_after - memory_before < watch.run.records * COLUMNS * BYTES_PER_VALUE
        # The search for the job's process opens files for an instant, in a thread of its own.
        wait_until(lambda: psutil.Process().num_fds() <= files_before, "the files to be closed")


def test_threads_and_open_files_do_not_pile_up_while_following_and_are_gone_afterwards(tmp_path):
    def usage():
        return threading.active_count(), psutil.Process().num_fds()

    def is_back_to(before):
        return all(now <= then for now, then in zip(usage(), before, strict=True))

    log, at_start = write(tmp_path / "train.log", record(1)), usage()
    with watching_live(tmp_path) as watch:
        watch.until(lambda: watch.run.records == 1)
        for step in range(2, 2 + 2 * SPARE):
            rotate(log)
            append(log, record(step))
            watch.until(lambda step=step: watch.run.records == step)
        watch.until(lambda: is_back_to((at_start[0] + SPARE, at_start[1] + SPARE)))
    wait_until(lambda: is_back_to(at_start))
