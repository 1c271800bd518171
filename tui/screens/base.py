"""What every screen has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from textual.geometry import Region

from runwatch.tui.drawing.box import Tile
from runwatch.tui.drawing.line import Line
from runwatch.tui.keys import Scope
from runwatch.tui.selection import Selection, View
from runwatch.tui.views import header
from runwatch.wording.clauses import Clause, Tone

# The action of a binding, and a word for it in the footer.
Hint = tuple[str, str]


class UnusableKeyError(Exception):
    """The key does nothing here just now, so its next meaning applies."""


class Screen(ABC):
    """Its public methods besides these are the actions of the bindings in its `scopes`."""

    scopes: ClassVar[Sequence[Scope]] = ()

    def __init__(self, selection: Selection) -> None:
        self.selection = selection

    @abstractmethod
    def tiles(self, region: Region) -> list[Tile]: ...

    @abstractmethod
    def hints(self) -> list[Hint]:
        """The keys for the footer, the most useful first."""

    def heading(self, width: int) -> list[Line]:
        selection = self.selection
        if not selection.runs:
            return []
        # The events and the log show the cause themselves.
        is_brief = selection.view_stack[-1] not in (View.RUN, View.STAGE)
        is_stage = selection.open_stage is not None
        return header.verdict_lines(selection.run, selection.now, width, is_brief, is_stage)

    def banners(self) -> list[Clause]:
        """Warnings and advice, for the lines below the heading."""
        return [Clause(notice, Tone.WARNING) for notice in self.selection.notices]

    def dismiss(self) -> bool:
        """Clear what Esc clears here. False if there was nothing, so that Esc goes back."""
        return False

    def close(self) -> None:  # noqa: B027 (most screens hold nothing)
        """Let go of files and threads, as the screen is no longer shown."""

    def _run_banners(self) -> list[Clause]:
        run = self.selection.run
        return [
            *(Clause(mistake, Tone.BAD) for mistake in run.mistakes),
            *Screen.banners(self),
            *(Clause(hint, Tone.QUIET) for hint in run.hints),
        ]

    def _back_hint(self) -> list[Hint]:
        return [("back", "back")] if len(self.selection.view_stack) > 1 else []

    def _run_hint(self) -> list[Hint]:
        return [("step_run", "run")] if len(self.selection.runs) > 1 else []


class ListScreen(Screen):
    """A screen whose j and k choose one of several things."""

    page_length = 1

    @abstractmethod
    def _place(self) -> tuple[int, int]:
        """The index of the chosen thing, and how many there are."""

    @abstractmethod
    def _choose(self, index: int) -> None: ...

    def move(self, steps: int) -> None:
        index, count = self._place()
        if count:
            self._choose(min(max(index + steps, 0), count - 1))

    def turn(self, pages: int) -> None:
        self.move(pages * max(1, self.page_length))

    def jump(self, direction: int) -> None:
        self.move(direction * self._place()[1])

    def _click_row(self, rows: range, offset: int) -> None:
        if 0 <= offset < len(rows):
            self.move(rows[offset] - self._place()[0])
