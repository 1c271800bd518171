"""Moves bytes into runs and publishes their snapshots, in steps that never wait on I/O."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from runwatch.core.roles import Role
from runwatch.core.snapshot import RunSnapshot
from runwatch.core.text import printable
from runwatch.engine.alerts import Incident
from runwatch.engine.options import Preferences
from runwatch.engine.runs.followed import Context, FollowedRun
from runwatch.engine.runs.inbox import Inbox
from runwatch.engine.runs.probes import Probes
from runwatch.engine.runs.run_list import RunList
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.threads import CHECK_SECONDS
from runwatch.sources.found import Finder, FoundRuns, first_of

STEP_SECONDS = 0.02
# However many runs are busy, snapshots of those not on screen take this share of a core.
BACKGROUND_DUTY = 0.05
# The same, while the screen lists or overlays them.
LISTED_DUTY = 0.25
# News of runs that are not on screen is passed on in batches.
BACKGROUND_PUBLISH_SECONDS = 0.5
# Each step and each batch looks at every run. Beyond this many they grow longer, so that
# the looking stays a fixed share of the work.
MOST_RUNS_AT_FULL_PACE = 250


class Engine:
    """Only `focus`, `set_roles` and `close` may be called from another thread than `step`."""

    def __init__(
        self,
        finders: Sequence[Finder],
        context: SourceContext,
        preferences: Preferences,
        now: float,
        on_close: Callable[[], None],
    ) -> None:
        self._finders = finders
        self._context = context
        self._on_close = on_close
        self._inbox = Inbox(context.follows)
        self._incidents: list[Incident] = []
        self._focus_key: str | None = None
        self._focused: FollowedRun | None = None
        self._focused_shown: RunSnapshot | None = None
        self._duty = BACKGROUND_DUTY
        self._background_rests_until = -math.inf
        self._published_at = -math.inf
        self._has_new_findings = False
        self.run_list = RunList(
            Context(self._inbox, preferences, now, context.follows, self._incidents)
        )
        self._probes = Probes(self.run_list, self._inbox, repeats=context.follows)
        self.snapshots: tuple[RunSnapshot, ...] = ()
        self.notices: tuple[str, ...] = ()
        for index, finder in enumerate(finders):
            finder.start(partial(self._post_findings, index))

    @property
    def has_searched(self) -> bool:
        return len(self.run_list.findings) == len(self._finders)

    @property
    def is_probing(self) -> bool:
        """Whether a first answer about a process or a GPU has yet to come."""
        return self._probes.is_awaited

    def focus(self, key: str | None, shows_others: bool = False) -> None:
        self._duty = LISTED_DUTY if shows_others else BACKGROUND_DUTY
        self._inbox.put(partial(self._set_focus, key))

    def set_roles(self, key: str, role_keys: Mapping[Role, str]) -> None:
        def take(now: float) -> None:
            for run in self.run_list:
                if run.found.key == key:
                    run.set_roles(role_keys, now)

        self._inbox.put(take)

    def take_incidents(self) -> list[Incident]:
        taken = self._incidents[:]
        self._incidents.clear()
        return taken

    def step(self, now: float) -> float:
        """Work for a moment. Returns the seconds until there is more to do, if nothing arrives."""
        ends_at = time.monotonic() + STEP_SECONDS * self._stretch
        while time.monotonic() < ends_at and (task := self._inbox.take()):
            task(now)
        self._context.threads.check(now)
        due_at = self._refresh(now)
        if self._has_new_findings or self.run_list.has_changed():
            if self._is_time_to_publish(now):
                self.publish(now)
            else:
                due_at = min(due_at, self._published_at + self._publish_seconds)
        return min(CHECK_SECONDS, max(0.0, due_at - now))

    def wait(self, seconds: float) -> None:
        self._inbox.wait(seconds)

    def publish(self, now: float) -> None:
        self._published_at, self._has_new_findings = now, False
        self.snapshots = self.run_list.snapshots(now)
        self._focused_shown = self._focused.snapshot if self._focused else None
        findings = self.run_list.findings.values()
        notices = [notice for each in findings for notice in each.notices]
        if unreadable := [line for each in findings for line in each.unreadable]:
            notices.append(first_of(unreadable))
        self.notices = tuple(map(printable, notices))
        if self.has_searched or self._context.follows:
            self._probes.ask(now)

    def close(self) -> None:
        self._inbox.close()
        self._probes.close()
        for finder in self._finders:
            finder.close()
        for run in self.run_list:
            run.run_sources.close()
        self._context.spools.close()
        self._on_close()

    @property
    def _stretch(self) -> float:
        return max(1.0, len(self.run_list.in_order) / MOST_RUNS_AT_FULL_PACE)

    @property
    def _publish_seconds(self) -> float:
        return BACKGROUND_PUBLISH_SECONDS * self._stretch

    def _refresh(self, now: float) -> float:
        """Renew the snapshots that are due, and say when the next one is."""
        if self._focused and self._focused.due_at <= now:
            self._focused.refresh(now)
        others = [
            run for run in self.run_list if run.due_at < math.inf and run is not self._focused
        ]
        self._background_rests_until = min(self._background_rests_until, now + CHECK_SECONDS)
        if now >= self._background_rests_until or not self._context.follows:
            started = time.thread_time()
            for run in sorted((run for run in others if run.due_at <= now), key=_due_at):
                run.refresh(now)
                spent = time.thread_time() - started
                self._background_rests_until = now + spent / self._duty
                if spent > STEP_SECONDS * self._stretch:
                    break
        due_at = max(min(map(_due_at, others), default=math.inf), self._background_rests_until)
        return min(due_at, self._focused.due_at) if self._focused else due_at

    def _is_time_to_publish(self, now: float) -> bool:
        if self._has_new_findings or self._incidents:
            return True
        if self._focused and self._focused.snapshot is not self._focused_shown:
            return True
        return abs(now - self._published_at) >= self._publish_seconds

    def _post_findings(self, finder: int, findings: FoundRuns) -> None:
        self._inbox.put(partial(self._take_findings, finder, findings))

    def _take_findings(self, finder: int, findings: FoundRuns, now: float) -> None:
        self.run_list.update(finder, findings, now)
        self._has_new_findings = True
        self._set_focus(self._focus_key, now)

    def _set_focus(self, key: str | None, now: float) -> None:
        self._focus_key = key
        runs = self.run_list.in_order
        chosen = next((run for run in runs if run.found.key == key or len(runs) == 1), None)
        if chosen is not self._focused:
            if self._focused:
                self._focused.focus(False, now)
            if chosen:
                chosen.focus(True, now)
            self._focused = chosen


def _due_at(run: FollowedRun) -> float:
    return run.due_at
