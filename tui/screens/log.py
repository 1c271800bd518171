"""The raw log."""

from dataclasses import replace

from textual.geometry import Region

from runwatch.core.axes import Place
from runwatch.core.snapshot import SourceInfo
from runwatch.tui.drawing.box import Tile, notice
from runwatch.tui.keys import Scope
from runwatch.tui.pager import Pager, Request
from runwatch.tui.screens.base import Hint, Screen, UnusableKeyError
from runwatch.tui.selection import Prompt, Selection, View
from runwatch.tui.views import log
from runwatch.wording.clauses import Clause

_WHEEL_LINES = 3


class LogScreen(Screen):
    scopes = (Scope.LOG, Scope.LIST)

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._request = Request(SourceInfo(""), height=20, width=70)
        self._file_name: str | None = None
        self._offset = 0
        self._open: tuple[str | None, Pager] | None = None  # with the path that it reads

    def tiles(self, region: Region) -> list[Tile]:
        run = self.selection.run
        pager = self._pager()
        if pager is None:
            return [
                Tile(region, notice("Raw log", log.why_unreadable(self._source()), region.size))
            ]
        page = pager.page
        width, height = log.room_for_text(page, region.size)
        self._ask(width=width, height=height)
        lines = log.panel(run, page, self._request, self._offset, region.size)
        return [Tile(region, lines, on_wheel=lambda notches: self.move(notches * _WHEEL_LINES))]

    def hints(self) -> list[Hint]:
        request, run = self._request, self.selection.run
        hide = ("hide_metrics", "show metrics" if request.hides_metrics else "hide metrics")
        return [
            *([("back", "clear")] if request.needle or request.keeps else self._back_hint()),
            *([("find_again", "match")] if request.needle else []),
            ("search", "search"),
            *([("next_file", "file")] if len(run.sources) > 1 else []),
            *([hide] if run.records else []),
            ("jump", "start/follow"),
            ("filter_lines", "filter"),
            ("wrap", "wrap"),
            *([] if request.needle else self._run_hint()),
            ("move", "scroll"),
            *([] if request.wraps else [("shift", "sideways")]),
            ("open_events", "events"),
        ]

    def banners(self) -> list[Clause]:
        return (
            self._run_banners() if self.selection.view_stack[-1] is View.RUN else super().banners()
        )

    def dismiss(self) -> bool:
        had_text = bool(self._request.needle or self._request.keeps)
        self._ask(needle="", keeps="")
        return had_text

    def show(self, place: Place) -> None:
        """Open the log at a line, or say why that cannot be done."""
        names = [source.name for source in self.selection.run.sources]
        if place.line is None or place.source not in names:
            self.selection.say("No line of text stands behind this")
        elif not place.is_current:
            self.selection.say("That line was in a file that has since been replaced")
        else:
            self._file_name, self._offset = place.source, 0
            self._ask(needle="", keeps="", hides_metrics=False)
            self.selection.open(View.LOG)
            if pager := self._pager():
                pager.go_to(place.line)

    def close(self) -> None:
        if self._open:
            self._open[1].close()
            self._open = None

    def move(self, lines: int) -> None:
        if pager := self._pager():
            pager.scroll(lines)

    def turn(self, pages: int) -> None:
        if pager := self._pager():
            pager.turn(pages)

    def jump(self, direction: int) -> None:
        if pager := self._pager():
            pager.go_to_end(direction)

    def search(self) -> None:
        self.selection.prompt = Prompt("Search", self._search_for, is_live=False)

    def find_again(self, direction: int) -> None:
        if not self._request.needle:
            raise UnusableKeyError
        if pager := self._pager():
            pager.find(direction)

    def filter_lines(self) -> None:
        keeps = self._request.keeps
        self.selection.prompt = Prompt("Only lines with", lambda text: self._ask(keeps=text), keeps)

    def hide_metrics(self) -> None:
        self._ask(hides_metrics=not self._request.hides_metrics)

    def wrap(self) -> None:
        self._offset = 0
        self._ask(wraps=not self._request.wraps)

    def shift(self, direction: int) -> None:
        pager, width = self._pager(), self._request.width
        if pager and (direction < 0 or log.longest(pager.page) > self._offset + width):
            self._offset = max(0, self._offset + direction * (width // 2))

    def next_file(self) -> None:
        sources, source = self.selection.run.sources, self._source()
        if source is not None:
            self._file_name = sources[(sources.index(source) + 1) % len(sources)].name

    def _search_for(self, text: str) -> None:
        self._ask(needle=text)
        if text:
            self.find_again(1)

    def _source(self) -> SourceInfo | None:
        sources = self.selection.run.sources
        named = (source for source in sources if source.name == self._file_name)
        return next(named, sources[0] if sources else None)

    def _ask(self, **changes: object) -> None:
        self._request = replace(self._request, **changes)  # type: ignore[arg-type]
        if self._open:
            self._open[1].ask(self._request)

    def _pager(self) -> Pager | None:
        source = self._source()
        if self._open and (source is None or self._open[0] != source.path):
            self.close()
        if source is None or source.path is None or source.is_binary:
            return None
        self._ask(source=source)
        if self._open is None:
            self._open = source.path, Pager(self._request, self.selection.wake)
        return self._open[1]
