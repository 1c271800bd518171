"""The records and remarks that a source has made of a tracker's store."""

import numpy as np
import orjson

from runwatch.core.notes import NoteKind
from runwatch.core.transcript import Remark
from runwatch.parsers.collector import Collector
from runwatch.parsers.config_lines import DUMPED, TRACKED_NAME
from runwatch.parsers.lines import Lines
from runwatch.parsers.settings.trees import BrokenSettingsError, flat
from runwatch.parsers.tables.rows import Rows, Standing, flattened


class TranscriptReader:
    """It gives back the job's own output."""

    def __init__(self) -> None:
        self._rows = Rows()
        self._format = ""

    def take(self, lines: Lines, out: Collector) -> Lines:
        is_ours = [text.startswith(b"{") for text in lines.texts]
        for place, text, ours in zip(lines.places.tolist(), lines.texts, is_ours, strict=True):
            if ours:
                self._read(text, place, out)
        self._rows.flush(out, self._format)
        return lines.without(np.array(is_ours, np.bool_))

    def is_whole(self, text: bytes) -> bool:
        return False

    def _read(self, text: bytes, place: int, out: Collector) -> None:
        try:
            tree = orjson.loads(text)
        except orjson.JSONDecodeError:
            out.skip(out.line_of(place), "not valid JSON", text)
            return
        if text.startswith(b'{"@'):
            remark, said = next(iter(tree.items()))
            self._take_remark(remark, said, place, out)
        else:
            self._rows.add(out, place, flattened(tree), Standing.LISTED)

    def _take_remark(self, remark: str, said: object, place: int, out: Collector) -> None:
        match remark:
            case Remark.STORE:
                self._format = str(said)
                out.note(place, NoteKind.LAUNCH, "a tracked run begins")  # or is resumed
            case Remark.NAME:
                out.facts(place, [(TRACKED_NAME, str(said))])
            case Remark.SETTINGS:
                try:
                    for name, text in flat(said).items():
                        out.facts(place, [(name, text), (DUMPED + name, text)])
                except BrokenSettingsError as error:
                    out.skip(out.line_of(place), f"the settings, as {error}")
            case Remark.SKIPPED:
                out.skip(out.line_of(place), str(said))
            case Remark.END:
                out.note(place, NoteKind.STORE_END, str(said))
            case Remark.REOPENED:
                out.note(place, NoteKind.LAUNCH, str(said))
