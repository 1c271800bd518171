"""The app under Textual's Pilot, driven from plain functions, and frames drawn without it."""

import asyncio
import re
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

from textual import events

from runwatch.tui.app import RunwatchApp
from runwatch.tui.controller import Controller
from runwatch.tui.drawing.line import padded
from support.snapshots import NOW, FixedWatcher
from support.terminal import PATIENCE_SECONDS

BRAILLE = re.compile("[\u2801-\u28ff]")
DRAWING_FAILED = "This could not be"


class Piloted:
    def __init__(self, runner, pilot, watcher):
        self.app, self.watcher = pilot.app, watcher
        self._run, self._pilot = runner.run, pilot

    @property
    def lines(self):
        async def composed():
            return [strip.text for strip in self.app.screen._compositor.render_strips()]

        return self._run(composed())

    @property
    def text(self):
        text = "\n".join(self.lines)
        assert DRAWING_FAILED not in text, text
        return text

    def press(self, *keys):
        self._run(self._pilot.press(*keys))
        self.settle()

    def settle(self):
        self._run(self._pilot.pause())

    def find(self, text):
        """The column and row at which it first stands."""
        self.see(re.escape(text))
        return next((line.index(text), row) for row, line in enumerate(self.lines) if text in line)

    def click(self, place):
        self._run(self._pilot.click(offset=self.find(place) if isinstance(place, str) else place))
        self.settle()

    def wheel(self, place, notches):
        kind = events.MouseScrollDown if notches > 0 else events.MouseScrollUp
        self._run(self._pilot._post_mouse_events([kind], offset=place, times=abs(notches)))
        self.settle()

    def see(self, pattern):
        """Wait until the screen matches, since the raw log is read on another thread."""
        return self.wait_until(lambda: re.search(pattern, self.text), pattern)

    def wait_until(self, is_so, what="the condition"):
        give_up = time.monotonic() + PATIENCE_SECONDS
        while not (result := is_so()):
            assert time.monotonic() < give_up, f"gave up waiting for {what}:\n{self.text}"
            self._run(asyncio.sleep(0.01))
        return result


def write_nothing(runs, path, now):
    """Random keys must leave no files behind."""


@contextmanager
def piloted(*runs, size=(120, 40), clock=lambda: NOW, write_page=write_nothing, **options):
    watcher = FixedWatcher(*runs)
    app = RunwatchApp(watcher, write_page, clock=clock, **options)
    watcher.start(app.tell_of_news)
    with asyncio.Runner() as runner:
        session = app.run_test(size=size)
        screen = Piloted(runner, runner.run(session.__aenter__()), watcher)
        try:
            screen.wait_until(lambda: not app.controller.selection.is_first_frame)
            screen.settle()
            yield screen
        finally:
            runner.run(session.__aexit__(None, None, None))


def tiles(*runs, keys="", size=(120, 40), notices=(), now=NOW, until=""):
    """What the controller draws after these keys, which are separated by spaces.

    The raw log is read on another thread, so `until` is text to wait for.
    """
    controller = Controller(SimpleNamespace(wake=lambda: None), write_nothing)
    controller.update(runs, notices, now)
    for key in keys.split():
        _drawn(controller, size)
        controller.press(key)
    give_up = time.monotonic() + PATIENCE_SECONDS
    with closing(controller):
        while until not in (text := _text_of(drawn := _drawn(controller, size))):
            assert time.monotonic() < give_up, f"gave up waiting for {until}:\n{text}"
            time.sleep(0.01)
    return drawn


def _drawn(controller, size):
    drawn = controller.tiles(*size)
    for tile in drawn:
        text = "\n".join(map(plain, tile.lines))
        assert DRAWING_FAILED not in text, text
    return drawn


def frame(*runs, **options):
    """The same as text."""
    return _text_of(tiles(*runs, **options))


def _text_of(drawn):
    rows = {}
    for tile in sorted(drawn, key=lambda tile: tile.region.x):
        for y, line in zip(tile.region.line_range, tile.lines, strict=False):
            rows[y] = rows.get(y, "") + plain(padded(line, tile.region.width))
    return "\n".join(rows[y] for y in sorted(rows))


def plain(line):
    return "".join(span.text for span in line)
