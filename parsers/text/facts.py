"""What a line of text states about its run."""

from functools import lru_cache

from runwatch.core.encoding import decoded
from runwatch.parsers.config_lines import DECIMAL_MEMORY, hardware_in, settings_in
from runwatch.parsers.formats import DECIMAL_BANNERS

Facts = tuple[tuple[str, str], ...]

_LONGEST_REMEMBERED = 400
_MOST_REMEMBERED = 8192
_DIGITS = frozenset("0123456789")
# Facts with no digit in them. A timestamp or a rank makes each line new, but not its outline.
_by_outline: dict[bytes, Facts] = {}


def facts_in(line: bytes, outline: bytes, with_settings: bool) -> Facts:
    if DECIMAL_BANNERS.match(line):
        return ((DECIMAL_MEMORY, ""), *_facts_in(line, with_settings))
    if not with_settings or len(line) > _LONGEST_REMEMBERED:
        return _facts_in(line, with_settings)
    if (facts := _by_outline.get(outline)) is None:
        facts = _remembered(line, with_settings)
        if _DIGITS.isdisjoint("".join(map("".join, facts))):
            if len(_by_outline) >= _MOST_REMEMBERED:
                _by_outline.clear()
            _by_outline[outline] = facts
    return facts


def _facts_in(line: bytes, with_settings: bool) -> Facts:
    facts = hardware_in(text := decoded(line))
    return tuple(facts + settings_in(text) if with_settings else facts)


# Each rank and each launch prints the same settings.
_remembered = lru_cache(_MOST_REMEMBERED)(_facts_in)
