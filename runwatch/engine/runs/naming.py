"""The shortest names that tell runs apart, cut only at whole path components."""

import posixpath
from collections import Counter
from collections.abc import Sequence

from runwatch.core.text import printable
from runwatch.sources.discovery.filenames import read_name


def shortest_names(labels: Sequence[str], given_names: Sequence[str | None]) -> list[str]:
    """`labels` are the paths of the main files. A given name is used unless it is shared."""
    counts = Counter(given_names)
    names = [name if name and counts[name] == 1 else None for name in given_names]
    unnamed = [index for index, name in enumerate(names) if name is None]
    paths = [_components(labels[index]) for index in unnamed]
    alike = Counter(paths)
    paths = [
        path if alike[path] == 1 else _split(labels[index])
        for index, path in zip(unnamed, paths, strict=True)
    ]
    taken = {name for name in names if name}
    for index, ending in zip(unnamed, _unique_endings(paths, taken), strict=True):
        names[index] = ending
    return [printable(name or "/") for name in names]


def _split(path: str) -> tuple[str, ...]:
    return tuple(filter(None, path.split("/")))


def _components(label: str) -> tuple[str, ...]:
    name = read_name(label)
    folder = _split(name.home)
    return folder if name.is_bland and folder else (*folder, posixpath.basename(label))


def _unique_endings(paths: list[tuple[str, ...]], taken: set[str]) -> list[str]:
    while len(set(paths)) > 1 and min(map(len, paths)) > 1 and len({p[-1] for p in paths}) == 1:
        paths = [path[:-1] for path in paths]
    endings = Counter(path[start:] for path in paths for start in range(len(path)))

    def shortest(path: tuple[str, ...]) -> str:
        for start in reversed(range(len(path))):
            if endings[path[start:]] == 1 and "/".join(path[start:]) not in taken:
                return "/".join(path[start:])
        return "/".join(path)

    return list(map(shortest, paths))
