"""The `runwatch.toml` files that lie beside logs."""

import posixpath
from collections.abc import Iterator
from contextlib import closing

from runwatch.sources.files.disk import Disk, Wishes, head_of, start_of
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
        return next(filter(None, map(self._in, _upwards(folder, top))), None)

    def wishes(self, folder: str, top: str) -> Wishes:
        """What `nearest` may read."""
        unasked = (each for each in _upwards(folder, top) if each not in self._by_folder)
        return [(_config_in(each), start_of(MAX_CONFIG_BYTES)) for each in unasked]

    def _in(self, folder: str) -> ConfigFile | None:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._read(_config_in(folder))
        return self._by_folder[folder]

    def _read(self, path: str) -> ConfigFile | None:
        try:
            with closing(self._disk.open(path)) as file:
                return ConfigFile(self._disk.name(path), head_of(file, MAX_CONFIG_BYTES))
        except ConnectionError:
            raise
        except OSError:
            return None


def _config_in(folder: str) -> str:
    return posixpath.normpath(posixpath.join(folder, CONFIG_NAME))


def _upwards(folder: str, top: str) -> Iterator[str]:
    folder, top = posixpath.normpath(folder), posixpath.normpath(top)
    yield folder
    while _lies_below(folder, top):
        yield (folder := posixpath.dirname(folder) or ".")


def _lies_below(folder: str, top: str) -> bool:
    if top == ".":
        return folder != top and not folder.startswith(("/", ".."))
    return folder != top and folder.startswith(top.rstrip("/") + "/")
