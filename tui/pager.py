"""The raw log's place, search and filter, worked out on a thread so that keys never wait."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from rich.cells import chop_cells

from runwatch.core.snapshot import SourceInfo
from runwatch.core.text import printable
from runwatch.engine.rawlog import LineFilter, NumberedLine, RawLog, shown
from runwatch.tui.drawing.line import cells

# Lines that hold no metric change no snapshot, so the file is also looked at this often.
_POLL_SECONDS = 0.5
# A filter that has far to look for its lines is renewed less often, to spare the processor.
_CORE_SHARE, _LONGEST_REST_SECONDS = 0.02, 5.0


@dataclass(frozen=True)
class Request:
    """What to show, and in how much room. `width` is that of the text, without the numbers."""

    source: SourceInfo
    height: int
    width: int
    wraps: bool = False
    keeps: str = ""
    hides_metrics: bool = False
    needle: str = ""

    @property
    def sought(self) -> tuple[str, bool, str]:
        """When this changes, a search that is under way is no longer wanted."""
        return self.keeps, self.hides_metrics, self.needle


@dataclass(frozen=True)
class Page:
    rows: tuple[tuple[int, bool, str], ...] = ()  # line number, whether it starts here, text
    last_line: int = 0
    marked: int | None = None
    is_following: bool = True
    status: str = "reading…"


class Pager:
    """Methods return at once. `on_change` is called, from another thread, when `page` is new."""

    def __init__(self, request: Request, on_change: Callable[[], None]) -> None:
        self.page = Page()
        self._request = request
        self._on_change = on_change
        self._commands: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._is_closed = False
        self._interruptions = self._interruptions_seen = 0
        self._log = self._opened()
        self._top: int | None = None  # None follows the end
        self._marked: int | None = None
        self._status = ""
        self._rest_seconds = _POLL_SECONDS
        threading.Thread(target=self._serve, name="pager", daemon=True).start()

    def ask(self, request: Request) -> None:
        old, self._request = self._request, request
        has_only_grown = replace(old, source=request.source) == request
        if request.sought != old.sought:
            self._send(lambda: self._place(self._top, self._marked), interrupts=True)
        elif request != old and not (has_only_grown and self._rest_seconds > _POLL_SECONDS):
            self._send(lambda: None)

    def scroll(self, lines: int) -> None:
        self._send(lambda: self._scroll(lines))

    def turn(self, pages: int) -> None:
        self._send(lambda: self._turn(pages))

    def go_to_end(self, direction: int) -> None:
        self._send(lambda: self._place(None if direction > 0 else 1, None), interrupts=True)

    def go_to(self, line: int) -> None:
        self._send(lambda: self._go_to(line), interrupts=True)

    def find(self, direction: int) -> None:
        self._send(lambda: self._find(direction))

    def close(self) -> None:
        self._is_closed = True
        self._send(lambda: None, interrupts=True)

    def _send(self, command: Callable[[], None], interrupts: bool = False) -> None:
        self._interruptions += interrupts
        self._commands.put(command)

    def _is_interrupted(self) -> bool:
        return self._interruptions != self._interruptions_seen

    def _opened(self) -> RawLog:
        source = self._request.source
        return RawLog(source.path or "", source.first_line, source.encoding)

    def _serve(self) -> None:
        command: Callable[[], None] | None = None
        while not self._is_closed:
            self._interruptions_seen = self._interruptions
            try:
                self._refresh()
                if command:
                    command()
                started = time.thread_time()
                page = self._page()
                rest = min((time.thread_time() - started) / _CORE_SHARE, _LONGEST_REST_SECONDS)
                self._rest_seconds = max(rest, _POLL_SECONDS)
                if not self._is_interrupted():
                    self._publish(page)
                wait = self._rest_seconds if self._log.share_indexed == 1 else 0
            except OSError as error:
                self._publish(Page(status=f"cannot be read: {error.strerror or error}"))
                wait = _POLL_SECONDS
            except Exception as error:  # the thread would end, and leave a page that never moves
                logging.getLogger(__name__).exception("The raw log could not be read")
                self._publish(Page(status=printable(f"cannot be read: {error!r}")))
                wait = _LONGEST_REST_SECONDS
            try:
                command = self._commands.get(timeout=wait)
            except queue.Empty:
                command = None
        self._log.close()

    def _refresh(self) -> None:
        source = self._request.source
        # A spool drops its start, and a file that was empty shows its encoding only later.
        if (source.first_line, source.encoding) != (self._log.first_line, self._log.encoding):
            self._log.close()
            self._log = self._opened()
        version = self._log.version
        self._log.refresh()
        if self._log.version != version and (self._top or 0) > self._log.last_line:
            self._place(None, None)

    def _publish(self, page: Page) -> None:
        if page != self.page:
            self.page = page
            self._on_change()

    def _place(self, top: int | None, marked: int | None, status: str = "") -> None:
        self._top, self._marked, self._status = top, marked, status

    def _lines(self, start: int, direction: int, *needles: str) -> Iterator[NumberedLine]:
        request = self._request
        hidden = request.source.record_lines if request.hides_metrics else None
        line_filter = LineFilter(tuple(filter(None, (request.keeps, *needles))), hidden)
        return self._log.lines(start, direction, line_filter, self._is_interrupted)

    def _rows(self, number: int, raw: str) -> list[str]:
        request = self._request
        text = shown(raw, request.needle or request.keeps)
        if (request.wraps or number == self._marked) and cells(text) > request.width:
            return chop_cells(text, request.width)[: request.height]
        return [text]

    def _top_above(self, bottom: int, height: int) -> int:
        """The first line of as many as fit in `height` rows and end at `bottom`."""
        top = None
        for number, raw in self._lines(bottom, -1):
            height -= len(self._rows(number, raw))
            if height >= 0 or top is None:
                top = number
            if height <= 0:
                break
        return top or bottom + 1

    def _last_top(self) -> int:
        return self._top_above(self._log.last_line, self._request.height)

    def _scroll(self, lines: int) -> None:
        direction, last_top = 1 if lines > 0 else -1, self._last_top()
        top = min(self._top or last_top, last_top)
        for number, _ in islice(self._lines(top + direction, direction), abs(lines)):
            top = number
        self._place(None if top >= last_top else top, self._marked)

    def _turn(self, pages: int) -> None:
        if pages > 0:
            self._scroll(max(1, sum(starts for _, starts, _ in self.page.rows) - 1))
        else:
            top = self._top or self._last_top()
            self._place(self._top_above(top - 1, self._request.height - 1), self._marked)

    def _index_up_to(self, line: float) -> None:
        while self._log.last_line <= line and self._log.share_indexed < 1:
            if self._is_interrupted():
                return
            self._publish(replace(self.page, status=f"reading {self._log.share_indexed:.0%}"))
            self._log.refresh()

    def _go_to(self, line: int, status: str = "") -> None:
        self._index_up_to(line + self._request.height)
        if self._is_interrupted():
            return
        if not self._log.first_line <= line <= self._log.last_line:
            self._place(self._top, None, f"line {line:,} is no longer kept")
            return
        self._marked = line
        self._place(self._top_above(line - 1, self._request.height // 3), line, status)

    def _find(self, direction: int) -> None:
        needle = self._request.needle
        self._index_up_to(float("inf"))
        self._publish(replace(self.page, status="searching…"))
        if any(number == self._marked for number, _, _ in self.page.rows):
            start = (self._marked or 0) + direction
        elif self._top is None:  # from the end, the latest match is the one wanted
            start, direction = self._log.last_line, -1
        else:
            start = self._top
        other_end = 1 if direction > 0 else self._log.last_line
        around = chain(
            self._lines(start, direction, needle), self._lines(other_end, direction, needle)
        )
        if found := next(around, None):
            self._go_to(found[0], "search wrapped" if (found[0] - start) * direction < 0 else "")
        elif not self._is_interrupted():
            self._place(self._top, None, "no match")

    def _page(self) -> Page:
        height, last_top = self._request.height, self._last_top()
        rows: list[tuple[int, bool, str]] = []
        for number, raw in self._lines(min(self._top or last_top, last_top), 1):
            rows += [(number, not at, text) for at, text in enumerate(self._rows(number, raw))]
            if len(rows) >= height:
                break
        share = self._log.share_indexed
        status = self._status if share == 1 else f"reading {share:.0%}"
        return Page(
            tuple(rows[:height]), self._log.last_line, self._marked, self._top is None, status
        )
