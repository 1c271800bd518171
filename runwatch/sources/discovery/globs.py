"""An argument with wildcards, as it is meant on one disk."""

import glob
import posixpath
import re
from collections.abc import Iterator
from itertools import takewhile

from runwatch.sources.files.disk import Disk

_WILDCARD = re.compile(r"[*?]|\[.+\]")


class Glob:
    """A folder or file named `sweep[a]` comes before what that would match. This blocks."""

    def __init__(self, disk: Disk, argument: str) -> None:
        self._disk = disk
        self._names = argument.split("/")
        self._patterns: list[str] = []
        self._is_wild: list[bool] = []
        for name in self._names:
            is_wild, literal = bool(_WILDCARD.search(name)), glob.escape(name)
            if is_wild and "[" in name:
                is_wild = not disk.glob("/".join([*self._patterns, literal]))
            self._patterns.append(name if is_wild else literal)
            self._is_wild.append(is_wild)

    @property
    def pattern(self) -> str | None:
        """None if it turned out to be a plain path."""
        return "/".join(self._patterns) if any(self._is_wild) else None

    @property
    def top(self) -> str:
        """The folder that is named before the first wildcard."""
        plain = len(list(takewhile(lambda is_wild: not is_wild, self._is_wild)))
        return posixpath.dirname("/".join([*self._names[:plain], "x"]))

    def shut_folders(self) -> Iterator[str]:
        """Those that may hide matches, which a glob passes over in silence."""
        for depth in range(self._is_wild.index(True), len(self._names)):
            # `**` lists every folder that it matches itself.
            end = depth + (self._patterns[depth] == "**")
            folders = posixpath.dirname("/".join([*self._patterns[:end], "x"])) or "."
            yield from self._disk.shut_folders(folders, must_list=self._is_wild[depth])
