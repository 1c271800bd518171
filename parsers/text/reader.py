"""Reads free text, where the lines before a line can change what it means."""

import re
from collections import defaultdict
from functools import lru_cache

import numpy as np

from runwatch.core.encoding import decoded
from runwatch.core.line_kinds import Doubt
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import COUNTERS
from runwatch.core.notes import ERRORS, NoteKind
from runwatch.parsers.collector import Collector
from runwatch.parsers.config_lines import DECIMAL_MEMORY
from runwatch.parsers.lines import Lines, Places
from runwatch.parsers.tally import Tally
from runwatch.parsers.text.columns import Header
from runwatch.parsers.text.facts import facts_in
from runwatch.parsers.text.hardware import hardware_in
from runwatch.parsers.text.layers import without_layers
from runwatch.parsers.text.plan import Plan
from runwatch.parsers.text.planner import MOST_PLANS, Planner
from runwatch.parsers.text.samples import Samples
from runwatch.parsers.text.unused_optimizer import UnusedOptimizer
from runwatch.parsers.values.shapes import Members, Shaped, shape_of

FORMAT_NAME = "text"
LONGEST_TEXT_BYTES = 2**16

# Names that no row follows within this many lines were no header.
_HEADER_REACH = 4
# Warnings may come before the first row of a table that plainly counts epochs or steps.
_SURE_HEADER_REACH = 64
_MOST_HEADERS = 4
_CUT_NUMBER = re.compile(rb"(?:\0(?:[eE][-+]?|\.)|[-.])$")
_BAR_FILL = re.compile(rb"%\|[ #0-9\x80-\xff]{1,900}+\|")
_SHORTENED_BYTES = 2000


# The lines that one plan reads, by their group. Listed ones may all stand under the first.
_Readings = dict[tuple[int, Plan], Members]


