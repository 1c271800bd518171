"""The runs behind the paths on one disk."""

import os
import threading
import time
from collections.abc import Mapping
from functools import partial

from runwatch.core.axes import MAIN_TRACK
from runwatch.core.outside import KnownState
from runwatch.core.snapshot import State
from runwatch.sources.discovery.grouping import Member, group
from runwatch.sources.discovery.links import without_links
from runwatch.sources.discovery.pacing import Paced
from runwatch.sources.discovery.search import Hit, Listing, Search, Via
from runwatch.sources.discovery.settings_files import own_settings
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.disk import Disk
from runwatch.sources.files.file import FileSource
from runwatch.sources.files.pipe import PipeSource
from runwatch.sources.found import FoundRun, FoundRuns, Part, Report
from runwatch.sources.messages import Fault

# Files are grouped once all arguments have been searched, unless none has answered for this long,
# or they take that long in all.
STRAGGLER_SECONDS = 1.0
FIRST_REPORT_SECONDS = 5.0


class PathFinder:
    """`arguments` are files, folders and globs, by their position on the command line."""

    def __init__(self, disk: Disk, arguments: Mapping[int, str], context: SourceContext) -> None:
        self._disk = disk
        self._arguments = arguments
        self._context = context
        self._searches: list[Search] = []
        self._lock = threading.Lock()
        self._listings: dict[int, Listing] = {}
        self._seen: dict[str, int] = {}  # full names, numbered in the order of first sight
        # Each report groups the files of all arguments, so there cannot be one for each of many.
        self._reporting = Paced(lambda: self._report(self._findings()), self._lock)

    def start(self, report: Report) -> None:
        self._report = report
        self._overdue_at = time.monotonic() + FIRST_REPORT_SECONDS
        for position, argument in self._arguments.items():
            on_listing = partial(self._on_listing, position)
            search = Search(self._disk, argument, self._context, on_listing, len(self._arguments))
            self._searches.append(search)

    def close(self) -> None:
        self._reporting.cancel()
        for search in self._searches:
            search.close()

    def _on_listing(self, position: int, listing: Listing) -> None:
        with self._lock:
            is_first = position not in self._listings
            self._listings[position] = listing
            is_whole = len(self._listings) == len(self._arguments)
            if is_whole and (is_first or not self._context.follows):
                self._reporting.do()
            elif self._context.follows:
                waits_until = min(time.monotonic() + STRAGGLER_SECONDS, self._overdue_at)
                self._reporting.ask(not_before=0.0 if is_whole else waits_until)

    def _findings(self) -> FoundRuns:
        listings = dict(sorted(self._listings.items()))
        runs = self._runs(self._distinct_hits(listings))
        absences: list[str] = []
        refusals: list[str] = []
        unreadable = [line for listing in listings.values() for line in listing.unreadable]
        for position, listing in listings.items():
            if all(hit.stored == () for hit in listing.hits):
                placeholder, complaint = self._placeholder(position, listing)
                runs.append(placeholder)
                is_refused = listing.trouble and listing.trouble.fault is Fault.UNREADABLE
                if listing.trouble or not listing.unreadable:
                    (refusals if is_refused else absences).append(complaint)
            elif listing.trouble and listing.trouble.fault is not Fault.MISSING:
                unreadable.append(listing.trouble.reason)  # the search was cut short
        notices = [listing.notice for listing in listings.values() if listing.notice]
        return FoundRuns(
            tuple(runs), tuple(notices), tuple(absences), tuple(refusals), tuple(unreadable)
        )

    def _runs(self, hits: Mapping[str, tuple[int, Hit]]) -> list[FoundRun]:
        stores = {name: each for name, each in hits.items() if each[1].stored is not None}
        logs = {name: hit for name, (_, hit) in hits.items() if name not in stores}
        if stores:
            from runwatch.sources.discovery.stored_runs import with_stored_runs, without_copies

            logs = without_copies(logs, stores)
        in_folders = {name for name, hit in logs.items() if hit.via is Via.FOLDER}
        launches = {name: hit.launch for name, hit in logs.items() if hit.launch}
        groups = group(logs, in_folders, launches)
        groups.sort(key=lambda members: min(self._seen[each.path] for each in members))
        runs = own_settings([self._run(each, hits) for each in groups])
        if not stores:
            return runs
        files = [in_folders.intersection(each.path for each in members) for members in groups]
        return with_stored_runs(runs, files, stores, self._disk, self._context)

    def _distinct_hits(self, listings: Mapping[int, Listing]) -> dict[str, tuple[int, Hit]]:
        """By full name, each with its argument's position."""
        hits: dict[str, tuple[int, Hit]] = {}
        for position, listing in listings.items():
            for hit in listing.hits:
                hits.setdefault(self._disk.full_name(hit.path), (position, hit))
        kept = without_links({name: hit.real_path for name, (_, hit) in hits.items()})
        hits = {name: hit for name, hit in hits.items() if name in kept}
        in_order = dict.fromkeys([*(name for name in self._seen if name in hits), *hits])
        self._seen = {name: number for number, name in enumerate(in_order)}
        return hits

    def _run(self, members: list[Member], hits: Mapping[str, tuple[int, Hit]]) -> FoundRun:
        main = next(member.path for member in members if not member.is_rotated)
        return FoundRun(
            key=min((member.path for member in members), key=self._seen.__getitem__),
            label=main,
            parts=tuple(self._part(member, hits[member.path][1]) for member in members),
            position=min(hits[member.path][0] for member in members),
            config=hits[main][1].config,
            settings_files=tuple(f for m in members for f in hits[m.path][1].settings_files),
        )

    def _part(self, member: Member, hit: Hit) -> Part:
        name, local_path = self._disk.name(hit.path), self._disk.local_path(hit.path)
        if hit.is_pipe:
            pipe = PipeSource(name, partial(os.open, hit.path, os.O_RDONLY), self._context)
            return Part(name, member.track, pipe.start, None, local_path, is_named=True)
        start = partial(FileSource, self._disk, hit.path, self._context, not member.is_rotated)
        return Part(name, member.track, start, local_path, local_path, is_named=hit.via is Via.NAME)

    def _placeholder(self, position: int, listing: Listing) -> tuple[FoundRun, str]:
        argument, trouble = self._arguments[position], listing.trouble
        name, key = self._disk.name(argument), self._disk.full_name(argument)
        if trouble is None:
            known_state = KnownState(State.PENDING, f"waiting for a log in {name}")
        elif trouble.fault is Fault.MISSING:
            known_state = KnownState(State.PENDING, f"waiting for {name} to appear")
        else:
            known_state = KnownState(State.DISCONNECTED, trouble.reason)
        complaint = trouble.reason if trouble else f"{name}: no log found"
        return FoundRun(key, key, position=position, known_state=known_state), complaint


class PipeFinder:
    """The one run that comes through a pipe."""

    def __init__(self, name: str, pipe: PipeSource, path: str, position: int) -> None:
        part = Part(name, MAIN_TRACK, pipe.start, None, path, is_named=True)
        self._run = FoundRun("-", name, (part,), position)

    def start(self, report: Report) -> None:
        report(FoundRuns((self._run,)))

    def close(self) -> None:
        """It has nothing more to find."""
