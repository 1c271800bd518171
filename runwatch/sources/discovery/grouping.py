"""Which files belong to one run."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from runwatch.core.axes import MAIN_TRACK
from runwatch.sources.discovery.filenames import (
    Content,
    LogName,
    natural_order,
    read_name,
    rotation_of,
)

Family = dict[str, LogName]  # by path


@dataclass(frozen=True)
class Member:
    path: str
    track: str
    is_rotated: bool = False  # an earlier version of another member, to be read only once


def group(paths: Collection[str], in_folders: Collection[str]) -> list[list[Member]]:
    """The runs, each with its files in reading order.

    Names alone tie a log to its stderr, ranks and rotated versions. Files that were found by
    searching a folder (`in_folders`) are also tied by lying together.
    """
    earlier: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    current = []
    for path in paths:
        rotation = rotation_of(path)
        if rotation and rotation[0] in paths:
            earlier[rotation[0]].append((rotation[1], path))
        else:
            current.append(path)
    families = _families(_names(current), in_folders)
    _attach_side_files([family for family in families if next(iter(family)) in in_folders])
    return [list(_members(family, earlier)) for family in families if family]


def _names(paths: Iterable[str]) -> Family:
    """A "rank" counts only among ranks that start at the beginning: `rank8` may be LoRA's."""
    names = {path: read_name(path) for path in paths}
    ranks = {(name.folder, name.stem, name.rank) for name in names.values()}

    def has_ranks(name: LogName) -> bool:
        first, second, plain = ((name.folder, name.stem, rank) in ranks for rank in (0, 1, None))
        return first or (plain and second)

    return {path: read_name(path, has_ranks(name)) for path, name in names.items()}


def _families(names: Family, in_folders: Collection[str]) -> list[Family]:
    by_stem: defaultdict[tuple[str, str], list[Family]] = defaultdict(list)
    for path in _in_reading_order(names):
        name = names[path]
        namesakes = by_stem[name.folder, name.stem]
        is_companion = name.content in (Content.STDERR, Content.EVENTS) or name.rank
        if not namesakes or not (is_companion or path in in_folders):
            namesakes.insert(0, {})
        namesakes[0][path] = name
    return [family for namesakes in by_stem.values() for family in namesakes]


def _attach_side_files(families: list[Family]) -> None:
    """Move event files, `metrics.csv` and the like into the family of the log beside them."""
    logs: defaultdict[str, list[Family]] = defaultdict(list)
    sides: defaultdict[str, list[Family]] = defaultdict(list)
    for family in families:
        main = _main(family)
        is_side = main.is_bland and main.content is not Content.TEXT
        (sides if is_side else logs)[main.home].append(family)
    strays: defaultdict[str, list[Family]] = defaultdict(list)
    for home, (first, *others) in sides.items():
        owners = logs.get(home, [])
        if len(owners) > 1:
            owners = [family for family in owners if _main(family).is_bland]
        if len(owners) == 1:
            _merge(owners[0], [first, *others])
            continue
        _merge(first, others)
        if home not in logs and _main(first).content is Content.EVENTS:
            strays[_nearest_above(home, logs.keys() | sides.keys())].append(first)
    for home, below in strays.items():
        owners = logs.get(home) or [family for family in sides.get(home, []) if family]
        if len(below) == len(owners) == 1 and owners[0] is not below[0]:
            _merge(owners[0], below)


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


def _in_reading_order(family: Family) -> list[str]:
    def order(path: str) -> tuple[object, ...]:
        name = family[path]
        return name.content, -1 if name.rank is None else name.rank, natural_order(path)

    return sorted(family, key=order)


def _members(family: Family, earlier: dict[str, list[tuple[int, str]]]) -> Iterator[Member]:
    tracks = {
        path: family[path].folder + "/events" if family[path].content is Content.EVENTS else path
        for path in _in_reading_order(family)
    }
    main_track = next(iter(tracks.values()))
    for path, track in tracks.items():
        track = MAIN_TRACK if track == main_track else "beside " + track
        for _, rotated in sorted(earlier.get(path, ())):
            yield Member(rotated, track, is_rotated=True)
        yield Member(path, track)
