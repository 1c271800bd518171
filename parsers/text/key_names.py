"""Which words before a value are its name."""

import re
from functools import lru_cache

from runwatch.core.names.words import COUNTER_WORDS, TRAINING_OR_EVALUATION
from runwatch.core.text import printable

# Keys are short, so only the end of a long stretch of text is searched.
_REACH = 120
_MOST_WORDS = 5
_MOST_LOOSE_WORDS = 3

_JOINT = re.compile(
    r"""['"]?(?:(?P<sign>\s*+(?:\.{3,}+\s*+:?|[:=][:=]?|->|=>))|(?=[\s\[(+~#]))"""
    r"""(?>(?:[\s'"\[(+~#]|(?:tensor|array|Array|(?:np\.)?float\d*|tf\.Tensor)\()*)$"""
)
_JOINING = "".join(filter(lambda each: not each.isalnum(), map(chr, range(128))))
_WORD = r"[^\W\d][\w@%./+*^-]*+"
_QUOTED = re.compile(r"""(['"])([^'"]{1,100})\1?$""")
_WORDS = re.compile(
    rf"(?:(?<![\w@%./+*^-]){_WORD}(?>(?: {_WORD})*))(?P<aside> ?\([^()]{{1,24}}\))?$"
)
_FILLERS = frozenset({"is", "was", "of", "are"})
_LINKS = _FILLERS | {
    *("a", "an", "the", "and", "at", "by", "for", "from", "in", "on", "than", "to", "with"),
    *("after", "before", "be", "has", "have", "or", "as", "into", "over", "about"),
    *("done", "finished", "completed", "complete", "ended", "none"),
}
_COUNTER_QUALIFIERS = frozenset(
    {"per", "global", "total", "max", "micro", "num", "warmup", "current", "mini", "time", "local"}
)
_QUALIFIERS = frozenset(
    {"avg", "average", "mean", "best", "total", "grad", "learning", "max", "time"}
)
_IN_UNIT = re.compile(r" in (s|ms|sec|seconds)$")


# The key or "", whether `:` or `=` joins it to its value, and the text before it.
Naming = tuple[str, bool, str]


def naming(gap: str) -> Naming:
    """Reads the text between two values from its end."""
    if len(gap) <= _REACH:
        return _naming(gap)
    key, is_explicit, unused = _naming(gap[-_REACH:])
    return key, is_explicit, gap[:-_REACH] + unused


@lru_cache(maxsize=8192)
def _naming(gap: str) -> Naming:
    # With no call such as `tensor(` in it, the joint lies after the last letter.
    start = len(gap.rstrip(_JOINING)) if gap.isascii() and "(" not in gap else 0
    joint = _JOINT.search(gap, start)
    if not joint:
        return "", False, gap
    before, sign = gap[: joint.start()], joint["sign"]
    if sign and joint[0][0] in "'\"" and (quoted := _QUOTED.search(before)):
        return printable(quoted[2]), True, before[: quoted.start()]
    before = _IN_UNIT.sub(r" (\1)", before) if " in " in before else before
    if (name := before.lstrip(" |,")).isascii() and name.isidentifier():  # as most are
        return (
            ("", False, gap) if name.lower() in _LINKS else (name, bool(sign), before[: -len(name)])
        )
    found = _WORDS.search(before)
    if not found:
        return "", False, gap
    aside = found["aside"] or ""
    words = found[0].removesuffix(aside).split(" ")
    if not sign and words[-1] in _FILLERS and len(words) > 1:
        words.pop()
    if words[-1].lower() in _LINKS or words[-1].endswith(".") or words[-1].count("/") > 3:
        return "", False, gap
    kept = _name_length(words, sign)
    unused = before[: found.start()] + " ".join(words[:-kept])
    return " ".join(words[-kept:]) + aside, bool(sign), unused


def _name_length(words: list[str], sign: str | None) -> int:
    lower = list(map(str.lower, words))
    previous = lower[-2] if len(words) > 1 else ""
    is_phase = previous in TRAINING_OR_EVALUATION
    if lower[-1] in COUNTER_WORDS and previous != "per":
        return 2 if previous in _COUNTER_QUALIFIERS else 1
    if sign == "=" or "_" in words[-1] or "." in words[-1]:
        spaced = previous in _QUALIFIERS or (previous == "loss" and sign == ":")
        return 2 if is_phase or spaced else 1
    kept = 2 if lower[-1] == "value" and "_" in previous else 1
    most = min(len(words), _MOST_WORDS if sign else _MOST_LOOSE_WORDS)
    while kept < most and lower[-kept - 1] not in _LINKS and "_" not in lower[-kept - 1]:
        kept += 1
    return kept
