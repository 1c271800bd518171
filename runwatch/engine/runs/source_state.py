"""One source of a run: feeds its bytes to the run, and keeps track of where it stands."""

import math
from collections.abc import Callable
from dataclasses import replace

from runwatch.core.axes import MAIN_TRACK
from runwatch.core.errors import UsageError
from runwatch.core.snapshot import SourceInfo
from runwatch.engine.runs.preview import PreviewedRun
from runwatch.run.run import Feed
from runwatch.sources import messages
from runwatch.sources.found import Part, Source
from runwatch.sources.messages import Fault, Message, Send, Spooled, Trouble

# After this much quiet, a last line with no newline is taken to be all there is.
SETTLE_SECONDS = 1.0
# More of it may yet come, so it raises an alert only after this much longer.
OPEN_LINE_DOUBT_SECONDS = 30.0
# JSON and progress bars end in a bracket, which shows that their last number is whole.
_CLOSED = (b"\n", b"\r", b"}", b"]")


class SourceState:
    """A backlog last written before `history_ends_at` is history, and raises no alert."""

    def __init__(self, part: Part, history_ends_at: float) -> None:
        self.part = part
        self.history_ends_at = history_ends_at
        self.source: Source | None = None
        self.trouble: Trouble | None = None
        self.refusal: str | None = None  # why its bytes are no log
        self.preview: PreviewedRun | None = None
        self.last_write_at: float | None = None
        self.settles_at = math.inf
        self.doubted_until = -math.inf
        self.is_mid_line = False
        self.share_read = 0.0
        self.is_opened = False
        self.is_caught_up = False
        self.is_history = False
        self.has_data = False
        self.has_ended = False
        self._spooled = Spooled(None, 1)

    @property
    def is_loading(self) -> bool:
        return not (self.is_caught_up or self.trouble or self.refusal)

    @property
    def is_given_up(self) -> bool:
        """Whether its backlog is no log. What it sent before it was closed does not count."""
        return bool(self.refusal) and not self.is_caught_up

    @property
    def problem(self) -> str | None:
        return self.refusal or (self.trouble.reason if self.trouble else None)

    def has_fault(self, fault: Fault) -> bool:
        return self.trouble is not None and self.trouble.fault is fault

    def start(self, feed: Feed, send: Send, new_preview: Callable[[], PreviewedRun]) -> None:
        self._feed, self._new_preview = feed, new_preview
        self.source = self.part.start(send)

    def close(self) -> None:
        if self.source:
            self.source.close()

    def take(self, message: Message, now: float) -> None:
        match message:
            case messages.Data():
                self._write(message, now)
            case messages.Opened(modified_at):
                self.is_opened = True
                self.last_write_at = self._feed.modified_at = modified_at and min(modified_at, now)
                self.is_history = (modified_at or now) < self.history_ends_at
            case messages.Preview():
                self._add_to_preview(message)
            case messages.PreviewEnded():
                self.preview = None
            case messages.CaughtUp():
                self.is_caught_up, self.share_read = True, 1.0
                self.settle(now)
            case messages.BeginAgain():
                self.refusal = self.preview = None
                self._feed.begin_again()
            case messages.Ended():
                self.has_ended = True
                self.settle(now)
            case messages.HeldBack(seconds):
                self._feed.write_gaps.block_seconds = seconds
            case messages.Spooled():
                self._spooled = message
            case _:
                self.trouble = message if isinstance(message, Trouble) else None

    def settle(self, now: float) -> None:
        self.settles_at = math.inf
        is_doubted = self.is_mid_line and not self.has_ended
        self.doubted_until = now + OPEN_LINE_DOUBT_SECONDS if is_doubted else -math.inf
        if not self.refusal:
            try:
                self._feed.settle()
            except UsageError as error:
                self._refuse(error)

    def describe(self, info: SourceInfo) -> SourceInfo:
        path = self._spooled.path or self.part.local_path
        return replace(info, path=path, first_line=self._spooled.first_line)

    def _add_to_preview(self, lines: messages.Preview) -> None:
        if self.part.track == MAIN_TRACK:
            self.preview = self.preview or self._new_preview()
            try:
                self.preview.take(lines)
            except UsageError:  # its real start will tell whether it is a log
                self.preview = None

    def _write(self, data: messages.Data, now: float) -> None:
        self.has_data = True
        self.is_mid_line, self.doubted_until = not data.content.endswith(_CLOSED), -math.inf
        if self.is_caught_up or self.last_write_at is None:
            self.last_write_at = now
        if self.is_caught_up:
            self.settles_at = now + SETTLE_SECONDS
        else:
            self.share_read = data.share_read
        if not self.refusal:
            try:
                self._feed.write(data.content, now if self.is_caught_up else None)
            except UsageError as error:
                self._refuse(error)

    def _refuse(self, error: UsageError) -> None:
        name = self.part.name
        self.refusal = str(error) if name in str(error) else f"{name}: {error}"
        if self.is_given_up:  # there may be gigabytes more of it
            self.close()
