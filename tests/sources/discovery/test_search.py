"""How long a search rests before it looks again."""

import time
from itertools import islice

import pytest

from runwatch.sources.discovery.search import MIN_PAUSE_SECONDS, SEARCH_DUTY, Search
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.local import LocalDisk

WAIT_SECONDS = 0.3


class Waiting(LocalDisk):
    """Each search waits, by a clock that the test moves."""

    def __init__(self, is_far):
        super().__init__()
        self.now, self.is_far = 0.0, lambda place: is_far

    def entry(self, path):
        self.now += WAIT_SECONDS
        return super().entry(path)


class Chores(list):
    add = list.append


@pytest.mark.parametrize(
    ("is_far", "wanted"), [(True, round(WAIT_SECONDS / SEARCH_DUTY)), (False, MIN_PAUSE_SECONDS)]
)
def test_waiting_makes_a_search_rare_only_on_a_far_disk(tmp_path, monkeypatch, is_far, wanted):
    disk, chores = Waiting(is_far), Chores()
    monkeypatch.setattr(time, "monotonic", lambda: disk.now)
    monkeypatch.setattr(time, "thread_time", lambda: 0.0)
    Search(disk, str(tmp_path), SourceContext(follows=True, threads=chores), lambda _: None, 1)
    _, second = islice(filter(None, chores[0].turns), 2)
    assert second == wanted
