"""What a text must hold for a regular expression to match in it, read from the expression."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# A case-folded text is seen as pieces: runs of letters, and runs of other characters.
_PIECE = re.compile(r"[a-z]+|[^a-z\s]+")
# One of these stands in a piece that has a space put on each side: ` loss` opens a word.
Clue = frozenset[str]

_TOKEN = re.compile(
    r"(?:(?P<open>\((?:\?(?:P<\w+>|<?[=!]|[:>]|[a-z-]+:?|\(\w+\)|P=\w+))?)|(?P<close>\))|(?P<bar>\|)"
    r"|\[(?P<members>\^?\]?(?:\\.|[^\]\\])*)\]|\\(?P<escaped>\W)|(?P<edge>[$^]|\\[bsWd])"
    r"|(?P<literal>[^][(){}|\\.^$?*+]+(?![?*+{])|[^][(){}|\\.^$?*+])"
    r"|\\(?:x..|u.{4}|U.{8}|N\{.*?\}|\d+|.)|.)"
    r"(?P<repeat>(?:[?*+]|\{\d*,?\d*\})[?+]?)?",
    re.DOTALL,
)
_OPTIONAL = re.compile(r"[?*]|\{(?![1-9])")
# Their text need not be there: what must not match, a condition, and a reference.
_UNSURE_GROUPS = ("(?!", "(?<!", "(?(", "(?P=")
_LOOKAROUNDS = ("(?=", "(?<=")
_LISTED_MEMBERS = re.compile(r"-?(?!\^)[^\\-]*-?")
_COMMENTED = re.compile(r"\(\?(?:#|[a-z]*x)")
# What stands in a literal text for the end of a word, and for anything at all.
_EDGE, _ANY = " ", "\n"


class _Either(NamedTuple):
    branches: list[list["_Part"]]


_Part = str | _Either


def clues_of(source: str) -> list[set[Clue]]:
    """For each alternative, the clues that a text must all have. Any doubt gives no clue."""
    if _COMMENTED.search(source):
        return [set()]
    branches, _ = _branches(_TOKEN.finditer(source))
    return [set(_clues_in([_ANY, *branch, _ANY])) for branch in branches]


def _branches(tokens: Iterator[re.Match[str]]) -> tuple[list[list[_Part]], str]:
    """Of a group, up to its closing bracket, and how that is repeated."""
    branches: list[list[_Part]] = [[]]
    for token in tokens:
        repeat = token["repeat"] or ""
        if token["close"]:
            return branches, repeat
        if token["bar"]:
            branches.append([])
            continue
        if opening := token["open"]:
            inner, repeat = _branches(tokens)
            parts = _group(opening, inner)
        else:
            parts = _single(token)
        if _OPTIONAL.match(repeat):
            parts = [_ANY]
        elif repeat and not parts[:1] == parts[-1:] == [_EDGE]:
            parts = [_ANY, *parts, _ANY]
        branches[-1] += parts
    return branches, ""


def _single(token: re.Match[str]) -> list[_Part]:
    if (members := token["members"]) and _LISTED_MEMBERS.fullmatch(members):
        either = _Either([[member.casefold()] for member in members])
        return [either] if any(map(str.isalpha, members)) else [_EDGE, either, _EDGE]
    return [(token["literal"] or token["escaped"] or (_EDGE if token["edge"] else _ANY)).casefold()]


def _group(opening: str, branches: list[list[_Part]]) -> list[_Part]:
    if opening.startswith(_UNSURE_GROUPS):
        return [_ANY]
    parts: list[_Part] = branches[0] if len(branches) == 1 else [_Either(branches)]
    return [_ANY, *parts, _ANY] if opening in _LOOKAROUNDS else parts


def _clues_in(parts: list[_Part]) -> list[Clue]:
    """The first and the last part tell what stands around the others."""
    texts = [part if isinstance(part, str) else _ANY for part in parts]
    literal, clues = "".join(texts), []
    for piece in _PIECE.finditer(literal):
        text = piece[0]
        if _is_letter(text[0]):
            before, after = _edge(literal[piece.start() - 1]), _edge(literal[piece.end()])
            text = (before + text + after).strip(_ANY)
        if len(text) > 1 or not _is_letter(text):  # nearly every text has any one letter
            clues.append(Clue([text]))
    for at, part in enumerate(parts):
        if isinstance(part, _Either):
            before, after = _edge(texts[at - 1][-1]), _edge(texts[at + 1][0])
            own = (_clues_in([before, *branch, after]) for branch in part.branches)
            best = [min(each, key=_frequency, default=Clue()) for each in own]
            clues += [Clue().union(*best)] if all(best) else []
    return clues


def _is_letter(character: str) -> bool:
    return "a" <= character <= "z"


def _edge(neighbour: str) -> str:
    return _ANY if neighbour == _ANY or _is_letter(neighbour) else _EDGE


def _frequency(clue: Clue) -> float:
    """A guess: each further character makes a text five times as rare."""
    return sum(0.2 ** len(text) for text in clue)
