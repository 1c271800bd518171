"""This machine's files."""

import errno
import glob
import os
import resource
import stat
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from runwatch.sources.files.disk import Entry, File, OnError, Plan, Span, Status, not_a_file
from runwatch.sources.files.mounts import Mounts
from runwatch.sources.files.notify import Waker
from runwatch.sources.is_log import MAX_DEPTH, is_searched
from runwatch.sources.store_names import is_wandb_run

_ENTRIES = {stat.S_IFREG: Entry.FILE, stat.S_IFDIR: Entry.FOLDER, stat.S_IFIFO: Entry.PIPE}
_ENTRIES_AT_A_TIME = 2_000


class LocalFile:
    """Stays open, so that a rename does not lose it, while half of all descriptors are free.

    Beyond that it is opened for each read, so any number of files can be read side by side.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor, self._facts = _open(path)
        facts = self._facts
        self.status = Status((facts.st_dev, facts.st_ino), facts.st_size, facts.st_mtime_ns)
        # Descriptors are handed out lowest first, so the number says how many are in use.
        limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < limit // 2 < self._descriptor:
            self.close()

    @property
    def is_open(self) -> bool:
        return self._descriptor >= 0

    def read(self, *spans: Span) -> list[bytes]:
        if self.is_open:
            return _read(self._descriptor, spans)
        descriptor, facts = _open(self._path)
        try:
            if not os.path.samestat(facts, self._facts):
                raise OSError(errno.ESTALE, "it was replaced while it was read")
            return _read(descriptor, spans)
        finally:
            os.close(descriptor)

    def modified_at(self) -> float:
        return self._facts.st_mtime

    def close(self) -> None:
        if self.is_open:
            descriptor, self._descriptor = self._descriptor, -1
            with suppress(OSError):
                os.close(descriptor)


def _open(path: str) -> tuple[int, os.stat_result]:
    # Opening, unlike stat, refreshes what an NFS client believes about the file.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode):
            raise not_a_file()
    except OSError:
        os.close(descriptor)
        raise
    return descriptor, facts


def _read(descriptor: int, spans: tuple[Span, ...]) -> list[bytes]:
    return [os.pread(descriptor, span.length, span.offset) for span in spans]


class LocalDisk:
    def __init__(self) -> None:
        self._mounts = Mounts()
        self._waker = Waker()
        try:
            self._working_folder = os.getcwd()
        except OSError:  # it was deleted; absolute paths still work
            self._working_folder = "/proc/self/cwd"

    def name(self, path: str) -> str:
        return path

    def full_name(self, path: str) -> str:
        return os.path.normpath(self.local_path(path))

    def local_path(self, path: str) -> str:
        return os.path.join(self._working_folder, path)

    def first_place(self, path: str) -> str:
        """A link may lead to a network mount that hangs, so then each path has a reader."""
        name = self.full_name(path)
        return self._mounts.holding(name).folder if self._mounts.are_all_local else name

    def place(self, path: str) -> str:
        if self._mounts.are_all_local:
            return self.first_place(path)
        return self._mounts.holding(os.path.realpath(self.local_path(path))).folder

    def is_far(self, place: str) -> bool:
        return self._mounts.holding(place).is_shared or not self._mounts.is_known

    def entry(self, path: str) -> Entry:
        entry = _ENTRIES.get(stat.S_IFMT(os.stat(path).st_mode))
        if entry is None:
            raise not_a_file()
        return entry

    def real_paths(self, paths: Sequence[str]) -> list[str]:
        return [os.path.realpath(self.local_path(path)) for path in paths]

    def glob(self, *patterns: str) -> list[tuple[str, Entry]]:
        matches = []
        for pattern in patterns:
            for path in glob.iglob(pattern, recursive=True):
                with suppress(OSError):
                    matches.append((path, self.entry(path)))
        return matches

    def shut_folders(self, pattern: str, must_list: bool) -> list[str]:
        rights = os.X_OK | (os.R_OK if must_list else 0)
        folders = glob.iglob(os.path.join(pattern, ""), recursive=True)
        return [each.rstrip("/") for each in folders if not os.access(each, rights)]

    def walk(self, folder: str, on_error: OnError) -> Iterator[list[str]]:
        waiting = deque([(folder, 1)])
        linked = {os.path.realpath(folder)}
        while waiting:
            current, depth = waiting.popleft()
            below: list[os.DirEntry[str]] = []
            try:
                yield from _list_files(current, below, on_error)
            except OSError as error:
                if current == folder:
                    raise
                on_error(current, error)
            if depth < MAX_DEPTH and (current == folder or not is_wandb_run(current)):
                waiting.extend((sub.path, depth + 1) for sub in below if _is_new(sub, linked))

    def walk_small(self, folders: Sequence[str], on_error: OnError) -> dict[str, list[str]]:
        return {}

    def open(self, path: str) -> LocalFile:
        return LocalFile(path)

    def expect(self, path: str, plan: Plan) -> Callable[[], None]:
        return lambda: None

    def find_moved(self, path: str, file: File) -> File | None:
        return file if isinstance(file, LocalFile) and file.is_open else None

    def watch(self, path: str, wake: Callable[[], None]) -> Callable[[], None]:
        real_path = os.path.realpath(path)
        if self._mounts.holding(real_path).is_shared:  # other machines' writes raise no event
            return lambda: None
        return self._waker.watch(real_path, wake)

    def close(self) -> None:
        self._waker.close()


def _list_files(
    folder: str, subfolders: list[os.DirEntry[str]], on_error: OnError
) -> Iterator[list[str]]:
    files = []
    with os.scandir(folder) as entries:
        for entry in entries:
            try:
                if entry.is_file():
                    files.append(entry.path)
                elif entry.is_dir() and is_searched(entry.name):
                    subfolders.append(entry)
            except OSError as error:  # a link that leads into a shut folder, or in a circle
                if isinstance(error, PermissionError) and is_searched(entry.name):
                    on_error(entry.path, error)
            if len(files) == _ENTRIES_AT_A_TIME:
                yield files
                files = []
    yield files


def _is_new(folder: os.DirEntry[str], linked: set[str]) -> bool:
    """Links are followed out of the tree, but never back into it (`latest -> run7`) or above."""
    if not folder.is_symlink():
        return True
    target = os.path.realpath(folder.path)
    if any(os.path.commonpath([target, known]) in (target, known) for known in linked):
        return False
    linked.add(target)
    return True
