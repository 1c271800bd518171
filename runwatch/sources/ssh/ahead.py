"""Opens the files of a host. Those that are expected share their round trips."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from runwatch.sources.files.disk import Plan, Span
from runwatch.sources.ssh.link import Link
from runwatch.sources.ssh.reading import Read, RemoteFile, fetch
from runwatch.sources.ssh.survey import Survey

# The host starts a process for each span, so a request for small files is bounded too.
MOST_READ_TOGETHER = 128


@dataclass
class _Wish:
    plan: Plan


class ReadAhead:
    """No more than `most_bytes` are fetched before they are asked for."""

    def __init__(self, link: Link, survey: Survey, most_bytes: int) -> None:
        self._link = link
        self._survey = survey
        self._most_bytes = most_bytes
        self._wishes: dict[str, _Wish] = {}  # the oldest first, as they will be opened
        self._ready: dict[str, tuple[_Wish, RemoteFile]] = {}

    def expect(self, path: str, plan: Plan) -> Callable[[], None]:
        # What was fetched for another may be older than what this caller has seen.
        self._ready.pop(path, None)
        wish = self._wishes[path] = _Wish(plan)

        def forget() -> None:
            if self._wishes.get(path) is wish:
                del self._wishes[path]
            elif path in self._ready and self._ready[path][0] is wish:
                del self._ready[path]

        return forget

    def open(self, path: str) -> RemoteFile:
        if ready := self._ready.pop(path, None):
            return ready[1]
        wish = self._wishes.pop(path, None)
        facts = self._survey.take(path, along=self._wishes if wish else ())
        if (status := facts.if_readable()) is None:
            raise facts.error()
        file = RemoteFile(self._link, path, status, facts.modified_at)
        if wish and (spans := wish.plan(status)):
            self._fill(file, Read(path, spans))
        return file

    def _fill(self, file: RemoteFile, read: Read) -> None:
        held = sum(each.held_bytes for _, each in self._ready.values())
        others = list(self._next_reads(self._most_bytes - held - _size(read.spans)))
        reads = [read, *(each for each, _ in others)]
        files = [file, *(each for _, each in others)]
        for each, (_, spans), answer in zip(files, reads, fetch(self._link, reads), strict=True):
            each.hold(spans, *answer)
        for (path, _), each in others:
            self._ready[path] = self._wishes.pop(path), each
            self._survey.announce(path)

    def _next_reads(self, room: int) -> Iterator[tuple[Read, RemoteFile]]:
        count = 1
        for path, wish in self._wishes.items():
            facts = self._survey.known(path)
            if facts and (status := facts.if_readable()) and (spans := wish.plan(status)):
                room, count = room - _size(spans), count + 1
                if room < 0 or count > MOST_READ_TOGETHER:
                    return
                yield Read(path, spans), RemoteFile(self._link, path, status, facts.modified_at)


def _size(spans: Sequence[Span]) -> int:
    return sum(span.length for span in spans)
