"""Work that is asked for more often than it can be afforded."""

import itertools
import threading
import time

from runwatch.sources.discovery.pacing import CREDIT_SECONDS, DUTY, Paced
from support.waiting import wait_until


def test_cheap_work_is_done_at_once_each_time():
    done = []
    paced = Paced(lambda: done.append(True), threading.Lock())
    for _ in range(5):
        paced.ask()
    assert len(done) == 5


def test_asks_for_costly_work_are_met_together_and_the_last_is_not_lost(monkeypatch):
    cost = 1.2 * CREDIT_SECONDS * DUTY
    monkeypatch.setattr(time, "thread_time", itertools.count(step=cost).__next__)
    lock, asked, seen = threading.Lock(), [], []
    paced = Paced(lambda: seen.append(len(asked)), lock)
    with lock:
        for number in range(1000):
            asked.append(number)
            paced.ask()
    wait_until(lambda: seen[-1] == 1000)
    assert seen == [1, 1000]


def test_work_that_is_put_off_is_done_once_its_time_has_come():
    lock, done = threading.Lock(), []
    paced = Paced(lambda: done.append(True), lock)
    with lock:
        paced.ask(not_before=time.monotonic() + 0.05)
        paced.ask(not_before=time.monotonic() + 0.1)
    assert wait_until(lambda: done) == [True]
