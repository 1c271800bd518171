"""A process's memory cgroup, of version 1 or 2: its limits, and how often the kernel has killed."""

from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from runwatch.core.process import Limit, LimitSource

PROC = Path("/proc")
# Version 1 writes "no limit" as a number near 2**63.
_UNLIMITED_BYTES = 2**60


class _Names(NamedTuple):
    limit: str
    events: str
    held: tuple[str, ...]  # what cannot be reclaimed, in `memory.stat`


_VERSION_1 = _Names("memory.limit_in_bytes", "memory.oom_control", ("total_rss", "total_shmem"))
_VERSION_2 = _Names("memory.max", "memory.events", ("anon", "shmem"))


class Cgroup(NamedTuple):
    folders: tuple[Path, ...]  # its own, then those above it
    names: _Names

    def limits(self) -> list[Limit]:
        limits = []
        for folder in self.folders:
            with suppress(OSError, ValueError):  # "max"
                size = int((folder / self.names.limit).read_text())
                if 0 < size < _UNLIMITED_BYTES:
                    counts = _counts(folder / "memory.stat")
                    held = sum(counts.get(name, 0) for name in self.names.held)
                    limits.append(Limit(size, size - held, LimitSource.CGROUP))
        return limits

    def oom_kills(self) -> int | None:
        """Counted by the nearest folder that has the memory controller."""
        for folder in self.folders:
            if not folder.exists():
                break
            if counts := _counts(folder / self.names.events):
                return counts.get("oom_kill")
        return None


def cgroup_of(pid: int) -> Cgroup | None:
    try:
        memberships = _text(PROC / str(pid) / "cgroup").splitlines()
        mounts = _text(PROC / "self" / "mountinfo").splitlines()
    except OSError:
        return None
    paths = {
        controller: path
        for _, controllers, path in (line.split(":", 2) for line in memberships if ":" in line)
        for controller in controllers.split(",")
    }
    # Where both versions are mounted, the controller is in only one of them.
    is_old = "memory" in paths
    own = PurePosixPath(paths.get("memory" if is_old else "", ".."))
    for line in mounts:
        (_, _, _, root, top, *_), (kind, *_, options) = (p.split() for p in line.split(" - ", 1))
        is_its = (
            kind == "cgroup" and "memory" in options.split(",") if is_old else kind == "cgroup2"
        )
        if is_its and own.is_relative_to(root) and ".." not in own.parts:
            below = own.relative_to(root)
            folders = tuple(Path(top, each) for each in (below, *below.parents))
            return Cgroup(folders, _VERSION_1 if is_old else _VERSION_2)
    return None


def _text(path: Path) -> str:
    return path.read_text(errors="surrogateescape")


def _counts(path: Path) -> dict[str, int]:
    with suppress(OSError, ValueError):
        return {name: int(text) for name, text in map(str.split, _text(path).splitlines())}
    return {}
