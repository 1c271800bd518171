"""The lines of a log around its incidents, read again from the disk."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import takewhile

from runwatch.core.snapshot import Event, RunSnapshot, SourceInfo
from runwatch.core.text import shortened
from runwatch.engine.rawlog import LineFilter, RawLog, readable_source, shown
from runwatch.report.page.blocks import Quote

_BEFORE, _AFTER = 3, 1
_LONGEST_LINE = 300


def quotes(run: RunSnapshot, incidents: Sequence[Event]) -> dict[Event, Quote]:
    """For those whose lines can still be read."""
    wanted: dict[SourceInfo, dict[Event, int]] = {}
    for event in incidents:
        if (source := readable_source(run, event.place)) and event.place and event.place.line:
            wanted.setdefault(source, {})[event] = event.place.line
    return {event: quote for each in wanted.items() for event, quote in _from_file(*each)}


def _from_file(source: SourceInfo, places: dict[Event, int]) -> Iterator[tuple[Event, Quote]]:
    log = RawLog(source.path or "", source.first_line, source.encoding)
    with closing(log), suppress(OSError):
        log.refresh()
        while log.last_line <= max(places.values()) + _AFTER and log.share_indexed < 1:
            log.refresh()
        for event, line in places.items():
            if log.first_line <= line <= log.last_line:
                yield event, _around(log, line)


def _around(log: RawLog, line: int) -> Quote:
    onward = log.lines(line - _BEFORE, 1, LineFilter(), lambda: False)
    near = takewhile(lambda numbered: numbered[0] <= line + _AFTER, onward)
    return Quote([(at, shortened(shown(raw), _LONGEST_LINE)) for at, raw in near], line)
