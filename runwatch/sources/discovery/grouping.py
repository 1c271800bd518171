"""Which files belong to one run."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from runwatch.core.axes import MAIN_TRACK
from runwatch.sources.discovery.filenames import (
    Content,
    LogName,
    is_of_a_launch,
    natural_order,
    read_name,
    rotation_of,
)
from runwatch.sources.discovery.launches import Launch
from runwatch.sources.discovery.neighbours import Family, is_held_out, tie_neighbours


@dataclass(frozen=True)
class Member:
    path: str
    track: str
    is_rotated: bool = False  # an earlier version of another member, to be read only once


def group(
    paths: Collection[str],
    in_folders: Collection[str],
    launches: Mapping[str, Launch] | None = None,
) -> list[list[Member]]:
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
    searched = [family for family in families if next(iter(family)) in in_folders]
    tie_neighbours(searched, launches or {})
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


def _in_reading_order(family: Family) -> list[str]:
    def order(path: str) -> tuple[object, ...]:
        name = family[path]
        rank = -1 if name.rank is None else name.rank
        if name.content is not Content.EVENTS:
            return name.content, rank, natural_order(path)
        # An event file's name begins with its time, which a launch's folder has without the year.
        place, time = _events_folder(name), posixpath.basename(path)
        return name.content, is_held_out(name.folder), natural_order(place), natural_order(time)

    return sorted(family, key=order)


def _events_folder(name: LogName) -> str:
    """The launches of one run follow one another, as the files of one folder do."""
    return posixpath.dirname(name.folder) + "/*" if is_of_a_launch(name.folder) else name.folder


def _members(family: Family, earlier: dict[str, list[tuple[int, str]]]) -> Iterator[Member]:
    paths = _in_reading_order(family)
    tracks = [
        _events_folder(family[path]) + "/events" if family[path].content is Content.EVENTS else path
        for path in paths
    ]
    # A track's name may tell its phase, so it leaves out the folders that the whole run lies in.
    top = posixpath.dirname(tracks[0])
    for path, track in zip(paths, tracks, strict=True):
        name = MAIN_TRACK if track == tracks[0] else "beside " + _from(top, track)
        for _, rotated in sorted(earlier.get(path, ())):
            yield Member(rotated, name, is_rotated=True)
        yield Member(path, name)


def _from(folder: str, path: str) -> str:
    return posixpath.relpath("/" + path, "/" + folder)
