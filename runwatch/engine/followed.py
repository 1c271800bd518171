"""One run over time: when it gets a new snapshot, and what happens when reading it fails."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from runwatch.core.errors import UsageError
from runwatch.core.settings import Settings
from runwatch.core.snapshot import RunSnapshot, State
from runwatch.core.surroundings import Surroundings
from runwatch.core.text import printable
from runwatch.engine.alerts import AlertJudge, Incident
from runwatch.engine.gpus import GpuRecord
from runwatch.engine.inbox import Inbox
from runwatch.engine.intake import Intake
from runwatch.engine.lineup import Lineup
from runwatch.engine.options import Preferences
from runwatch.sources.found import FoundRun
from runwatch.sources.pieces import CaughtUp, Data, Fault, Piece, Preview, Recovered, Send

FOCUSED_REFRESH_SECONDS = 0.25
BACKGROUND_REFRESH_SECONDS = 1.0
# Most backlogs are read sooner than this, and are never shown half-read.
LOADING_SHOWN_AFTER_SECONDS = 0.3
# What was written during an outage comes just after its end, and until then looks like a stall.
AFTER_RECOVERY_SECONDS = 0.5


@dataclass(frozen=True)
class Context:
    """What the runs of one engine share."""

    inbox: Inbox
    preferences: Preferences
    started_at: float
    follows: bool
    incidents: list[Incident]


class FollowedRun:
    """`is_original` says that it was there at the start, so that all it holds is history."""

    def __init__(self, found: FoundRun, context: Context, is_original: bool, now: float) -> None:
        self.found = found
        self.name = printable(found.name or found.label)
        self.snapshot = RunSnapshot(found.key, self.name, reason="reading", loading=0.0)
        self.logged_name: str | None = None
        self.gpu = GpuRecord()
        self.failure: str | None = None  # a bug of ours
        self.mistake: str | None = None  # in the runwatch.toml beside it
        self.due_at = math.inf
        self._context = context
        self._judge = AlertJudge()
        self._is_history = is_original
        self._is_focused = False
        self._stale_at = math.inf
        self._changes_at = math.inf  # with no news, by the passing of time alone
        self._refreshed_at = -math.inf
        self._config_hints: tuple[str, ...] = ()
        self.lineup = self._new_lineup()
        self._known_names = {part.name for part in found.parts} if is_original else set()
        self.revise(found, now)

    @property
    def is_refused(self) -> bool:
        """Whether it was only found by a search, and turned out to be no log."""
        intakes = self.lineup.intakes
        return bool(intakes) and all(
            each.refusal and not (each.part.is_named or each.is_caught_up) for each in intakes
        )

    @property
    def is_read(self) -> bool:
        return bool(self.failure) or not self.lineup.is_loading

    @property
    def is_stale(self) -> bool:
        return not self.failure and (self._stale_at < math.inf or self.snapshot.loading is not None)

    def revise(self, found: FoundRun, now: float) -> None:
        """Take on new files and the scheduler's latest word."""
        is_first = not self.lineup.intakes
        self.found = found
        with self._guarded():
            if is_first or not self.lineup.can_grow_into(found.parts):
                self._known_names.update(each.part.name for each in self.lineup.intakes)
                self.lineup.close()
                self.lineup = self._new_lineup()
                self.lineup.hurry(self._is_focused)
            present = {intake.part.name for intake in self.lineup.intakes}
            for part in found.parts:
                if part.name not in present:
                    is_known = part.name in self._known_names
                    history_ends_at = math.inf if is_known else self._context.started_at
                    self.lineup.intakes.append(Intake(part, history_ends_at))
            self.lineup.advance()
            self.mark_stale(now)

    def focus(self, is_focused: bool, now: float) -> None:
        self._is_focused = is_focused
        self.lineup.hurry(is_focused)
        if is_focused and self._stale_at < math.inf:
            self.mark_stale(now)

    def mark_stale(self, now: float) -> None:
        pause = FOCUSED_REFRESH_SECONDS if self._is_focused else BACKGROUND_REFRESH_SECONDS
        earliest = max(now, min(now, self._refreshed_at) + pause)
        if self.lineup.is_loading:
            earliest = now + LOADING_SHOWN_AFTER_SECONDS if self._context.follows else math.inf
        self._stale_at = min(self._stale_at, earliest)
        self._schedule()

    def refresh(self, now: float) -> None:
        with self._guarded():
            if self._stale_at < math.inf and self.lineup.is_about_to_trust_open_line(now):
                self._renew_snapshot(now)  # or the alerts of the whole lines would wait with it
            if self._stale_at <= now:
                self._refreshed_at = now
            self._stale_at = math.inf
            self.lineup.settle(now)
            self.lineup.advance()
            self._renew_snapshot(now)
            self._schedule()

    def _renew_snapshot(self, now: float) -> None:
        outside = Surroundings(
            now,
            ruling=self.found.ruling,
            deadline=self.found.deadline,
            device=self.gpu.device,
            unmatched_gpus=self.gpu.unmatched,
        )
        snapshot = self.lineup.snapshot(outside)
        self.logged_name = self.lineup.logged_name
        hints = tuple(map(printable, (*self._config_hints, *snapshot.hints)))
        reason = printable(snapshot.reason)
        self.snapshot = replace(snapshot, name=self.name, reason=reason, hints=hints)
        self._changes_at = math.inf
        if snapshot.loading is None:
            # A stall that rounding has put in the past is looked at again, but not in a spin.
            stalls_at = max(snapshot.stalls_at or math.inf, now + FOCUSED_REFRESH_SECONDS)
            moments = (stalls_at, self.lineup.doubted_until)
            self._changes_at = min((each for each in moments if each > now), default=math.inf)
            if self._is_history or self.lineup.doubted_until <= now:
                self._raise_alerts()

    def _schedule(self) -> None:
        self.due_at = min(self._stale_at, self.lineup.settles_at, self._changes_at)

    def _raise_alerts(self) -> None:
        alerts = self._judge.alerts(self.snapshot)
        if not self._is_history:
            self._context.incidents.extend(Incident(alert, self.snapshot) for alert in alerts)
        self._is_history = False

    def _new_lineup(self) -> Lineup:
        try:
            settings, self._config_hints = self._context.preferences.settings(self.found.config)
        except UsageError as error:
            settings, _ = self._context.preferences.settings(None)
            self.mistake, self._config_hints = str(error), (str(error),)
        return self._lineup_with(settings)

    def _lineup_with(self, settings: Settings) -> Lineup:
        def sender(intake: Intake) -> Send:
            def send(piece: Piece) -> None:
                size = len(piece.content) if isinstance(piece, Data) else 0
                self._context.inbox.put(partial(self._take, intake, piece), size)

            return send

        return Lineup(self.found.key, settings, sender)

    def _take(self, intake: Intake, piece: Piece, now: float) -> None:
        if self.failure or intake not in self.lineup.intakes:
            return
        with self._guarded():
            is_backlog = not intake.is_caught_up
            intake.take(piece, now)
            if intake.has_fault(Fault.MISSING) and not intake.is_opened:
                intake.history_ends_at = self._context.started_at
            self._is_history |= is_backlog and intake.is_history
            self.lineup.advance()
            if isinstance(piece, Recovered):
                self._stale_at = now + AFTER_RECOVERY_SECONDS
                self._schedule()
            elif isinstance(piece, Preview) or (isinstance(piece, CaughtUp) and self.is_read):
                # At once, so that not one later line is taken for history.
                self.refresh(now)
            else:
                self.mark_stale(now)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """A bug that one log brings out stops that run alone, with its last figures kept."""
        try:
            yield
        except Exception as error:
            self.failure = printable(f"runwatch failed to read {self.name}: {error!r}")
            self.lineup.close()
        if self.failure:
            self.due_at = self._stale_at = math.inf
            self.snapshot = replace(
                self.snapshot,
                state=State.DISCONNECTED,
                reason=self.failure,
                stalls_at=None,
                loading=None,
            )
