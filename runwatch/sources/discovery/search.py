"""Looks again and again for the logs that one argument stands for: a file, folder or glob."""

import posixpath
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TYPE_CHECKING

from runwatch.core.settings import SettingsFile
from runwatch.sources.discovery.filenames import (
    Content,
    natural_order,
    read_name,
    rotation_of,
    stderr_twin,
)
from runwatch.sources.discovery.globs import Glob
from runwatch.sources.discovery.launches import Launch, Launches
from runwatch.sources.discovery.links import has_link_below
from runwatch.sources.discovery.settings_files import SettingsFiles
from runwatch.sources.discovery.sniffing import MAX_REJECTED, Sniffer
from runwatch.sources.discovery.stores import Stores
from runwatch.sources.discovery.toml_files import Configs
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.disk import Disk, Entry, Wishes, no_permission
from runwatch.sources.files.lookahead import ahead
from runwatch.sources.files.threads import Chore, Turns
from runwatch.sources.found import ConfigFile
from runwatch.sources.messages import Fault, Trouble
from runwatch.sources.store_names import StoredRun, is_a_trackers_own, may_be_store

if TYPE_CHECKING:
    from runwatch.sources.discovery.store_kin import StoreKin

MAX_FILES_SEEN = 100_000
MAX_LOGS = 2_000
# Searching takes at most this share of the time, within the bounds on the pause.
SEARCH_DUTY = 0.005
MIN_PAUSE_SECONDS = 1
NAMED_FILE_PAUSE_SECONDS = 4
# A named file is searched again only for what may appear beside it, so many of them take turns.
NAMED_FILES_PER_SECOND = 50
MAX_PAUSE_SECONDS = 120
TURN_SECONDS = 0.05
WALKED_TOGETHER = 64


class Via(Enum):
    NAME = auto()
    GLOB = auto()
    FOLDER = auto()


@dataclass(frozen=True)
class Hit:
    path: str
    via: Via
    is_pipe: bool = False
    config: ConfigFile | None = None
    real_path: str = ""
    launch: Launch | None = None
    settings_files: tuple[SettingsFile, ...] = ()
    stored: tuple[StoredRun, ...] | None = None  # None unless it is a tracker's store


@dataclass(frozen=True)
class Listing:
    """Every log that was ever found: one that disappears keeps its run, while there is room."""

    hits: tuple[Hit, ...] = ()
    trouble: Trouble | None = None
    notice: str | None = None
    unreadable: tuple[str, ...] = ()  # a line for each folder or file that may hide a log


