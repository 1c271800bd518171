"""A host's files as a `Disk`."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from runwatch.sources.files.disk import Entry, File, OnError, Plan, no_permission
from runwatch.sources.is_log import MAX_DEPTH
from runwatch.sources.ssh.ahead import ReadAhead
from runwatch.sources.ssh.link import Link
from runwatch.sources.ssh.reading import RemoteFile
from runwatch.sources.ssh.script import call, names_in, operand
from runwatch.sources.ssh.survey import ENTRIES, Survey, facts_in

# A search of a large tree says nothing until it is done.
SEARCH_SECONDS = 300.0
MAX_LISTING_BYTES = 16 * 2**20
SMALL_LISTING_BYTES = 2**15
# A glob also matches a folder that is shut.
_MATCHES = {**ENTRIES, "x": Entry.FOLDER}


class RemoteDisk:
    """Logs in at once. Paths are relative to the user's home there."""

    def __init__(self, host: str, ahead_bytes: int = 2**19) -> None:
        self._host = host
        self._link = Link(host)
        self._survey = Survey(self._link)
        self._ahead = ReadAhead(self._link, self._survey, ahead_bytes)
        self._listings: dict[str, tuple[str, list[str]]] = {}  # by folder, with their checksums
        self._large_folders: set[str] = set()

    def name(self, path: str) -> str:
        return f"{self._host}:{path}"

    def full_name(self, path: str) -> str:
        """The host is a folder of its own, so it is in a run's name only where that needs it."""
        return f"{self._host}:/{posixpath.normpath(path).lstrip('/')}"

    def local_path(self, path: str) -> None:
        return None

    def first_place(self, path: str) -> str:
        return self._host

    def place(self, path: str) -> str:
        return self._host

    def is_far(self, place: str) -> bool:
        return True

    def entry(self, path: str) -> Entry:
        script = call("survey", operand(path)) + call("part") + call("barred", operand(path))
        survey, barred = self._link.ask(script)
        [facts] = facts_in(survey, 1)
        if facts.kind not in ENTRIES:
            raise no_permission() if barred else facts.error()
        return ENTRIES[facts.kind]

    def real_paths(self, paths: Sequence[str]) -> list[str]:
        """A link stands for itself on a host with no `readlink`."""
        found = names_in(
            self._link.ask(call("real_paths", *map(operand, paths)), SEARCH_SECONDS)[0]
        )
        return [real or path for path, real in zip_longest(paths, found[: len(paths)])]

    def glob(self, *patterns: str) -> list[tuple[str, Entry]]:
        script = b"part\n".join(call("matches", *_at_each_depth(each)) for each in patterns)
        matches = []
        for pattern, found in zip(patterns, self._link.ask(script, SEARCH_SECONDS), strict=False):
            start = 1 + len(operand(pattern)) - len(pattern)
            known = (each for each in names_in(found) if each[0] in _MATCHES)
            matches += [(each[start:], _MATCHES[each[0]]) for each in known]
        return matches

    def shut_folders(self, pattern: str, must_list: bool) -> list[str]:
        added = len(operand(pattern)) - len(pattern)
        patterns = _at_each_depth(posixpath.join(pattern, ""))
        script = call("shut", "-r" if must_list else "-x", *patterns)
        found = names_in(self._link.ask(script, SEARCH_SECONDS)[0])
        return [each[added:].rstrip("/") for each in found]

    def walk(self, folder: str, on_error: OnError) -> Iterator[list[str]]:
        yield self._list([folder], MAX_LISTING_BYTES, on_error, keeps_cut=True)[folder]

    def walk_small(self, folders: Sequence[str], on_error: OnError) -> dict[str, list[str]]:
        small = [folder for folder in folders if folder not in self._large_folders]
        listed = self._list(small, SMALL_LISTING_BYTES, on_error, keeps_cut=False) if small else {}
        self._large_folders.update(folder for folder in small if folder not in listed)
        return listed

    def _list(
        self, folders: Sequence[str], most_bytes: int, on_error: OnError, keeps_cut: bool
    ) -> dict[str, list[str]]:
        """A listing crosses the link only when it has changed."""
        known = {folder: self._listings.get(folder, ("", [])) for folder in folders}
        calls = (call("changed_files", operand(f), most_bytes, known[f][0]) for f in folders)
        parts = self._link.ask(b"".join(calls), SEARCH_SECONDS)
        listed = {}
        for folder, new_sum, listing in zip(folders, parts[::2], parts[1::2], strict=False):
            known_sum, paths = known[folder]
            if len(listing) >= most_bytes and not keeps_cut:
                continue
            if new_sum.decode() != known_sum or not new_sum:  # a BusyBox may lack `cksum`
                paths = [posixpath.join(folder, p.removeprefix("./")) for p in names_in(listing)]
                self._listings[folder] = new_sum.decode(), paths
            for shut in (path for path in paths if path.endswith("/")):
                on_error(shut.rstrip("/"), no_permission())
            listed[folder] = [path for path in paths if not path.endswith("/")]
        return listed

    def open(self, path: str) -> RemoteFile:
        return self._ahead.open(path)

    def expect(self, path: str, plan: Plan) -> Callable[[], None]:
        return self._ahead.expect(path, plan)

    def find_moved(self, path: str, file: File) -> File | None:
        return file if isinstance(file, RemoteFile) and file.is_open and file.find_again() else None

    def watch(self, path: str, wake: Callable[[], None]) -> Callable[[], None]:
        """The path joins those that are polled together, and wakes when its news is fetched."""
        return self._survey.follow(path, wake)

    def close(self) -> None:
        self._link.close()


def _at_each_depth(pattern: str) -> list[str]:
    """A POSIX shell has no `**`."""
    depths = range(MAX_DEPTH if "**/" in pattern else 1)
    return [operand(pattern.replace("**/", "*/" * depth, 1)) for depth in depths]
