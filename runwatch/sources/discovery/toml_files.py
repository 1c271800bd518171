"""The `runwatch.toml` files that lie beside logs."""

import posixpath
from contextlib import closing

from runwatch.sources.files.disk import Disk, Span
from runwatch.sources.found import ConfigFile

CONFIG_NAME = "runwatch.toml"
MAX_CONFIG_BYTES = 2**16


class Configs:
    """Each folder is asked once. This blocks on the disk."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._by_folder: dict[str, ConfigFile | None] = {}

    def nearest(self, folder: str, top: str) -> ConfigFile | None:
        """From `folder` up to `top`, if it lies below that."""
        folder, top = posixpath.normpath(folder), posixpath.normpath(top)
        while not (config := self._in(folder)) and _lies_below(folder, top):
            folder = posixpath.dirname(folder) or "."
        return config

    def _in(self, folder: str) -> ConfigFile | None:
        if folder not in self._by_folder:
            path = posixpath.normpath(posixpath.join(folder, CONFIG_NAME))
            self._by_folder[folder] = self._read(path)
        return self._by_folder[folder]

    def _read(self, path: str) -> ConfigFile | None:
        try:
            with closing(self._disk.open(path)) as file:
                return ConfigFile(self._disk.name(path), file.read(Span(0, MAX_CONFIG_BYTES))[0])
        except ConnectionError:
            raise
        except OSError:
            return None


def _lies_below(folder: str, top: str) -> bool:
    if top == ".":
        return folder != top and not folder.startswith(("/", ".."))
    return folder != top and folder.startswith(top.rstrip("/") + "/")
