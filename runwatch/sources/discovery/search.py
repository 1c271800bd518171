"""Looks again and again for the logs that one argument stands for: a file, folder or glob."""

import posixpath
import re
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto

from runwatch.sources.discovery.filenames import natural_order, rotation_of, stderr_twin
from runwatch.sources.discovery.sniffing import MAX_REJECTED, Sniffer
from runwatch.sources.discovery.toml_files import Configs
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.disk import Disk, Entry
from runwatch.sources.files.threads import Chore, Turns
from runwatch.sources.found import ConfigFile
from runwatch.sources.messages import Fault, Trouble

MAX_FILES_SEEN = 100_000
MAX_LOGS = 2_000
# Searching takes at most this share of the time, within the bounds on the pause.
SEARCH_DUTY = 0.005
MIN_PAUSE_SECONDS = 1
NAMED_FILE_PAUSE_SECONDS = 4
MAX_PAUSE_SECONDS = 120
TURN_SECONDS = 0.05

_WILDCARD = re.compile(r"[*?]|\[.+\]")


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


@dataclass(frozen=True)
class Listing:
    """Every log that was ever found: one that disappears keeps its run."""

    hits: tuple[Hit, ...] = ()
    trouble: Trouble | None = None
    notice: str | None = None


class Search:
    def __init__(
        self, disk: Disk, argument: str, context: SourceContext, report: Callable[[Listing], None]
    ) -> None:
        self._disk = disk
        self._argument = argument
        self._follows = context.follows
        self._report = report
        self._hits: dict[str, Hit] = {}
        self._sniffer = Sniffer(disk)
        self._configs = Configs(disk)
        self._files_seen = 0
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
            shortest = NAMED_FILE_PAUSE_SECONDS if is_named else MIN_PAUSE_SECONDS
            yield min(MAX_PAUSE_SECONDS, max(shortest, pause))

    def _search(self) -> Generator[float, None, float]:
        """Returns the seconds that its turns took."""
        busy_seconds, since, trouble = 0.0, time.monotonic(), None
        try:
            for _ in self._scan():
                busy_seconds += time.monotonic() - since
                yield 0
                since = time.monotonic()
        except OSError as error:
            trouble = Trouble.of(self._disk.name(self._argument), error)
        self._publish(trouble)
        return busy_seconds + time.monotonic() - since

    def _on_silence(self, reason: str) -> None:
        self._publish(Trouble(Fault.DISCONNECTED, reason))

    def _publish(self, trouble: Trouble | None) -> None:
        listing = Listing(tuple(self._hits.values()), trouble, self._notice)
        if listing != self._listing:
            self._listing = listing
            self._report(listing)

    def _scan(self) -> Turns:
        self._files_seen = 0
        found: list[Hit] = []
        try:
            entry = Entry.FILE if self._argument in self._hits else self._disk.entry(self._argument)
        except FileNotFoundError:
            if not _WILDCARD.search(self._argument):
                raise
            yield from self._scan_glob(found)
        else:
            if entry is Entry.FOLDER:
                yield from self._scan_folder(self._argument, found)
            else:
                found.append(Hit(self._argument, Via.NAME, entry is Entry.PIPE))
                found.extend(self._twin())
        if self._sniffer.has_given_up:
            self._notice = self._limit_notice(f"{MAX_REJECTED:,} text files were looked into")
        yield from self._admit(found)

    def _twin(self) -> Iterable[Hit]:
        twin = stderr_twin(self._argument)
        with suppress(OSError):
            if twin and twin not in self._hits and self._disk.entry(twin) is Entry.FILE:
                return [Hit(twin, Via.GLOB)]
        return []

    def _scan_glob(self, found: list[Hit]) -> Turns:
        takes_any_name = self._argument.endswith("*")
        for path, entry in self._disk.glob(self._argument):
            if entry is Entry.FOLDER:
                with suppress(FileNotFoundError, PermissionError):
                    yield from self._scan_folder(path, found)
            elif entry is Entry.FILE and (not takes_any_name or self._is_new_log(path)):
                found.append(Hit(path, Via.GLOB))

    def _scan_folder(self, folder: str, found: list[Hit]) -> Turns:
        since = time.monotonic()
        for paths in self._disk.walk(folder):
            self._files_seen += len(paths) + 1
            for path in paths:
                path = path.removeprefix("./")
                if self._is_new_log(path):
                    found.append(Hit(path, Via.FOLDER))
                if time.monotonic() - since > TURN_SECONDS:
                    yield 0
                    since = time.monotonic()
            if self._files_seen > MAX_FILES_SEEN:
                self._notice = self._limit_notice(f"{MAX_FILES_SEEN:,} files were searched")
                return

    def _limit_notice(self, what: str) -> str:
        return f"{self._disk.name(self._argument)}: only the first {what}; name a smaller folder"

    def _is_new_log(self, path: str) -> bool:
        return path not in self._hits and self._sniffer.is_log(path)

    def _admit(self, found: list[Hit]) -> Turns:
        known = set(self._hits)
        fresh = [hit for hit in found if hit.path not in known]
        for hit in sorted(fresh, key=lambda hit: natural_order(hit.path)):
            rotation = rotation_of(hit.path)
            if rotation and rotation[0] in known:  # we read it under its old name
                continue
            if len(self._hits) >= MAX_LOGS:
                self._notice = self._limit_notice(f"{MAX_LOGS:,} logs are read")
                return
            self._hits[hit.path] = hit if hit.is_pipe else self._with_config(hit)
            yield 0

    def _with_config(self, hit: Hit) -> Hit:
        """The nearest one, from the log's folder up to the folder that was named."""
        top = posixpath.dirname(_WILDCARD.split(self._argument)[0] + "x")
        if hit.via is Via.FOLDER and not _WILDCARD.search(self._argument):
            top = self._argument
        return replace(hit, config=self._configs.nearest(posixpath.dirname(hit.path), top))
