"""What a line of text states about its run."""

from functools import lru_cache

from runwatch.core.encoding import decoded
from runwatch.parsers.config_lines import DECIMAL_MEMORY, hardware_in, settings_in
from runwatch.parsers.formats import DECIMAL_BANNERS

Facts = tuple[tuple[str, str], ...]

_LONGEST_REMEMBERED = 400
_MOST_REMEMBERED = 8192
# Outlines of lines that state nothing. A timestamp makes each line new, but not its outline.
_silent: set[bytes] = set()


def facts_in(line: bytes, outline: bytes, with_settings: bool) -> Facts:
    # Only in a banner's version does it matter which the digits are.
    if outline in _silent and not DECIMAL_BANNERS.match(line):
        return ()
    if len(line) > _LONGEST_REMEMBERED:
        return _facts_in(line, with_settings)
    if not (facts := _remembered(line, with_settings)) and with_settings:
        if len(_silent) >= _MOST_REMEMBERED:
            _silent.clear()
        _silent.add(outline)
    return facts


def _facts_in(line: bytes, with_settings: bool) -> Facts:
    facts = hardware_in(text := decoded(line))
    if DECIMAL_BANNERS.match(line):
        facts.append((DECIMAL_MEMORY, ""))
    return tuple(facts + settings_in(text) if with_settings else facts)


# Each rank and each launch prints the same settings.
_remembered = lru_cache(_MOST_REMEMBERED)(_facts_in)
