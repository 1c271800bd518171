"""What loggers and launchers put before a message: rank, time, level and their own name."""

import re
from dataclasses import dataclass
from functools import lru_cache

from runwatch.core.names.made_up_keys import RANK, TIME_OF_DAY, TIMESTAMP
from runwatch.core.names.words import COMMON_COUNTER, evaluation_in
from runwatch.parsers.values.formula import Field, Formula
from runwatch.parsers.values.numbers import index_of, masked_pattern, sifted_pattern
from runwatch.parsers.values.timestamps import STAMP, has_date, is_stamp, stamp_field

# A prefix is short; looking no further keeps the cost of a long line linear.
_REACH = 200
_OPENING_RANK = sifted_pattern(r" *(#): +(?=\D)")
_RANK = sifted_pattern(
    r"\[(#)\]<std(?:out|err)>:|\((?<=^.)\w+ pid=#[^()]{0,40}\)"
    r"|[\[(](?i:(?:local_|global_)?(?:rank|default|gpu|node|worker|process))[ :=_-]{0,2}"
    r"(#|\d+)(?:/#)?[\])]:?"
    r"|[Rr](?<!\w.)(?i:ank)[ :=]{0,2}(#|\d+)(?:/#)?(?=[ :|,\]])"
)
# ClearML's console puts a time, a host and the stream before each line.
_CAPTURE = sifted_pattern(r"^# \S{1,80} (?:info|error|debug)(?: |$)")
# Loguru names the module, the function and the line, and a function may be called `step`.
_CALLER = sifted_pattern(r"(?<=\| )[\w.]{1,99}:[\w<>]{1,99}:# - ")
_LEVEL = sifted_pattern(
    r"\b(?:INFO|DEBUG|WARNING|WARN|ERROR|CRITICAL|FATAL|SUCCESS|NOTICE)\b"
    r"|(?<=\[)(?i:info|debug|warning|error)(?= *\])|(?<=\[)NeMo [IWE]\b"
)
_GLOG_LEVELS = {"W": " WARNING ", "E": " ERROR ", "I": " INFO "}
_AFTER_LEVEL = masked_pattern(
    r"(?>(?:[ :|\]>-]*+(?:\[?[\w./<>-]++:(?:[\w<>]++:)?#(?::[\w<>]++)?\]?|\[[\w .:-]*+\]"
    r"|[A-Za-z_][\w.]*+(?= +[-|] )|(?<=:)[A-Za-z_][\w.]*+(?=:)))*)[ :|\]>-]*+"
)
_SOURCE_LINE = sifted_pattern(
    r"(?:# )?\[?(?<![\w/.-])[\w/.-]+\.(?:py|cpp|cc|cu|hpp)\b(?::#(?::\w+)?\]?|\](?: =>)?)"
)
_MESSAGE_WORD = sifted_pattern(rf"(?i)\b(?:loss|{COMMON_COUNTER})\b[ :=]*(?:#|\[)")
# In `INFO:root:val_acc: 0.5` only the first name is the logger's.
_NAMED_VALUE = masked_pattern(r"(?<=\w:)([A-Za-z_][\w.]*+): #")
_CLOCK = sifted_pattern("#:#|#-#")  # which every stamp has
_NAME_PART = re.compile(r"[\w.]+")
_KEYED = re.compile(r"\w['\"]?\s?[:=]\s*['\"]?$|(?i:eta|elapsed|time|took|remaining|in|left) +$")
_DROPPED = (_CAPTURE, _CALLER)
_PREFIX_BITS = sum(
    each.bits for each in (*_DROPPED, _CLOCK, _OPENING_RANK, _RANK, _SOURCE_LINE, _LEVEL)
)


@dataclass(slots=True)
class Prefix:
    message: str
    fields: tuple[Field, ...] = ()
    level: str = ""
    evaluation: str | None = None  # a logger named "valid" marks its lines as evaluation


def split_prefix(text: str, met: int) -> Prefix:
    if not met & _PREFIX_BITS:
        return Prefix(text)
    fields: list[Field] = []
    head, rest, level = text[:_REACH], text[_REACH:], ""
    for dropped in _DROPPED:
        head = dropped.pattern.sub("", head) if met & dropped.bits else head
    if met & _CLOCK.bits and (stamp := next(filter(_marks_the_line, STAMP.finditer(head)), None)):
        fields.append(_stamp_field(stamp[0]))
        level = _GLOG_LEVELS.get(stamp[0][0], "") if stamp["glog"] else ""
        head = f"{head[: stamp.start()]}|{level}{head[stamp.end() :]}"
    ranks = [opening] if (opening := _OPENING_RANK.pattern.match(head)) else []
    if met & _RANK.bits:
        ranks += _RANK.pattern.finditer(head, opening.end() if opening else 0)
    if ranks:
        fields.append(_rank_field(*map(re.Match.groups, ranks[:2])))
        head = _without(ranks, head)
    if met & _SOURCE_LINE.bits:
        head = _SOURCE_LINE.pattern.sub("|", head)
    found = _LEVEL.pattern.search(head) if level or met & _LEVEL.bits else None
    has_word = met & _MESSAGE_WORD.bits
    if not found or (has_word and _MESSAGE_WORD.pattern.search(head, 0, found.start())):
        return Prefix(head + rest, tuple(fields))
    end = after.end() if (after := _AFTER_LEVEL.match(head, found.end())) else found.end()
    kept = _MESSAGE_WORD.pattern.search(head, found.end()) if has_word else None
    if kept and kept.start() < end:
        end = kept.start()
    elif kept := _NAMED_VALUE.search(head, found.end(), end + 2):
        end = kept.start(1)
    names = _NAME_PART.findall(head[:end].lower())
    evaluation = evaluation_in(names)
    return Prefix(head[end:] + rest, tuple(fields), found[0].upper(), evaluation)


def _without(found: list[re.Match[str]], head: str) -> str:
    for each in reversed(found):
        head = f"{head[: each.start()]}|{head[each.end() :]}"
    return head


def _marks_the_line(found: re.Match[str]) -> bool:
    """A date marks its line anywhere, but `eta: 0:05:04` is a duration."""
    if not is_stamp(found):
        return False
    before = found.string[: found.start()]
    if found["c"] or found["month"] or found["glog"]:
        return True
    return (
        not _KEYED.search(before[-20:])
        and not _MESSAGE_WORD.pattern.search(before)
        and "|" not in before[2:]
    )


@lru_cache(maxsize=256)
def _stamp_field(text: str) -> Field:
    stamp = STAMP.fullmatch(text)
    assert stamp
    return stamp_field(TIMESTAMP if has_date(stamp) else TIME_OF_DAY, stamp)


@lru_cache(maxsize=1024)
def _rank_field(*found: tuple[str | None, ...]) -> Field:
    """Node and local rank together, so that each process has a number of its own."""
    terms, constant = [], 0.0
    for position, groups in enumerate(reversed(found)):
        number, size = next(filter(None, groups), ""), 1000.0**position
        if number.isdigit():
            constant += int(number) * size
        elif number:
            terms.append((index_of(number), size))
    return Field(RANK, Formula(tuple(terms), constant))
