"""Spans of a host's files, any number of them in one round trip."""

import errno
import os
import posixpath
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from runwatch.sources.files.disk import Span, Status
from runwatch.sources.ssh.link import Link
from runwatch.sources.ssh.script import call, names_in, operand
from runwatch.sources.ssh.survey import Facts, facts_in

# `dd` reads whole blocks: small ones waste less of the link, and large ones less of the host.
_SMALL_BLOCK_BYTES = 128
_LARGE_BLOCK_BYTES = 4096


class Read(NamedTuple):
    path: str
    spans: Sequence[Span]


class RemoteFile:
    """A shell cannot hold many files open, so this finds its file again by inode once it moves."""

    def __init__(self, link: Link, path: str, status: Status, modified_at: float | None) -> None:
        self._link = link
        self._path = operand(path)
        self._modified_at = modified_at
        self._held: dict[tuple[Span, ...], list[bytes]] = {}
        self.status = status
        self.is_open = True

    @property
    def held_bytes(self) -> int:
        return sum(len(content) for contents in self._held.values() for content in contents)

    def hold(self, spans: Sequence[Span], contents: list[bytes] | None, facts: Facts) -> None:
        """For the first read. What went wrong is left for that to meet again."""
        if contents is not None and self._is_described_by(facts):
            self._held = {tuple(spans): contents}

    def read(self, *spans: Span) -> list[bytes]:
        held, self._held = self._held, {}
        if spans in held:
            return held[spans]
        [(contents, facts)] = fetch(self._link, [Read(self._path, spans)])
        if not self._is_described_by(facts) and self.find_again():
            [(contents, facts)] = fetch(self._link, [Read(self._path, spans)])
        if contents is None:
            raise OSError(errno.EIO, os.strerror(errno.EIO)) if facts.kind == "f" else facts.error()
        return contents

    def modified_at(self) -> float | None:
        return self._modified_at and self._modified_at - self._link.clock_lead_seconds

    def close(self) -> None:
        self.is_open = False

    def find_again(self) -> bool:
        folder = posixpath.dirname(self._path)
        paths = names_in(self._link.ask(call("by_inode", folder, self.status.identity))[0])
        if paths:
            self._path = posixpath.join(folder, posixpath.basename(paths[0]))
        return bool(paths)

    def _is_described_by(self, facts: Facts) -> bool:
        return facts.status is not None and facts.status.identity == self.status.identity


def fetch(link: Link, reads: Sequence[Read]) -> Iterator[tuple[list[bytes] | None, Facts]]:
    """For each, None if a read failed, and what lay at the path afterwards."""
    script = [_request(path, span) for path, spans in reads for span in spans if span.length]
    script.append(call("survey", *(operand(read.path) for read in reads)))
    *parts, survey = link.ask(b"".join(script))
    answers = zip(parts[::2], parts[1::2], strict=True)
    for (_, spans), facts in zip(reads, facts_in(survey, len(reads)), strict=True):
        own = list(islice(answers, sum(span.length > 0 for span in spans)))
        blocks = (content for content, _ in own)
        contents = [_cut(next(blocks), span) if span.length else b"" for span in spans]
        yield (contents if all(failure == b"0" for _, failure in own) else None), facts


def _request(path: str, span: Span) -> bytes:
    size = _block_bytes(span)
    first, last = span.offset // size, (span.offset + span.length - 1) // size
    return call("blocks", operand(path), size, first, last - first + 1)


def _block_bytes(span: Span) -> int:
    return _LARGE_BLOCK_BYTES if span.length > 8 * _LARGE_BLOCK_BYTES else _SMALL_BLOCK_BYTES


def _cut(blocks: bytes, span: Span) -> bytes:
    start = span.offset % _block_bytes(span)
    return blocks[start : start + span.length]
