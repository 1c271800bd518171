"""A run together with its sources, whose backlogs are read one after the other."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from runwatch.core.axes import MAIN_TRACK
from runwatch.core.options import Options
from runwatch.core.outside import KnownState, Outside
from runwatch.core.snapshot import RunSnapshot, State
from runwatch.core.text import printable
from runwatch.engine.runs.preview import PreviewedRun, without_totals
from runwatch.engine.runs.source_state import SourceState
from runwatch.run.run import Run
from runwatch.sources.found import Part
from runwatch.sources.messages import Fault, Send


class RunSources:
    def __init__(self, key: str, options: Options, sender: Callable[[SourceState], Send]) -> None:
        self._key = key
        self._options = options
        self._sender = sender
        self._run = Run(key, options)
        self._is_urgent = False
        self.source_states: list[SourceState] = []

    @property
    def is_loading(self) -> bool:
        return (
            any(source_state.is_loading for source_state in self.source_states)
            and not self._disconnection
        )

    @property
    def has_begun(self) -> bool:
        return any(each.is_opened or each.has_data for each in self.source_states)

    @property
    def is_behind_preview(self) -> bool:
        """Whether the backlog is read, but not yet the later lines that the preview has shown."""
        return self._preview is not None and not self.is_loading

    @property
    def main(self) -> SourceState | None:
        """The newest attempt."""
        attempts = (each for each in reversed(self.source_states) if each.part.track == MAIN_TRACK)
        return next(attempts, None)

    @property
    def logged_name(self) -> str | None:
        return (self._preview.run if self._preview else self._run).logged_name

    @property
    def settles_at(self) -> float:
        return min(
            (source_state.settles_at for source_state in self.source_states), default=math.inf
        )

    @property
    def doubted_until(self) -> float:
        """Until then, the snapshot may rest on a line that is only half written."""
        return max(
            (source_state.doubted_until for source_state in self.source_states), default=-math.inf
        )

    @property
    def has_ended(self) -> bool:
        return bool(self.main and self.main.has_ended)

    def can_grow_into(self, parts: Sequence[Part]) -> bool:
        """Whether the parts are ours, with more only at the end of a track."""
        ours = [source_state.part for source_state in self.source_states]
        if ours and (not parts or parts[0].name != ours[0].name):
            return False
        for track in {part.track for part in ours}:
            before = [part.name for part in ours if part.track == track]
            if [part.name for part in parts if part.track == track][: len(before)] != before:
                return False
        return True

    def advance(self) -> None:
        """Start the next source if those before it have been read, or cannot be."""
        for source_state in self.source_states:
            if source_state.source is None:
                feed = self._run.open(source_state.part.name, source_state.part.track)
                new_preview = partial(self._preview_of, source_state.part.name)
                source_state.start(feed, self._sender(source_state), new_preview)
                self.hurry(self._is_urgent)
            if source_state.is_loading or source_state.has_fault(Fault.DISCONNECTED):
                return

    def set_options(self, options: Options) -> None:
        self._options = options
        self._run.set_options(options)
        for source_state in self.source_states:
            if source_state.preview:
                source_state.preview.set_options(options)

    def hurry(self, is_urgent: bool) -> None:
        self._is_urgent = is_urgent
        for source_state in self.source_states:
            if source_state.source:
                source_state.source.hurry(is_urgent)

    def is_about_to_trust_open_line(self, now: float) -> bool:
        return any(each.is_mid_line and each.settles_at <= now for each in self.source_states)

    def settle(self, now: float) -> None:
        for source_state in self.source_states:
            if source_state.settles_at <= now:
                source_state.settle(now)

    def close(self) -> None:
        for source_state in self.source_states:
            source_state.close()

    def snapshot(self, outside: Outside, name: str, hints: Sequence[str]) -> RunSnapshot:
        """`outside` holds what the scheduler, the process and the GPU driver say."""
        writes = [
            source_state.last_write_at
            for source_state in self.source_states
            if source_state.last_write_at
        ]
        loading = None
        if self.is_loading:
            loading = sum(source_state.share_read for source_state in self.source_states) / len(
                self.source_states
            )
        outside = replace(
            outside,
            last_write_at=max(writes, default=None),
            known_state=outside.known_state or self._known_state(),
            has_ended=self.has_ended,
            loading=loading,
        )
        if loading is None:
            snapshot = self._run.snapshot(outside)
        elif self._preview:
            snapshot = self._preview.snapshot(outside)
        else:
            snapshot = without_totals(self._run.snapshot(outside))
        by_name = {source_state.part.name: source_state for source_state in self.source_states}
        sources = tuple(
            by_name[info.name].describe(info) if info.name in by_name else info
            for info in snapshot.sources
        )
        return replace(
            snapshot,
            name=name,
            sources=sources,
            reason=printable(snapshot.reason),
            hints=tuple(map(printable, (*hints, *self._hints(snapshot), *snapshot.hints))),
        )

    def _preview_of(self, source: str) -> PreviewedRun:
        return PreviewedRun(self._key, self._options, source)

    @property
    def _preview(self) -> PreviewedRun | None:
        previews = (each.preview for each in reversed(self.source_states) if not each.problem)
        return next(filter(None, previews), None)

    @property
    def _disconnection(self) -> str | None:
        lost = (each.problem for each in self.source_states if each.has_fault(Fault.DISCONNECTED))
        return next(lost, None)

    def _known_state(self) -> KnownState | None:
        main = self.main
        if reason := self._disconnection:
            return KnownState(State.DISCONNECTED, reason)
        if main is None or main.problem is None:
            return None
        if not main.has_fault(Fault.MISSING):
            # A file that is unreadable by its name is still read through its descriptor.
            is_cut_off = main.refusal or not main.is_caught_up
            return KnownState(State.DISCONNECTED, main.problem) if is_cut_off else None
        if any(source_state.is_opened for source_state in self.source_states):
            return None
        return KnownState(State.PENDING, f"waiting for {main.part.name} to appear")

    def _hints(self, snapshot: RunSnapshot) -> list[str]:
        hints = []
        for source_state in self.source_states:
            if not source_state.has_fault(Fault.MISSING):
                hints.append(source_state.problem)
            elif source_state.is_opened:
                hints.append(
                    f"{source_state.part.name} is gone; it is picked up again if it returns"
                )
            elif source_state is self.main and snapshot.state is not State.PENDING:
                hints.append(source_state.problem)
        return [hint for hint in dict.fromkeys(hints) if hint and hint != snapshot.reason]