class Search:
    def __init__(
        self,
        disk: Disk,
        argument: str,
        context: SourceContext,
        report: Callable[[Listing], None],
        among: int,
    ) -> None:
        """It is one `among` so many arguments."""
        self._disk = disk
        self._argument = argument
        self._follows = context.follows
        self._report = report
        self._named_pause = max(NAMED_FILE_PAUSE_SECONDS, among // NAMED_FILES_PER_SECOND)
        self._hits: dict[str, Hit] = {}
        self._sniffer = Sniffer(disk, self._note_unreadable)
        self._configs = Configs(disk)
        self._launches = Launches(disk)
        self._settings_files = SettingsFiles(disk)
        self._stores = Stores(disk, self._note_unreadable)
        self._store_kin: StoreKin | None = None
        self._links: set[str] = set()  # the hits that are reached through one
        # What the latest search met.
        self._files_seen = 0
        self._present: set[str] = set()
        self._unreadable: dict[str, str] = {}
        self._notice: str | None = None
        self._listing: Listing | None = None
        self._chore = Chore(self._turns(), disk.first_place(argument), self._on_silence)
        context.threads.add(self._chore)

    def close(self) -> None:
        self._chore.cancel()

    def _turns(self) -> Turns:
        self._chore.place = self._disk.place(self._argument)
        yield 0
        previous_seconds = 0.0
        while True:
            busy_seconds = yield from self._search()
            if not self._follows:
                return
            # The first search reads the most, and any one may be held up by other work.
            pause = round(min(busy_seconds, previous_seconds) / SEARCH_DUTY)
            previous_seconds = busy_seconds
            is_named = self._argument in self._hits
            shortest = self._named_pause if is_named else MIN_PAUSE_SECONDS
            yield min(MAX_PAUSE_SECONDS, max(shortest, pause))

    def _search(self) -> Generator[float, None, float]:
        """Returns the seconds that its turns took."""
        # Near by, a wait is only for our other threads or for the job, and makes it no dearer.
        clock = time.monotonic if self._disk.is_far(self._chore.place) else time.thread_time
        busy_seconds, since, trouble = 0.0, clock(), None
        try:
            for _ in self._scan():
                busy_seconds += clock() - since
                yield 0
                since = clock()
        except OSError as error:
            trouble = Trouble.of(self._disk.name(self._argument), error)
        self._publish(trouble)
        return busy_seconds + clock() - since

    def _on_silence(self, reason: str) -> None:
        self._publish(Trouble(Fault.DISCONNECTED, reason))

    def _publish(self, trouble: Trouble | None) -> None:
        unreadable = tuple(sorted(self._unreadable.values()))
        listing = Listing(tuple(self._hits.values()), trouble, self._notice, unreadable)
        if listing != self._listing:
            self._listing = listing
            self._report(listing)

    def _scan(self) -> Turns:
        self._files_seen, self._notice = 0, None
        self._present.clear()
        self._unreadable.clear()
        found: list[Hit] = []
        try:
            entry = Entry.FILE if self._argument in self._hits else self._disk.entry(self._argument)
        except FileNotFoundError:
            glob = Glob(self._disk, self._argument)
            if glob.pattern is None:
                raise
            top = glob.top
            for folder in glob.shut_folders():
                self._note_unreadable(folder, no_permission())
            yield from self._scan_glob(glob.pattern, found)
        else:
            if entry is Entry.FOLDER:
                top = self._argument
                yield from self._scan_folder(self._argument, found)
            else:
                top = posixpath.dirname(self._argument)
                self._present.add(self._argument)
                stored = None if entry is Entry.PIPE else self._stored(self._argument, True)
                found.append(Hit(self._argument, Via.NAME, entry is Entry.PIPE, stored=stored))
                found.extend(self._twin())
        self._sniffer.forget_all_but(self._present)
        if self._sniffer.has_given_up:
            self._notice = self._limit_notice(f"{MAX_REJECTED:,} text files were looked into")
        self._follow_links_again()
        yield from self._admit(found, top)
        yield from self._revise_stores(found)
        yield from _in_turns(self._compare_launches())
        yield from self._find_settings()

    def _stored(self, path: str, is_named: bool = False) -> tuple[StoredRun, ...] | None:
        runs = self._stores.runs_in(path, is_named) if may_be_store(path) else None
        if runs and len(runs) > MAX_LOGS:
            self._notice = f"{self._disk.name(path)}: only the newest {MAX_LOGS:,} runs are read"
        return runs and runs[-MAX_LOGS:]

    def _revise_stores(self, found: list[Hit]) -> Turns:
        """A database gains runs, and a run may turn out to be the job of a log."""
        stores = {hit.path: hit.stored for hit in found if hit.stored and hit.path in self._hits}
        if not stores:
            return
        from runwatch.sources.discovery.store_kin import StoreKin

        kin = self._store_kin = self._store_kin or StoreKin(self._disk)
        logs = [
            path
            for path, hit in self._hits.items()
            if hit.stored is None
            and hit.via is Via.FOLDER
            and read_name(path).content is not Content.EVENTS
        ]
        yield from _in_turns(kin.read_logs(logs))
        for path, runs in stores.items():
            tied: list[StoredRun] = []
            yield from _in_turns(map(tied.append, (kin.with_logs(path, run) for run in runs)))
            self._hits[path] = replace(self._hits[path], stored=tuple(tied))

    def _find_settings(self) -> Turns:
        logs = {
            path: hit.via is Via.FOLDER
            for path, hit in self._hits.items()
            if not hit.is_pipe and hit.stored is None and path in self._present
        }
        yield from _in_turns(self._settings_files.search(logs, self._present))
        for path, was_searched in logs.items():
            files = self._settings_files.beside(path, was_searched)
            if files != self._hits[path].settings_files:
                self._hits[path] = replace(self._hits[path], settings_files=files)

    def _compare_launches(self) -> Iterator[None]:
        paths = [path for path, hit in self._hits.items() if hit.via is Via.FOLDER]
        for path, launch in self._launches.among(paths):
            if launch != self._hits[path].launch:
                self._hits[path] = replace(self._hits[path], launch=launch)
            yield

    def _twin(self) -> Iterable[Hit]:
        twin = stderr_twin(self._argument)
        with suppress(OSError):
            if twin and twin not in self._hits and self._disk.entry(twin) is Entry.FILE:
                return [Hit(twin, Via.GLOB)]
        return []

    def _scan_glob(self, pattern: str, found: list[Hit]) -> Turns:
        matches = self._disk.glob(pattern)
        files = [path for path, entry in matches if entry is Entry.FILE]
        folders = [path for path, entry in matches if entry is Entry.FOLDER]
        for start in range(0, len(folders), WALKED_TOGETHER):
            batch = folders[start : start + WALKED_TOGETHER]
            small = self._disk.walk_small(batch, self._note_unreadable)
            yield from _in_turns(self._scan_files(small, found))
            for folder in (folder for folder in batch if folder not in small):
                try:
                    yield from self._scan_folder(folder, found)
                except (FileNotFoundError, PermissionError) as error:
                    self._note_unreadable(folder.rstrip("/"), error)
            if small:
                yield 0
        # Last, so that a file in a matching folder counts as found there.
        yield from _in_turns(self._scan_matches(files, found))

    def _scan_matches(self, paths: list[str], found: list[Hit]) -> Iterator[None]:
        takes_any_name = self._argument.endswith("*")
        for path in ahead(self._disk, paths, lambda path: self._wishes(path, takes_any_name)):
            self._present.add(path)
            if (stored := self._stored(path)) is not None:
                found.append(Hit(path, Via.GLOB, stored=stored))
            elif path not in self._unreadable and (not takes_any_name or self._is_new_log(path)):
                found.append(Hit(path, Via.GLOB))
            yield

    def _scan_folder(self, folder: str, found: list[Hit]) -> Turns:
        def scan() -> Iterator[None]:
            for paths in self._disk.walk(folder, self._note_unreadable):
                yield from self._scan_files({folder: paths}, found)
                if self._files_seen > MAX_FILES_SEEN:
                    self._notice = self._limit_notice(f"{MAX_FILES_SEEN:,} files were searched")
                    return

        return _in_turns(scan())

    def _scan_files(self, walked: Mapping[str, list[str]], found: list[Hit]) -> Iterator[None]:
        """By the folder whose search met them."""

        def wishes(file: tuple[str, str]) -> Wishes:
            return self._wishes(file[0], not is_a_trackers_own(*file))

        self._files_seen += sum(len(paths) + 1 for paths in walked.values())
        files = ((path.removeprefix("./"), top) for top, paths in walked.items() for path in paths)
        for path, folder in ahead(self._disk, files, wishes):
            self._present.add(path)
            if (stored := self._stored(path)) is not None:
                found.append(Hit(path, Via.FOLDER, stored=stored))
            elif not is_a_trackers_own(path, folder) and self._is_new_log(path):
                found.append(Hit(path, Via.FOLDER))
            yield

    def _limit_notice(self, what: str) -> str:
        return f"{self._disk.name(self._argument)}: only the first {what}; name a smaller folder"

    def _note_unreadable(self, path: str, error: OSError) -> None:
        path = path.removeprefix("./")
        trouble = Trouble.of(self._disk.name(path), error)
        if trouble.fault is Fault.UNREADABLE:  # and not just deleted under our hands
            self._unreadable[path] = trouble.reason

    def _wishes(self, path: str, may_sniff: bool) -> Wishes:
        if may_be_store(path) and (wishes := self._stores.wishes(path)):
            return wishes
        return self._sniffer.wishes(path) if may_sniff and path not in self._hits else ()

    def _is_new_log(self, path: str) -> bool:
        return path not in self._hits and self._sniffer.is_log(path)

    def _admit(self, found: list[Hit], top: str) -> Turns:
        known = self._hits
        fresh = {hit.path: hit for hit in reversed(found) if hit.path not in known}
        # We read a rotated file under its old name.
        paths = [path for path in fresh if not ((old := rotation_of(path)) and old[0] in known)]
        paths.sort(key=natural_order)
        yield from self._make_room(len(paths))
        room = MAX_LOGS - len(self._hits)
        if len(paths) > room:
            self._notice = self._limit_notice(f"{MAX_LOGS:,} logs are read")
            del paths[room:]
        real_paths = self._disk.real_paths(paths) if paths else []

        def wishes(log: tuple[str, str]) -> Wishes:
            return self._configs.wishes(posixpath.dirname(log[0]), top)

        for path, real_path in ahead(self._disk, zip(paths, real_paths, strict=True), wishes):
            hit = fresh[path]
            # The nearest one, from the log's folder up to the folder that was named.
            config = None if hit.is_pipe else self._configs.nearest(posixpath.dirname(path), top)
            self._hits[path] = replace(hit, real_path=real_path, config=config)
            if has_link_below("" if hit.via is Via.NAME else top, path, real_path):
                self._links.add(path)
            yield 0

    def _make_room(self, count: int) -> Turns:
        """Deleted logs give way to new ones, the oldest first."""
        if len(self._hits) + count <= MAX_LOGS:
            return
        for path in [path for path in self._hits if path not in self._present]:
            if self._is_gone(path):
                del self._hits[path]
                self._links.discard(path)
            if len(self._hits) + count <= MAX_LOGS:
                return
            yield 0

    def _is_gone(self, path: str) -> bool:
        """A search also misses what lies beyond its limit, or in a folder that was shut."""
        try:
            self._disk.entry(path)
        except ConnectionError:
            raise
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    def _follow_links_again(self) -> None:
        if paths := list(self._links & self._present):
            for path, real_path in zip(paths, self._disk.real_paths(paths), strict=True):
                self._hits[path] = replace(self._hits[path], real_path=real_path)


def _in_turns(work: Iterable[None]) -> Turns:
    since = time.monotonic()
    for _ in work:
        if time.monotonic() - since > TURN_SECONDS:
            yield 0
            since = time.monotonic()
