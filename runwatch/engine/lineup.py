"""A run together with its sources, whose backlogs are read one after the other."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from runwatch.core.settings import Settings
from runwatch.core.snapshot import RunSnapshot, State
from runwatch.core.surroundings import Ruling, Surroundings
from runwatch.engine.intake import Intake
from runwatch.run.run import Run
from runwatch.sources.found import MAIN_TRACK, Part
from runwatch.sources.pieces import Fault, Preview, Send


class Lineup:
    def __init__(self, key: str, settings: Settings, sender: Callable[[Intake], Send]) -> None:
        self._key = key
        self._settings = settings
        self._sender = sender
        self._run = Run(key, settings)
        self._previewed: tuple[Preview, Run, RunSnapshot] | None = None
        self._is_urgent = False
        self.intakes: list[Intake] = []

    @property
    def is_loading(self) -> bool:
        return any(intake.is_loading for intake in self.intakes) and not self._disconnection

    @property
    def main(self) -> Intake | None:
        """The newest attempt."""
        attempts = (each for each in reversed(self.intakes) if each.part.track == MAIN_TRACK)
        return next(attempts, None)

    @property
    def logged_name(self) -> str | None:
        return (self._previewed[1] if self._previewed else self._run).logged_name

    @property
    def settles_at(self) -> float:
        return min((intake.settles_at for intake in self.intakes), default=math.inf)

    @property
    def doubted_until(self) -> float:
        """Until then, the snapshot may rest on a line that is only half written."""
        return max((intake.doubted_until for intake in self.intakes), default=-math.inf)

    @property
    def has_ended(self) -> bool:
        return bool(self.main and self.main.has_ended)

    def can_grow_into(self, parts: Sequence[Part]) -> bool:
        """Whether the parts are ours, with more only at the end of a track."""
        ours = [intake.part for intake in self.intakes]
        if ours and (not parts or parts[0].name != ours[0].name):
            return False
        for track in {part.track for part in ours}:
            before = [part.name for part in ours if part.track == track]
            if [part.name for part in parts if part.track == track][: len(before)] != before:
                return False
        return True

    def advance(self) -> None:
        """Start the next source if those before it have been read, or cannot be."""
        for intake in self.intakes:
            if intake.source is None:
                feed = self._run.open(intake.part.name, intake.part.track)
                intake.start(feed, self._sender(intake))
                self.hurry(self._is_urgent)
            if intake.is_loading or intake.has_fault(Fault.DISCONNECTED):
                return

    def hurry(self, is_urgent: bool) -> None:
        self._is_urgent = is_urgent
        for intake in self.intakes:
            if intake.source:
                intake.source.hurry(is_urgent)

    def is_about_to_trust_open_line(self, now: float) -> bool:
        return any(each.is_mid_line and each.settles_at <= now for each in self.intakes)

    def settle(self, now: float) -> None:
        for intake in self.intakes:
            if intake.settles_at <= now:
                intake.settle(now)

    def close(self) -> None:
        for intake in self.intakes:
            intake.close()

    def snapshot(self, outside: Surroundings) -> RunSnapshot:
        """`outside` holds what the scheduler and the GPU driver say."""
        writes = [intake.last_write_at for intake in self.intakes if intake.last_write_at]
        loading = None
        if self.is_loading:
            loading = sum(intake.share_read for intake in self.intakes) / len(self.intakes)
        surroundings = replace(
            outside,
            last_write_at=max(writes, default=None),
            ruling=outside.ruling or self._ruling(),
            has_ended=self.has_ended,
            loading=loading,
        )
        snapshot = self._preview(surroundings) or self._run.snapshot(surroundings)
        by_name = {intake.part.name: intake for intake in self.intakes}
        sources = tuple(
            by_name[info.name].describe(info) if info.name in by_name else info
            for info in snapshot.sources
        )
        return replace(snapshot, sources=sources, hints=(*self._hints(snapshot), *snapshot.hints))

    def _preview(self, surroundings: Surroundings) -> RunSnapshot | None:
        if surroundings.loading is None:
            self._previewed = None
            return None
        for intake in self.intakes:
            preview = intake.preview if intake.part.track == MAIN_TRACK else None
            if preview and not (self._previewed and self._previewed[0] is preview):
                run = Run(self._key, self._settings)
                feed = run.open(intake.part.name)
                feed.write(preview.head)
                feed.write(preview.tail)
                feed.settle()
                self._previewed = preview, run, run.snapshot(surroundings)
        return self._previewed and replace(self._previewed[2], loading=surroundings.loading)

    @property
    def _disconnection(self) -> str | None:
        lost = (each.problem for each in self.intakes if each.has_fault(Fault.DISCONNECTED))
        return next(lost, None)

    def _ruling(self) -> Ruling | None:
        main = self.main
        if reason := self._disconnection:
            return Ruling(State.DISCONNECTED, reason)
        if main is None or main.problem is None:
            return None
        if not main.has_fault(Fault.MISSING):
            # A file that is unreadable by its name is still read through its descriptor.
            is_cut_off = main.refusal or not main.is_caught_up
            return Ruling(State.DISCONNECTED, main.problem) if is_cut_off else None
        if any(intake.is_opened for intake in self.intakes):
            return None
        return Ruling(State.PENDING, f"waiting for {main.part.name} to appear")

    def _hints(self, snapshot: RunSnapshot) -> list[str]:
        hints = []
        for intake in self.intakes:
            if not intake.has_fault(Fault.MISSING):
                hints.append(intake.problem)
            elif intake.is_opened:
                hints.append(f"{intake.part.name} is gone; it is picked up again if it returns")
            elif intake is self.main and snapshot.state is not State.PENDING:
                hints.append(intake.problem)
        return [hint for hint in dict.fromkeys(hints) if hint and hint != snapshot.reason]
