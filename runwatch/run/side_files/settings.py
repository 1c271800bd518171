"""A run's settings: what its logs print before they train, over what the files beside them say."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from runwatch.core.frozen import FrozenDict
from runwatch.core.names.patterns import meaning_of, without_best
from runwatch.core.names.quantities import RESULTS, SETTINGS, Quantity
from runwatch.core.names.words import last_part
from runwatch.core.secrets import without_secrets
from runwatch.core.settings import SettingsFile
from runwatch.core.text import printable
from runwatch.core.transcript import Tracker
from runwatch.parsers.batch import Fact
from runwatch.parsers.config_lines import DUMPED, OTHER_FACTS
from runwatch.parsers.settings.files import settings_of
from runwatch.parsers.settings.trees import BrokenSettingsError
from runwatch.run.stage import StageReader
from runwatch.run.store.config import MOST_SETTINGS
from runwatch.run.store.table import Table
from runwatch.run.track import Track

# An address, a place in the code, and the size of the model.
_NO_SETTING = re.compile(r"(?i)^https?$|\.py$|\b(?:params|parameters|flops)\b(?!\.)")
_SET_QUANTITIES = SETTINGS | {Quantity.LR}


class RunSettings:
    """Its mappings stay the same objects for as long as they say the same."""

    def __init__(self) -> None:
        self.saved = Table()  # no records, and what the files state
        self.hints: tuple[str, ...] = ()
        self.by_stage: tuple[Mapping[str, str], ...] = ()
        self._files: Sequence[SettingsFile] = ()
        self._state: object = None

    def update(self, files: Sequence[SettingsFile], lead: Track, kin: Sequence[Track]) -> None:
        if files != self._files:
            self._read(files)
        # Where another file has several stages, nothing tells which belongs to which of ours.
        beside = [track.stages[0] for track in reversed(kin)]
        state = self.saved, [_launches(stage) for stage in (*beside, *lead.stages)]
        if state == self._state:
            return
        self._state = state
        settings = dict(self.saved.stated.settings)
        for stage in beside:
            _overlay(settings, _opening_facts(stage), bool(self.saved.facts))
        by_stage: list[Mapping[str, str]] = []
        for stage in lead.stages:
            before = dict(settings)
            facts = _opening_facts(stage)
            if by_stage:  # the results of one stage are printed just before the next
                facts = {k: text for k, text in facts.items() if k in before or not _is_result(k)}
            _overlay(settings, facts, bool(self.saved.facts))
            by_stage.append(by_stage[-1] if by_stage and settings == before else _shown(settings))
        if tuple(by_stage) != self.by_stage:
            self.by_stage = tuple(by_stage)

    def _read(self, files: Sequence[SettingsFile]) -> None:
        self._files, self.saved, self.hints = files, Table(), ()
        settings: dict[str, str] = {}
        for file in files:
            try:
                settings |= settings_of(file)
            except BrokenSettingsError as error:
                self.hints += (printable(f"{file.name} is skipped: {error}"),)
        self.saved.add_facts([Fact(0, name, text) for name, text in settings.items()])


def _launches(stage: StageReader) -> tuple[object, ...]:
    """All that its settings depend on."""
    timeline, table = stage.timeline, stage.table
    return id(table), len(table.facts), timeline.first_progress_row, len(timeline.breaks)


def _opening_facts(stage: StageReader) -> dict[str, str]:
    """Pairs that are printed later are what came of the training. A tracker knows better."""
    first, restarts = stage.timeline.first_progress_row, set(stage.timeline.breaks)
    is_store = not stage.table.formats.keys().isdisjoint(Tracker)
    found = {
        key: text
        for row, key, text in stage.table.facts
        if first is None or row <= first or row in restarts or (is_store and DUMPED in key)
    }
    for key in OTHER_FACTS:
        found.pop(key, None)
    return found


def _overlay(settings: dict[str, str], found: Mapping[str, str], has_files: bool) -> None:
    """A pair on its own has lost its section, so the same name within a structure goes first."""
    dumped = {key.removeprefix(DUMPED): text for key, text in found.items() if DUMPED in key}
    is_structured = bool(dumped or has_files)
    covered = {*dumped, *".".join(dumped).split(".")} if dumped else set()
    nested = {(last_part(name), text) for name, text in settings.items() if "." in name}
    # `Num Epochs = 20` is also found as `Epochs = 20`.
    nested |= {(name.rpartition(" ")[2], text) for name, text in found.items() if " " in name}
    for name, text in found.items():
        if DUMPED in name or name in covered or (name, text) in nested:
            continue
        is_doubted = is_structured and name not in settings and not _is_surely_a_setting(name)
        if not (is_doubted or _NO_SETTING.search(name)):
            settings[name] = text
    settings |= dumped


def _shown(settings: Mapping[str, str]) -> Mapping[str, str]:
    kept = without_secrets(settings)
    names = kept if "".join(kept).isprintable() else map(printable, kept)
    return FrozenDict(islice(zip(names, kept.values(), strict=True), MOST_SETTINGS))


def _is_result(name: str) -> bool:
    return DUMPED not in name and meaning_of(without_best(name) or name).quantity in RESULTS


def _is_surely_a_setting(name: str) -> bool:
    """By a name from a program, or one that is known. Others may be words of a sentence."""
    return "_" in name or "." in name or meaning_of(name).quantity in _SET_QUANTITIES
