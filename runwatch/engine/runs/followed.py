"""One run over time: when it gets a new snapshot, and what happens when reading it fails."""

import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from runwatch.core.errors import UsageError
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.process import Process
from runwatch.core.roles import Role
from runwatch.core.snapshot import RunSnapshot, State
from runwatch.core.text import printable
from runwatch.engine.alerts import AlertJudge, Incident
from runwatch.engine.options import Preferences
from runwatch.engine.runs.gpus import GpuRecord
from runwatch.engine.runs.inbox import Inbox
from runwatch.engine.runs.processes import ProcessRecord
from runwatch.engine.runs.run_sources import RunSources
from runwatch.engine.runs.source_state import SourceState
from runwatch.sources.found import FoundRun
from runwatch.sources.messages import CaughtUp, Data, Fault, Message, Preview, Recovered, Send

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
        self.processes = ProcessRecord()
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
        self._given_roles: Mapping[Role, str] = {}  # on the screen
        self.run_sources = self._new_run_sources()
        self._known_names = {part.name for part in found.parts} if is_original else set()
        with self._guarded():
            self._start_new_parts(now)

    @property
    def is_refused(self) -> bool:
        """Whether it was only found by a search, and turned out to be no log."""
        source_states = self.run_sources.source_states
        return bool(source_states) and all(
            each.is_given_up and not each.part.is_named for each in source_states
        )

    @property
    def is_read(self) -> bool:
        return bool(self.failure) or not self.run_sources.is_loading

    @property
    def is_stale(self) -> bool:
        return not self.failure and (self._stale_at < math.inf or self.snapshot.loading is not None)

    def revise(self, found: FoundRun, now: float) -> None:
        """Take on new files and the scheduler's latest word."""
        is_first = not self.run_sources.source_states
        self.found = found
        with self._guarded():
            if is_first or not self.run_sources.can_grow_into(found.parts):
                self._known_names.update(each.part.name for each in self.run_sources.source_states)
                self.run_sources.close()
                self.run_sources = self._new_run_sources()
                self.run_sources.hurry(self._is_focused)
            self._start_new_parts(now)

    def _start_new_parts(self, now: float) -> None:
        present = {source_state.part.name for source_state in self.run_sources.source_states}
        for part in self.found.parts:
            if part.name not in present:
                is_known = part.name in self._known_names
                history_ends_at = math.inf if is_known else self._context.started_at
                self.run_sources.source_states.append(SourceState(part, history_ends_at))
        self.run_sources.advance()
        self.mark_stale(now)

    def focus(self, is_focused: bool, now: float) -> None:
        self._is_focused = is_focused
        self.run_sources.hurry(is_focused)
        if is_focused and self.is_stale:
            self.mark_stale(now)

    def set_roles(self, role_keys: Mapping[Role, str], now: float) -> None:
        self.refresh(now)  # what has happened until now still alerts
        self._given_roles, self._is_history = role_keys, True
        self.run_sources.set_options(self._options())
        self.refresh(now)

    def mark_stale(self, now: float) -> None:
        pause = FOCUSED_REFRESH_SECONDS if self._is_focused else BACKGROUND_REFRESH_SECONDS
        earliest = max(now, min(now, self._refreshed_at) + pause)
        if self.run_sources.is_loading:
            # Of many runs that wait for their turn, there is nothing new to say.
            is_shown = self._context.follows and (self._is_focused or self.run_sources.has_begun)
            earliest = now + LOADING_SHOWN_AFTER_SECONDS if is_shown else math.inf
        self._stale_at = min(self._stale_at, earliest)
        self._schedule()

    def refresh(self, now: float) -> None:
        with self._guarded():
            if self._stale_at < math.inf and self.run_sources.is_about_to_trust_open_line(now):
                self._renew_snapshot(now)  # or the alerts of the whole lines would wait with it
            if self._stale_at <= now:
                self._refreshed_at = now
            self._stale_at = math.inf
            self.run_sources.settle(now)
            self.run_sources.advance()
            self._renew_snapshot(now)
            self._schedule()

    def _renew_snapshot(self, now: float) -> None:
        outside = Outside(
            now,
            known_state=self.found.known_state,
            deadline=self.found.deadline,
            settings_files=self.found.settings_files,
            process=self._process(),
            device=self.gpu.device,
            unmatched_gpus=self.gpu.unmatched,
        )
        snapshot = self.run_sources.snapshot(outside, self.name, self._config_hints)
        if self._context.follows and (main := self.run_sources.main):
            # The screen and the alerts speak of the first file; a report keeps the reading order.
            sources = sorted(snapshot.sources, key=lambda each: each.name != main.part.name)
            snapshot = replace(snapshot, sources=tuple(sources))
        self.logged_name = self.run_sources.logged_name
        if not self.run_sources.is_behind_preview:  # or the screen would go back in time
            self.snapshot = snapshot
        self._changes_at = math.inf
        if snapshot.loading is None:
            # A stall that rounding has put in the past is looked at again, but not in a spin.
            stalls_at = max(snapshot.stalls_at or math.inf, now + FOCUSED_REFRESH_SECONDS)
            moments = (stalls_at, self.run_sources.doubted_until)
            self._changes_at = min((each for each in moments if each > now), default=math.inf)
            if self._is_history or self.run_sources.doubted_until <= now:
                self._raise_alerts(snapshot)

    def _process(self) -> Process | None:
        step = self.snapshot.progress.position if self.snapshot.loading is None else None
        process = self.processes.process(self.found, step)
        if process is None:
            return None
        gpu_share = self.gpu.busy_share if process.is_alive else None
        return replace(process, gpu_share=gpu_share, gpu_percent=self.gpu.busy_percent)

    def _schedule(self) -> None:
        self.due_at = min(self._stale_at, self.run_sources.settles_at, self._changes_at)

    def _raise_alerts(self, snapshot: RunSnapshot) -> None:
        alerts = self._judge.alerts(snapshot)
        if not self._is_history:
            self._context.incidents.extend(Incident(alert, snapshot) for alert in alerts)
        self._is_history = False

    def _options(self) -> Options:
        try:
            options, self._config_hints = self._context.preferences.options(self.found.config)
        except UsageError as error:
            options, _ = self._context.preferences.options(None)
            self.mistake, self._config_hints = str(error), (str(error),)
        return replace(options, role_keys={**options.role_keys, **self._given_roles})

    def _new_run_sources(self) -> RunSources:
        def sender(source_state: SourceState) -> Send:
            def send(message: Message) -> None:
                size = len(message.content) if isinstance(message, Data) else 0
                self._context.inbox.put(partial(self._take, source_state, message), size)

            return send

        return RunSources(self.found.key, self._options(), sender)

    def _take(self, source_state: SourceState, message: Message, now: float) -> None:
        is_ours = source_state in self.run_sources.source_states
        if self.failure or source_state.is_given_up or not is_ours:
            return
        with self._guarded():
            is_backlog = not source_state.is_caught_up
            source_state.take(message, now)
            if source_state.has_fault(Fault.MISSING) and not source_state.is_opened:
                source_state.history_ends_at = self._context.started_at
            self._is_history |= is_backlog and source_state.is_history
            self.run_sources.advance()
            if isinstance(message, Recovered):
                self._stale_at = now + AFTER_RECOVERY_SECONDS
                self._schedule()
            elif isinstance(message, Preview) or (isinstance(message, CaughtUp) and self.is_read):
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
            logging.getLogger(__name__).exception("reading %s failed", self.name)
            self.failure = printable(f"runwatch failed to read {self.name}: {error!r}")
            self.run_sources.close()
        if self.failure:
            self.due_at = self._stale_at = math.inf
            self.snapshot = replace(
                self.snapshot,
                state=State.DISCONNECTED,
                reason=self.failure,
                stalls_at=None,
                loading=None,
            )
