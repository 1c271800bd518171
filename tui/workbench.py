"""The whole interface apart from the terminal: it takes runs and keys, and gives tiles."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol

from textual.geometry import Region, Size

from runwatch.core.snapshot import RunSnapshot, State
from runwatch.core.text import printable
from runwatch.tui.desk import Desk, View
from runwatch.tui.drawing.box import Tile, notice
from runwatch.tui.keys import bindings_in
from runwatch.tui.screens.base import Screen, UnusableKeyError
from runwatch.tui.screens.catalogue import Catalogue
from runwatch.tui.views import footer, header, strip
from runwatch.wording.clauses import Tone

# From this many runs on, their names no longer fit in the strip, so the fleet opens first.
MANY_RUNS = 6
# Until this long after the runs have been read, the screen opens as if all had been known at once.
_OPENING_SECONDS = 3
# In less room than this, as in a sliver of a tmux window, the verdict stands alone.
_SMALLEST_BODY = Size(24, 3)


class Shell(Protocol):
    """What only the terminal can do."""

    def wake(self) -> None: ...
    def switch_theme(self) -> None: ...
    def pause_process(self) -> None: ...
    def leave(self, code: int) -> None: ...


class Workbench:
    def __init__(self, shell: Shell, ascii_only: bool = False) -> None:
        self.desk = Desk(shell.wake, ascii_only)
        self._shell = shell
        self._screens = Catalogue(self.desk)
        self._opening_ends_at: float | None = None
        self._has_user_acted = False

    @property
    def has_values(self) -> bool:
        """False while the user still waits for the first figures."""
        return bool(self.desk.runs) and self.desk.run.state is not State.PENDING

    def update(self, runs: Sequence[RunSnapshot], notices: Sequence[str], now: float) -> None:
        desk = self.desk
        desk.runs, desk.notices, desk.now = runs, notices, now
        if not runs:
            return
        is_reading = any(run.loading is not None for run in runs)
        if self._opening_ends_at is None or is_reading:
            self._opening_ends_at = now + _OPENING_SECONDS
        if not self._has_user_acted and now < self._opening_ends_at and len(runs) >= MANY_RUNS:
            desk.trail = [View.FLEET]
            desk.chosen = self._screens.fleet.rows()[0].key
        desk.chosen = desk.run.key

    def press(self, key: str) -> None:
        self._take_over()
        if self.desk.prompt and key not in ("ctrl+c", "ctrl+z"):
            self._type(key)
            return
        screen = self._screens.current()
        for binding in bindings_in(screen.scopes):
            if key in binding.keys:
                action = getattr(screen, binding.action, None) or getattr(self, binding.action)
                argument = binding.keys[key]
                with suppress(UnusableKeyError):
                    action() if argument is None else action(argument)
                    return

    def paste(self, text: str) -> None:
        if self.desk.prompt:
            self.desk.prompt.type(text)
            self.desk.prompt.edit("")

    def point(self, act: Callable[[], None]) -> None:
        """Do what the mouse asked for."""
        self._take_over()
        self.desk.prompt = None
        act()

    def tiles(self, width: int, height: int) -> list[Tile]:
        screen, desk = self._screens.current(), self.desk
        self._screens.close(but=screen)
        heading = [*screen.heading(width), *header.remarks(screen.remarks(), width, height)]
        del heading[max(0, height - 2) :]
        body = Region(0, 1 + len(heading), width, max(0, height - 2 - len(heading)))
        drawn = _body(screen, body)  # first, as the hints depend on how much of it fits
        hints = [*screen.hints(), ("open_help", "help"), ("quit", "quit")]
        return [
            strip.tile(desk.runs, desk.run_index, Region(0, 0, width, 1), self.choose_run),
            Tile(Region(0, 1, width, len(heading)), heading),
            *drawn,
            footer.tile(desk, screen.scopes, hints, Region(0, height - 1, width, 1), self.press),
        ]

    def close(self) -> None:
        self._screens.close()

    def step_run(self, direction: int) -> None:
        if self.desk.runs:
            self.choose_run((self.desk.run_index + direction) % len(self.desk.runs))

    def choose_run(self, index: int) -> None:
        if index < len(self.desk.runs):
            self.desk.chosen = self.desk.runs[index].key
            if self.desk.trail[-1] in (View.FLEET, View.COMPARISON, View.HELP):
                self.desk.open(View.RUN)

    def open_dashboard(self) -> None:
        self.desk.open(View.RUN)

    def open_events(self) -> None:
        self.desk.open(View.EVENTS)

    def open_log(self) -> None:
        self.desk.open(View.LOG)

    def open_fleet(self) -> None:
        self.desk.open(View.FLEET)

    def open_comparison(self) -> None:
        self.desk.open(View.COMPARISON)

    def open_help(self) -> None:
        if self.desk.trail[-1] is View.HELP:
            self.back()
        else:
            self.desk.open(View.HELP)

    def back(self) -> None:
        if not self._screens.current().dismiss() and len(self.desk.trail) > 1:
            self.desk.trail.pop()

    def switch_theme(self) -> None:
        self._shell.switch_theme()

    def suspend(self) -> None:
        if any(source.is_pipe for run in self.desk.runs for source in run.sources):
            self.desk.say("Not suspended: that would stop the job that is piped in", Tone.WARNING)
        else:
            self._shell.pause_process()

    def quit(self) -> None:
        self._shell.leave(0)

    def _take_over(self) -> None:
        """Once the user has acted, nothing opens by itself."""
        self._has_user_acted = True
        self.desk.clear_message()

    def _type(self, key: str) -> None:
        prompt = self.desk.prompt
        assert prompt is not None
        if key in ("enter", "escape"):
            self.desk.prompt = None
            prompt.apply(prompt.text if key == "enter" else "")
        else:
            prompt.edit(key)


def _body(screen: Screen, region: Region) -> list[Tile]:
    if region.width < _SMALLEST_BODY.width or region.height < _SMALLEST_BODY.height:
        return [Tile(region, [])]
    try:
        return screen.tiles(region)
    except Exception as error:  # one run that cannot be drawn must not end the others' watch
        why = printable(f"{type(error).__name__}: {error}")
        return [Tile(region, notice("This could not be drawn", why, region.size))]
