"""The files in which a job has saved its settings, beside its log."""

import glob
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from runwatch.core.settings import LARGEST_SETTINGS_BYTES, TRAINER_STATE, SettingsFile
from runwatch.sources.discovery.filenames import Content, read_name
from runwatch.sources.files.disk import Disk, Span, Status
from runwatch.sources.found import FoundRun

_NAME = re.compile(
    r"(?:(?:train|training|run)[-_])?(?:config|cfg|args|hparams|hyperparam(?:eter)?s|params|opts?"
    r"|options|settings)\.(?:json|ya?ml)|trainer_state\.json"
)
# The later has the last word. `overrides.yaml` alone names the groups that were chosen.
_HYDRA = (".hydra/overrides.yaml", ".hydra/config.yaml")
# A job saves its settings as it starts, so a folder is looked at ever more seldom.
_MOST_SEARCHES_BETWEEN_LOOKS = 64


class _Look(NamedTuple):
    names: tuple[str, ...]
    files: tuple[SettingsFile, ...]
    search: int
    pause: int  # in searches


def is_settings_name(path: str) -> bool:
    return path.endswith(("son", "ml")) and bool(_NAME.fullmatch(posixpath.basename(path)))


class SettingsFiles:
    """This blocks on the disk."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._search = 0
        self._listed: defaultdict[str, list[str]] = defaultdict(list)
        self._looks: dict[tuple[str, bool, bool], _Look] = {}
        self._read: dict[str, tuple[Status, SettingsFile]] = {}

    def begin_search(self, present: Iterable[str]) -> None:
        """`present` are the files that it has met."""
        self._search += 1
        self._listed.clear()
        for path in sorted(filter(is_settings_name, present)):
            self._listed[posixpath.dirname(path)].append(path)

    def beside(self, path: str, was_searched: bool) -> tuple[SettingsFile, ...]:
        """A log with a name of its own may be one of many, unless a search would show them."""
        name = read_name(path)
        is_text = name.content is Content.TEXT
        files: tuple[SettingsFile, ...] = ()
        for folder in dict.fromkeys((name.home, name.folder)):
            files += self._in(folder, not was_searched and name.is_bland, is_text)
        return files

    def _in(self, folder: str, must_list: bool, may_be_hydra: bool) -> tuple[SettingsFile, ...]:
        names, look = (
            tuple(self._listed[folder]),
            self._looks.get((folder, must_list, may_be_hydra)),
        )
        if look and look.names == names and self._search < look.search + look.pause:
            return look.files
        paths = self._list(folder) if must_list else names
        files = [file for path in paths if (file := self._file(path))]
        if may_be_hydra and self._file(posixpath.join(folder, _HYDRA[-1])):
            files += filter(None, (self._file(posixpath.join(folder, each)) for each in _HYDRA))
        pause = min(2 * look.pause, _MOST_SEARCHES_BETWEEN_LOOKS) if look else 1
        self._looks[folder, must_list, may_be_hydra] = _Look(names, (*files,), self._search, pause)
        return tuple(files)

    def _list(self, folder: str) -> Sequence[str]:
        found = self._disk.glob(posixpath.join(glob.escape(folder), "*.[jy]*[nl]"))
        return sorted(path for path, _ in found if is_settings_name(path))

    def _file(self, path: str) -> SettingsFile | None:
        name = self._disk.name(path)
        try:
            with closing(self._disk.open(path)) as file:
                if path in self._read and self._read[path][0] == file.status:
                    return self._read[path][1]
                if file.status.size > LARGEST_SETTINGS_BYTES:
                    problem = f"it is larger than {LARGEST_SETTINGS_BYTES >> 20} MiB"
                    # A long history is no fault of a Trainer's state.
                    return (
                        None if name.endswith(TRAINER_STATE) else SettingsFile(name, b"", problem)
                    )
                found = SettingsFile(name, file.read(Span(0, LARGEST_SETTINGS_BYTES))[0])
                self._read[path] = file.status, found
                return found
        except ConnectionError:
            raise
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            return SettingsFile(name, b"", str(error.strerror or error).lower())


def own_settings(runs: Sequence[FoundRun]) -> list[FoundRun]:
    """A file that lies beside several runs tells of none of them, unless Hydra made the folder."""
    owners = Counter(name for run in runs for name in {file.name for file in run.settings_files})

    def own(run: FoundRun) -> FoundRun:
        files = dict.fromkeys(run.settings_files)
        kept = (file for file in files if owners[file.name] == 1 or ".hydra/" in file.name)
        return replace(run, settings_files=tuple(kept)) if files else run

    return list(map(own, runs))
