"""Lets a loop over files cost a far disk a few round trips, and not a few for each file."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TypeVar

from runwatch.sources.files.disk import Disk, Wishes

MOST_EXPECTED = 256

Item = TypeVar("Item")


def ahead(disk: Disk, items: Iterable[Item], wishes: Callable[[Item], Wishes]) -> Iterator[Item]:
    """The items, while the disk expects the files that the next ones will open."""
    remaining = iter(items)
    if disk.local_path("."):  # which gains nothing, so its wishes are not even worked out
        yield from remaining
    while True:
        batch, count = [], 0
        with ExitStack() as stack:
            for item in remaining:
                batch.append(item)
                for path, plan in wishes(item):
                    stack.callback(disk.expect(path, plan))
                    count += 1
                if count >= MOST_EXPECTED:
                    break
            if not batch:
                return
            yield from batch
