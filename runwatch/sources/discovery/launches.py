"""Whether the event files of a launch go on from the launch before, by their steps.

Every launch gets a folder such as `runs/Mar04_12-00-00_node1`, be it a resume or a new experiment.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from runwatch.core.event_records import logged_steps
from runwatch.sources.discovery.filenames import Content, is_of_a_launch, natural_order, read_name
from runwatch.sources.files.disk import Disk, Span, Status, Wishes
from runwatch.sources.files.lookahead import ahead

_SAMPLE_BYTES = 2**16
# A new training logs its first step after one interval, and a resumed one later.
_MOST_INTERVALS_FROM_ZERO = 1.5
# The last records of a killed job may never have been written.
_MOST_INTERVALS_MISSING = 2


class Launch(NamedTuple):
    is_blank: bool  # it has logged nothing
    resumes: str | None = None  # the name of that launch's folder, which lies beside its own


class _Opening(NamedTuple):
    steps: tuple[int, ...]  # the first two
    is_final: bool


class Launches:
    """What can no longer change is read once. This blocks on the disk."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._openings: dict[str, _Opening] = {}
        self._last_steps: dict[tuple[str, str], int] = {}  # by file, and the launch after it

    def among(self, paths: Iterable[str]) -> Iterator[tuple[str, Launch]]:
        """For the first file of each launch that has others beside it."""
        folders: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        events = (path for path in paths if read_name(path).content is Content.EVENTS)
        dated = (path for path in events if is_of_a_launch(posixpath.dirname(path)))
        for path in sorted(dated, key=lambda path: natural_order(posixpath.basename(path))):
            folder = posixpath.dirname(path)
            folders[posixpath.dirname(folder)].setdefault(folder, []).append(path)
        series = [list(launches.values()) for launches in folders.values() if len(launches) > 1]
        for launches in ahead(self._disk, series, self._wishes):
            yield from self._in_turn(launches)

    def _wishes(self, launches: Iterable[Sequence[str]]) -> Wishes:
        firsts = (files[0] for files in launches)
        return [(path, partial(_sample_of, False)) for path in firsts if self._may_change(path)]

    def _may_change(self, path: str) -> bool:
        return path not in self._openings or not self._openings[path].is_final

    def _in_turn(self, launches: Iterable[Sequence[str]]) -> Iterator[tuple[str, Launch]]:
        before: Sequence[str] = ()
        for files in launches:
            opening = self._opening(files[0])
            if not (opening.steps or opening.is_final):
                yield files[0], Launch(is_blank=len(files) == 1)
                continue
            goes_on = before and self._goes_on(before, files[0], opening.steps)
            resumes = posixpath.basename(posixpath.dirname(before[0])) if goes_on else None
            yield files[0], Launch(False, resumes)
            before = files

    def _goes_on(self, before: Sequence[str], path: str, steps: Sequence[int]) -> bool:
        theirs = self._opening(before[0]).steps
        if not (steps and theirs):
            return False
        known = steps if len(steps) > 1 else theirs
        interval = known[1] - known[0] if len(known) > 1 else known[0]
        if steps[0] <= max(theirs[0], _MOST_INTERVALS_FROM_ZERO * interval):
            return False
        reached = max(self._last_step(each, path) for each in before)
        return steps[0] <= reached + _MOST_INTERVALS_MISSING * interval

    def _opening(self, path: str) -> _Opening:
        if self._may_change(path):
            head, steps = self._sample(path, at_end=False), list[int]()
            for step in logged_steps(head):
                if not steps or step > steps[0]:
                    steps.append(step)
                if len(steps) == 2:
                    break
            is_final = len(steps) == 2 or len(head) == _SAMPLE_BYTES
            self._openings[path] = _Opening(tuple(steps), is_final)
        return self._openings[path]

    def _last_step(self, path: str, follower: str) -> int:
        if (path, follower) not in self._last_steps:
            steps = logged_steps(self._sample(path, at_end=True))
            self._last_steps[path, follower] = max(steps, default=0)
        return self._last_steps[path, follower]

    def _sample(self, path: str, at_end: bool) -> bytes:
        try:
            with closing(self._disk.open(path)) as file:
                return file.read(*_sample_of(at_end, file.status))[0]
        except ConnectionError:
            raise
        except OSError:
            return b""  # whoever reads it as a log says why it cannot be


def _sample_of(at_end: bool, status: Status) -> list[Span]:
    length = min(_SAMPLE_BYTES, status.size)
    return [Span(status.size - length if at_end else 0, length)]
