"""A few lines of a log around one of them."""

from dataclasses import replace

from textual.geometry import Region

from runwatch.core.snapshot import SourceInfo
from runwatch.tui.drawing.line import Line
from runwatch.tui.pager import Pager, Request
from runwatch.tui.selection import Selection
from runwatch.tui.views import log


class Excerpt:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._pager: Pager | None = None
        self._path: str | None = None
        self._aim: tuple[int, int] | None = None  # the line, and the rows that it was placed in

    def lines(self, source: SourceInfo, line: int, region: Region) -> list[Line]:
        request = Request(source, region.height, region.width)
        if self._pager is None or source.path != self._path:
            self.close()
            self._pager, self._path = Pager(request, self._selection.wake), source.path
        page = self._pager.page
        width, height = log.room_for_text(page, region.size)
        request = replace(request, width=width, height=height)
        self._pager.ask(request)
        if self._aim != (line, height):
            self._aim = line, height
            self._pager.go_to(line)
        if page.marked is None:  # the pager opens at the end, which is not what is wanted
            page = replace(page, rows=(), status=page.status or "reading…")
        return log.panel(self._selection.run, page, request, 0, region.size)

    def close(self) -> None:
        if self._pager:
            self._pager.close()
        self._pager = self._aim = None
