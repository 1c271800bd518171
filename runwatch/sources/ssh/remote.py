"""A host's files as a `Disk`."""

import errno
import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from runwatch.sources.files.disk import Entry, File, OnError, Span, Status, no_permission
from runwatch.sources.is_log import MAX_DEPTH
from runwatch.sources.ssh.link import Link
from runwatch.sources.ssh.script import call, operand
from runwatch.sources.ssh.survey import ENTRIES, Facts, Survey, facts_in

# A search of a large tree says nothing until it is done.
SEARCH_SECONDS = 300.0
# `dd` reads whole blocks: small ones waste less of the link, and large ones less of the host.
_SMALL_BLOCK_BYTES = 128
_LARGE_BLOCK_BYTES = 4096
# A glob also matches a folder that is shut.
_MATCHES = {**ENTRIES, "x": Entry.FOLDER}


class RemoteFile:
    """A shell cannot hold many files open, so this finds its file again by inode once it moves."""

    def __init__(self, link: Link, path: str, status: Status, modified_at: float | None) -> None:
        self._link = link
        self._path = operand(path)
        self._modified_at = modified_at
        self.status = status
        self.is_open = True

    def read(self, *spans: Span) -> list[bytes]:
        contents, facts = self._read(spans)
        if not self._is_described_by(facts) and self.find_again():
            contents, facts = self._read(spans)
        if contents is None:
            raise OSError(errno.EIO, os.strerror(errno.EIO)) if facts.kind == "f" else facts.error()
        return contents

    def modified_at(self) -> float | None:
        return self._modified_at and self._modified_at - self._link.clock_lead_seconds

    def close(self) -> None:
        self.is_open = False

    def find_again(self) -> bool:
        folder = posixpath.dirname(self._path)
        paths = _split(self._link.ask(call("by_inode", folder, self.status.identity))[0])
        if paths:
            self._path = posixpath.join(folder, posixpath.basename(paths[0]))
        return bool(paths)

    def _is_described_by(self, facts: Facts) -> bool:
        return facts.status is not None and facts.status.identity == self.status.identity

    def _read(self, spans: tuple[Span, ...]) -> tuple[list[bytes] | None, Facts]:
        """None if a read failed, and what lay at the path afterwards."""
        wanted = [span for span in spans if span.length]
        script = b"".join(map(self._request, wanted)) + call("survey", self._path)
        *parts, survey = self._link.ask(script)
        if any(failure != b"0" for failure in parts[1::2]):
            return None, facts_in(survey)
        blocks = iter(parts[::2])
        contents = [_cut(next(blocks), span) if span.length else b"" for span in spans]
        return contents, facts_in(survey)

    def _request(self, span: Span) -> bytes:
        size = _block_bytes(span)
        first, last = span.offset // size, (span.offset + span.length - 1) // size
        return call("blocks", self._path, size, first, last - first + 1)


def _block_bytes(span: Span) -> int:
    return _LARGE_BLOCK_BYTES if span.length > 8 * _LARGE_BLOCK_BYTES else _SMALL_BLOCK_BYTES


def _cut(blocks: bytes, span: Span) -> bytes:
    start = span.offset % _block_bytes(span)
    return blocks[start : start + span.length]


class RemoteDisk:
    """Logs in at once. Paths are relative to the user's home there."""

    def __init__(self, host: str) -> None:
        self._host = host
        self._link = Link(host)
        self._survey = Survey(self._link)
        self._listings: dict[str, tuple[str, list[str]]] = {}  # by folder, with their checksums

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

    def entry(self, path: str) -> Entry:
        script = call("survey", operand(path)) + call("part") + call("barred", operand(path))
        survey, barred = self._link.ask(script)
        facts = facts_in(survey)
        if facts.kind not in ENTRIES:
            raise no_permission() if barred else facts.error()
        return ENTRIES[facts.kind]

    def real_paths(self, paths: Sequence[str]) -> list[str]:
        """A link stands for itself on a host with no `readlink`."""
        found = _split(self._link.ask(call("real_paths", *map(operand, paths)), SEARCH_SECONDS)[0])
        return [real or path for path, real in zip_longest(paths, found[: len(paths)])]

    def glob(self, pattern: str) -> list[tuple[str, Entry]]:
        added = len(operand(pattern)) - len(pattern)
        found = _split(self._link.ask(call("matches", *_at_each_depth(pattern)), SEARCH_SECONDS)[0])
        return [(each[1 + added :], _MATCHES[each[0]]) for each in found if each[0] in _MATCHES]

    def shut_folders(self, pattern: str, must_list: bool) -> list[str]:
        added = len(operand(pattern)) - len(pattern)
        patterns = _at_each_depth(posixpath.join(pattern, ""))
        script = call("shut", "-r" if must_list else "-x", *patterns)
        found = _split(self._link.ask(script, SEARCH_SECONDS)[0])
        return [each[added:].rstrip("/") for each in found]

    def walk(self, folder: str, on_error: OnError) -> Iterator[list[str]]:
        known_sum, paths = self._listings.get(folder, ("", []))
        script = call("changed_files", operand(folder), known_sum)
        new_sum, listing = self._link.ask(script, SEARCH_SECONDS)
        if new_sum.decode() != known_sum or not new_sum:  # a BusyBox may lack `cksum`
            paths = [posixpath.join(folder, path.removeprefix("./")) for path in _split(listing)]
            self._listings[folder] = new_sum.decode(), paths
        for shut in (path for path in paths if path.endswith("/")):
            on_error(shut.rstrip("/"), no_permission())
        yield [path for path in paths if not path.endswith("/")]

    def open(self, path: str) -> RemoteFile:
        facts = self._survey.of(path)
        if facts.kind != "f" or facts.status is None:
            raise facts.error()
        return RemoteFile(self._link, path, facts.status, facts.modified_at)

    def find_moved(self, path: str, file: File) -> File | None:
        return file if isinstance(file, RemoteFile) and file.is_open and file.find_again() else None

    def watch(self, path: str, wake: Callable[[], None]) -> Callable[[], None]:
        """Nothing wakes us, but the path joins those that are polled together."""
        return self._survey.follow(path)

    def close(self) -> None:
        self._link.close()


def _at_each_depth(pattern: str) -> list[str]:
    """A POSIX shell has no `**`."""
    depths = range(MAX_DEPTH if "**/" in pattern else 1)
    return [operand(pattern.replace("**/", "*/" * depth, 1)) for depth in depths]


def _split(listing: bytes) -> list[str]:
    """Each name ends in a NUL, so one that was cut short is left out."""
    return list(map(os.fsdecode, listing.split(b"\0")[:-1]))
