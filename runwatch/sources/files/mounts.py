"""Which file system holds a path, told without touching it."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_SHARED_KINDS = ("nfs", "lustre", "gpfs", "beegfs", "ceph", "cifs", "smb", "fuse", "weka", "panfs")


class Mount(NamedTuple):
    folder: str
    is_shared: bool  # with other machines


class Mounts:
    def __init__(self, table: Path = Path("/proc/self/mounts")) -> None:
        self._mounts: dict[str, Mount] = {}
        try:
            lines = table.read_bytes().splitlines()
        except OSError:  # not Linux
            lines = []
        for line in lines:
            _, spelled, kind, *_ = map(os.fsdecode, line.split())
            folder = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), spelled)
            self._mounts[folder] = Mount(folder, kind.startswith((*_SHARED_KINDS, "autofs")))

    @property
    def is_known(self) -> bool:
        return bool(self._mounts)

    @cached_property
    def are_all_local(self) -> bool:
        return self.is_known and not any(each.is_shared for each in self._mounts.values())

    def holding(self, real_path: str) -> Mount:
        folder = real_path
        while folder not in self._mounts and folder != "/":
            folder = folder.rpartition("/")[0] or "/"
        return self._mounts.get(folder, Mount("/", False))
