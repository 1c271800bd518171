"""Which of several paths to one log stands for it."""

import posixpath
from collections.abc import Mapping


def directness(path: str, real_path: str) -> int:
    """How many names at the end of a path are its file's own, and no link's."""
    pairs = zip(reversed(_names(path)), reversed(_names(real_path)), strict=False)
    differences = (count for count, (name, real) in enumerate(pairs) if name != real)
    return next(differences, min(len(_names(path)), len(_names(real_path))))


def has_link_below(top: str, path: str, real_path: str) -> bool:
    """Whether the path may lead elsewhere tomorrow, as `latest.log` does."""
    if path == real_path:
        return False
    return directness(path, real_path) < len(_names(path)) - len(_names(top))


def without_links(real_paths: Mapping[str, str]) -> set[str]:
    """Of the paths that share a real path, the most direct one, or else the first."""
    chosen: dict[str, str] = {}
    for path, real_path in real_paths.items():
        rival = chosen.setdefault(real_path, path)
        if rival != path and directness(path, real_path) > directness(rival, real_path):
            chosen[real_path] = path
    return set(chosen.values())


def _names(path: str) -> list[str]:
    return [name for name in posixpath.normpath(path).split("/") if name not in ("", ".", "..")]
