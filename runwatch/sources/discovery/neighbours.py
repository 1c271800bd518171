"""Which of the tables and event files in a searched folder are one job's, and of which log."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from runwatch.core.names.words import EVALUATION_WORDS, TEST_WORDS
from runwatch.sources.discovery.filenames import (
    Content,
    LogName,
    is_of_a_logger,
    version_of,
    writer_of,
)
from runwatch.sources.discovery.launches import Launch

Family = dict[str, LogName]  # by path

_TRAINING_FOLDERS = ("train", "training")


def tie_neighbours(families: Sequence[Family], launches: Mapping[str, Launch]) -> None:
    """Moves files into the family of their job, and leaves their own empty."""
    logs: defaultdict[str, list[Family]] = defaultdict(list)
    sides: dict[str, Family] = {}  # by home
    for family in families:
        main = _main(family)
        if not main.is_bland or main.content is Content.TEXT:
            logs[main.home].append(family)
        elif sides.setdefault(main.home, family) is not family:
            _merge(sides[main.home], [family])
    # What lies beside a log of its own is no part of a job elsewhere.
    free = {home: family for home, family in sides.items() if home not in logs}
    _tie_phases(free)
    _tie_loggers(free)
    _tie_launches(free, launches)
    for home in sides.keys() & logs.keys():
        owners = logs[home]
        if len(owners) > 1:
            owners = [family for family in owners if _main(family).is_bland]
        if len(owners) == 1:
            _merge(owners[0], [sides[home]])
    _tie_to_logs_above({home: each for home, each in free.items() if each}, logs, launches)


def is_held_out(folder: str) -> bool:
    return posixpath.basename(folder).lower() in EVALUATION_WORDS


def _tie_phases(sides: Mapping[str, Family]) -> None:
    """Keras writes `train/` and `validation/`. A `test/` may as well be someone's trial run."""
    for home, family in sides.items():
        parent, name = posixpath.split(home)
        trainings = (sides.get(posixpath.join(parent, each)) for each in _TRAINING_FOLDERS)
        training = next(filter(None, trainings), None) if is_held_out(home) else None
        if training and _has(training, Content.EVENTS) and _has(family, Content.EVENTS):
            writers = set(map(writer_of, training)).intersection(map(writer_of, family))
            if name.lower() not in TEST_WORDS or any(writers):
                _merge(training, [family])


def _tie_loggers(sides: Mapping[str, Family]) -> None:
    """`tb/version_3` and `csv/version_3`, while the two loggers count their versions alike."""
    versions: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    newest: defaultdict[str, int] = defaultdict(int)  # by logger
    for home in sides:
        if version := version_of(home):
            versions[version].append(home)
            logger = posixpath.dirname(home)
            newest[logger] = max(newest[logger], version[1])
    for homes in versions.values():
        contents = sorted(name for home in homes for name in _contents(sides[home]))
        numbers = [newest[posixpath.dirname(home)] for home in homes]
        # One logger opens its file before the other does.
        if contents == [Content.TABLE, Content.EVENTS] and max(numbers) - min(numbers) <= 1:
            first, *others = sorted((sides[home] for home in homes), key=_contents)
            _merge(first, others)


def _tie_launches(sides: Mapping[str, Family], launches: Mapping[str, Launch]) -> None:
    resumed = {
        home: posixpath.join(posixpath.dirname(home), launch.resumes)
        for home, family in sides.items()
        for launch in filter(None, map(launches.get, family))
        if launch.resumes
    }
    for home, first in resumed.items():
        while first in resumed:
            first = resumed[first]
        if sides.get(first):
            _merge(sides[first], [sides[home]])


def _tie_to_logs_above(
    sides: Mapping[str, Family], logs: Mapping[str, list[Family]], launches: Mapping[str, Launch]
) -> None:
    """Where one log has one job's files below it. With more of either, nothing tells whose."""
    homes = logs.keys() | sides.keys()
    strays: defaultdict[str, list[Family]] = defaultdict(list)
    for home, family in sides.items():
        if _main(family).content is Content.EVENTS or is_of_a_logger(home):
            strays[_nearest_above(home, homes)].append(family)
    for home, below in strays.items():
        owners = logs.get(home) or list(filter(None, [sides.get(home)]))
        jobs = [family for family in below if family and not _is_blank(family, launches)]
        if len(owners) == 1 and len(jobs) <= 1 and all(each is not owners[0] for each in below):
            _merge(owners[0], below)


def _is_blank(family: Family, launches: Mapping[str, Launch]) -> bool:
    """A launch that failed at once, or has only just begun."""
    return all(path in launches and launches[path].is_blank for path in family)


def _nearest_above(folder: str, homes: Collection[str]) -> str:
    while folder != (folder := posixpath.dirname(folder)) and folder not in homes:
        pass
    return folder


def _merge(owner: Family, others: Iterable[Family]) -> None:
    for family in others:
        owner.update(family)
        family.clear()


def _main(family: Family) -> LogName:
    return min(family.values(), key=lambda name: name.content)


def _contents(family: Family) -> list[Content]:
    return sorted({name.content for name in family.values()})


def _has(family: Family, content: Content) -> bool:
    return content in _contents(family)
