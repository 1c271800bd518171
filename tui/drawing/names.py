"""Names that stand together, cut where they are alike and not where they differ."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

from runwatch.tui.drawing.line import abridged, cells

_TOKEN = re.compile(r"\d+(?:\.\d+)?(?:e-?\d+)?|[^\W\d_]+|.", re.DOTALL)
_MOST_ROUNDS = 3
# In less room, a cut part keeps its start and the sign before the next value: ` hi…=`.
_LEAST_FOR_BOTH_ENDS = 9
_GROUP = re.compile(r"\b([a-zA-Z])[a-zA-Z_]++([/.])(?=\D)")
_SHORT_FORMS = {
    "validation": "val",
    "evaluation": "eval",
    "evaluating": "eval",
    "training": "train",
    "testing": "test",
    "accuracy": "acc",
    "learning rate": "lr",
}
_LONG_WORDS = re.compile(
    rf"(?<![a-z])(?:{'|'.join(_SHORT_FORMS).replace(' ', '[ _]')})(?![a-z])",
    re.IGNORECASE | re.ASCII,
)

# A word wherever it stands, but a number in its place: `seed=2` says nothing about `layers=2`.
_Token = tuple[str, int | None]


@lru_cache(32)
def told_apart(names: tuple[str, ...], width: int) -> Mapping[str, str]:
    """Each name in `width` cells at most."""
    shown = {name: name for name in names}
    families = _grouped(shown, lambda name: "".join(_TOKEN.findall(name)[:1]))
    for _ in range(_MOST_ROUNDS):
        for family in families:
            shown |= _cut(family, width)
        # Those that still look alike have more in common than their whole family has.
        families = [alike for alike in _grouped(shown, shown.__getitem__) if len(alike) > 1]
    return shown


def short_name(name: str, width: int, among: Sequence[str] = ()) -> str:
    """Long words take their usual short forms. Then `train/loss` becomes `t/loss`, then `loss`.

    The groups go altogether only if no other name `among` those listed ends in the same way.
    """
    if cells(name) <= width:
        return name
    brief = _LONG_WORDS.sub(lambda word: _SHORT_FORMS[word[0].lower().replace("_", " ")], name)
    if brief != name and brief not in among:
        return short_name(brief, width, [*among, brief] if among else ())
    initialled, bare = name, _GROUP.sub("", name)
    while cells(initialled) > width and _GROUP.search(initialled):  # the outermost says least
        initialled = _GROUP.sub(r"\1\2", initialled, count=1)
    is_unique = cells(initialled) > width and sum(other.endswith(bare) for other in among) == 1
    return abridged(bare if is_unique else initialled, width)


def _grouped(names: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return list(groups.values())


def _cut(family: Sequence[str], width: int) -> dict[str, str]:
    too_long = [name for name in family if cells(name) > width]
    if len(family) == 1 or not too_long:
        return {name: abridged(name, width) for name in too_long}
    shared = set.intersection(*(set(_tokens(name)) for name in family))
    return {name: _without(shared, name, width) for name in too_long}


def _tokens(name: str) -> list[_Token]:
    found = enumerate(_TOKEN.findall(name))
    return [(text, at if text[0].isdigit() else None) for at, text in found]


def _without(shared: set[_Token], name: str, width: int) -> str:
    """The longest of its shared parts gives way first."""
    parts = [
        (is_shared, "".join(text for text, _ in tokens))
        for is_shared, tokens in groupby(_tokens(name), shared.__contains__)
    ]
    rooms = [cells(text) for _, text in parts]
    yielding = [at for at, (is_shared, _) in enumerate(parts) if is_shared]
    for _ in range(sum(rooms) - width if yielding else 0):
        longest = max(yielding, key=rooms.__getitem__)
        rooms[longest] = max(rooms[longest] - 1, 1)
    kept = (_shortened(text, room) for (_, text), room in zip(parts, rooms, strict=True))
    return abridged("".join(kept), width)


def _shortened(text: str, room: int) -> str:
    if cells(text) <= room or not 3 < room < _LEAST_FOR_BOTH_ENDS or not text.isascii():
        return abridged(text, room)
    return f"{text[: room - 2]}…{text[-1]}"