class TextReader:
    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._is_among_records = False
        self._evaluation: str | None = None
        self._header: Header = ()
        self._confirmed: Header = ()
        self._header_lines_left: int | None = None
        self._is_finished = False
        self._ignores_error = False
        self._record_shapes: set[bytes] = set()
        self._samples = Samples()
        self._unused_optimizer = UnusedOptimizer()

    def take(self, lines: Lines, out: Collector) -> Lines:
        lines = without_layers(_without_overlong(_with_empty_bars(lines), out))
        lines = self._unused_optimizer.passed_over(lines)
        for piece in self._samples.without_samples(lines, out) if lines else ():
            self._read_lines(piece, out)
        return Lines.of([])

    def is_whole(self, text: bytes) -> bool:
        """A line with no newline yet is cut short if it is only the start of an earlier one."""
        shape = shape_of(_BAR_FILL.sub(b"%||", text[:LONGEST_TEXT_BYTES])).replace(b" ", b"")
        if shape in self._record_shapes:
            return True
        start = _CUT_NUMBER.sub(b"", shape)
        return not any(known.startswith(start) for known in self._record_shapes)

    def _read_lines(self, lines: Lines, out: Collector) -> None:
        shaped = Shaped(lines.texts, lines.joined, lines.outlines)
        plans = list(map(self._planner.plan, shaped.shapes))
        alone = shaped.members([plan.stands_alone for plan in plans])
        readings: _Readings = {(group, plans[group]): members for group, members in alone}
        readings |= self._read_in_context(lines, shaped, plans, out)
        if readings:
            self._store(readings, shaped, lines.places, out)

    def _read_in_context(
        self, lines: Lines, shaped: Shaped, plans: list[Plan], out: Collector
    ) -> dict[tuple[int, Plan], list[int]]:
        """Goes through the lines that do not stand alone."""
        group_of = shaped.group_of
        indices = np.flatnonzero(np.array([not plan.stands_alone for plan in plans])[group_of])
        chosen: defaultdict[tuple[int, Plan], list[int]] = defaultdict(list)
        last, texts, outlines, first_listed = -1, lines.texts, shaped.outlines, len(shaped.matrices)
        for index, group, group_before, place in zip(
            indices.tolist(),
            group_of[indices].tolist(),
            group_of[indices - 1].tolist(),
            lines.places[indices].tolist(),
            strict=True,
        ):
            if index > last + 1:
                self._follow(plans[group_before])
            last, plan = index, plans[group]
            if (self._evaluation and plan.takes_phase) or (self._header and plan.gist.has_unnamed):
                plan = self._in_context(plan, shaped.shapes[group])
            read = self._with_doubts(plan) if plan.is_placed_by_others else plan
            if plan.has_notes:
                self._read_notes(plan, texts[index], shaped.shapes[group], place, out)
            if (plan.may_state and (plan.is_settings or not self._is_among_records)) and (
                facts := facts_in(texts[index], outlines[index], plan.gist.hardware_clues)
            ):
                out.facts(place, facts)
            if read.settings:
                out.facts(place, _numeric_settings(read, tuple(shaped.row(index))))
            if plan.moves_context or self._header_lines_left is not None:
                self._follow(plan)
            if read.kind or read.stored:
                # Listed lines that share a plan are stored together.
                is_apart = read.is_firm or group < first_listed
                chosen[group if is_apart else first_listed, read].append(index)
        if len(lines) > last + 1:
            self._follow(plans[group_of[-1]])
        return chosen

    def _in_context(self, plan: Plan, shape: bytes) -> Plan:
        evaluation = self._evaluation if plan.takes_phase else None
        header = (self._header or None) if plan.gist.has_unnamed else None
        return self._planner.plan(shape, evaluation, header)

    def _with_doubts(self, plan: Plan) -> Plan:
        """Those that come from a line's neighbours."""
        if plan.is_loose and not self._is_among_records:
            return plan.doubted(Doubt.SETTINGS)
        # What follows the end is mostly means over the run.
        if self._is_finished and not plan.gist.holds_after_the_end:
            return plan.doubted(Doubt.AFTER_THE_END)
        return plan

    def _read_notes(
        self, plan: Plan, text: bytes, shape: bytes, place: int, out: Collector
    ) -> None:
        gist = plan.gist
        if plan.banner and re.match(plan.banner, decoded(text)):
            out.facts(place, [(DECIMAL_MEMORY, "")])
        if gist.note and gist.hardware_clues and not plan.is_firm:
            out.facts(place, hardware_in(decoded(text), gist.hardware_clues))
        for sign in gist.signs:
            out.note(place, sign, _wording(shape) if sign is NoteKind.CLOSING else decoded(text))
        if gist.ignores_error:
            self._ignores_error = True
        elif self._ignores_error and gist.note in ERRORS:
            out.note(place, NoteKind.CAUGHT_ERROR, decoded(text))
            self._ignores_error = False
        elif gist.note:
            out.note(place, gist.note, decoded(text))

    def _follow(self, plan: Plan) -> None:
        gist = plan.gist
        if plan.is_firm:
            self._is_among_records = True
            self._ignores_error = False
        elif plan.leaves_records:
            self._is_among_records, self._evaluation = False, None
        if gist.sets_phase:
            self._evaluation = gist.evaluation
        if plan.finishes is not None:
            self._is_finished = plan.finishes
        if gist.header:
            # Tables of training and of validation may take turns, and not always with a header.
            self._header = tuple(dict.fromkeys((*gist.header, *self._confirmed)))[:_MOST_HEADERS]
            is_sure = meaning_of(gist.header[0][0]).quantity in COUNTERS
            self._header_lines_left = _SURE_HEADER_REACH if is_sure else _HEADER_REACH
        elif gist.is_row:
            self._confirmed, self._header_lines_left = self._header, None
        elif self._header_lines_left is not None:
            self._header_lines_left -= (
                _SURE_HEADER_REACH if plan.stands_alone and gist.is_point else 1
            )
            if self._header_lines_left <= 0:
                self._header, self._header_lines_left = self._confirmed, None

    def _store(self, readings: _Readings, shaped: Shaped, places: Places, out: Collector) -> None:
        tally = Tally(shaped, places)
        records: defaultdict[tuple[str, bool], list[Members]] = defaultdict(list)
        codes = np.zeros(len(places))
        for (group, plan), members in sorted(readings.items(), key=lambda each: each[1][0]):
            if kind := plan.kind:
                if not out.admits(plan.code, kind):
                    continue
                codes[members[0] if len(members) == 1 else members] = plan.code
            tally.add(group, members, plan.stored)
            if plan.is_record:
                name = plan.gist.format.name if plan.gist.format else FORMAT_NAME
                records[name, plan.is_firm].append(members)
            if plan.is_record and plan.is_firm and len(self._record_shapes) < MOST_PLANS:
                self._record_shapes.add(shaped.shapes[group].replace(b" ", b""))
        for (name, is_firm), parts in records.items():
            merged = parts[0] if len(parts) == 1 else np.sort(np.concatenate(parts), kind="stable")
            out.records(places[merged], name, is_firm)
        (indices,) = codes.nonzero()
        out.kinds(places[indices], codes[indices])
        tally.hand_over(out)


@lru_cache(maxsize=256)
def _wording(shape: bytes) -> str:
    """Only the words of a closing line matter, and so thousands of them share one text."""
    return decoded(shape.replace(b"\0", b"0"))


@lru_cache(maxsize=1024)  # as each rank prints the same
def _numeric_settings(plan: Plan, row: tuple[bytes, ...]) -> list[tuple[str, str]]:
    return [(each.key, f"{each.formula.value(row):.12g}") for each in plan.settings]


def _with_empty_bars(lines: Lines) -> Lines:
    """How full a bar is drawn would make a new shape of each redraw."""
    return lines.replaced(_BAR_FILL, b"%||") if b"%" in lines.joined else lines


def _without_overlong(lines: Lines, out: Collector) -> Lines:
    """Of a very long line only the words at its start are read, as it may be an error."""
    if (
        len(lines.joined) <= LONGEST_TEXT_BYTES
        or (lines.ends - lines.starts).max() <= LONGEST_TEXT_BYTES
    ):
        return lines
    texts = []
    for place, text in zip(lines.places.tolist(), lines.texts, strict=True):
        if len(text) > LONGEST_TEXT_BYTES:
            out.skip(out.line_of(place), f"longer than {LONGEST_TEXT_BYTES >> 10} KiB", text)
            text = re.split(rb"\d", text[:_SHORTENED_BYTES], maxsplit=1)[0] + "…".encode()
        texts.append(text)
    return Lines(texts, lines.places)
