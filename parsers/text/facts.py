"""What a line of text states about its run."""

import re
from itertools import chain

from runwatch.core.encoding import decoded
from runwatch.parsers.config_lines import settings_in
from runwatch.parsers.text.hardware import hardware_in

Facts = tuple[tuple[str, str], ...]

_LONGEST_REMEMBERED = 400
_MOST_REMEMBERED = 8192
_DIGIT = re.compile("[0-9]")
# Each rank and each launch prints the same. A timestamp makes each line new, but not its outline,
# under which facts with no digit in them are kept. Others are kept under a NUL and their line.
_known: dict[bytes, Facts] = {}


def facts_in(line: bytes, outline: bytes, hardware_clues: int) -> Facts:
    if (facts := _known.get(outline)) is not None:
        return facts
    if facts := _known.get(b"\0" + line):
        return facts
    text = decoded(line)
    facts = tuple(settings_in(text))
    if hardware_clues:
        facts = (*hardware_in(text, hardware_clues), *facts)
    if len(line) <= _LONGEST_REMEMBERED:
        if len(_known) >= _MOST_REMEMBERED:
            _known.clear()
        has_digits = facts and _DIGIT.search("".join(chain(*facts)))
        _known[b"\0" + line if has_digits else outline] = facts
    return facts
