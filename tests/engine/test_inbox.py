"""The queue holds its readers back, and lets them go on."""

import threading

import pytest

from runwatch.engine.runs import inbox as module
from runwatch.engine.runs.inbox import BURST_BYTES, MAX_WAITING_BYTES, Inbox

PIECE_BYTES = 2**16


def held_reader(inbox, pieces):
    for _ in range(pieces):
        inbox.put(print, PIECE_BYTES)
    reader = threading.Thread(target=inbox.put, args=[print, PIECE_BYTES], daemon=True)
    reader.start()
    reader.join(0.05)
    assert reader.is_alive()
    return reader


@pytest.mark.parametrize(("follows", "size"), [(True, MAX_WAITING_BYTES), (False, BURST_BYTES)])
def test_a_reader_is_woken_once_little_is_waiting(monkeypatch, follows, size):
    monkeypatch.setattr(module, "LOOK_FOR_ROOM_SECONDS", 60)
    inbox = Inbox(follows)
    reader = held_reader(inbox, size // PIECE_BYTES)
    for _ in range((size - MAX_WAITING_BYTES) // PIECE_BYTES + 1):
        inbox.take()
    reader.join(10)
    assert not reader.is_alive()


def test_a_reader_does_not_wait_for_all_of_a_slow_burst(monkeypatch):
    monkeypatch.setattr(module, "LOOK_FOR_ROOM_SECONDS", 0.01)
    inbox = Inbox(follows=False)
    reader = held_reader(inbox, BURST_BYTES // PIECE_BYTES)
    inbox.take()
    reader.join(10)
    assert not reader.is_alive()
