"""Short statements that share a line, and give way to each other when it is narrow."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

SEPARATOR = " · "


class Tone(StrEnum):
    PLAIN = "plain"
    QUIET = "quiet"
    GOOD = "good"
    WARNING = "warning"
    BAD = "bad"


@dataclass(frozen=True)
class Clause:
    """`brief` says the same in less room. Of two clauses, the lighter gives way first."""

    text: str
    tone: Tone = Tone.PLAIN
    brief: str | None = None
    weight: int = 0


def sentence(clauses: Iterable[Clause]) -> str:
    return SEPARATOR.join(clause.text for clause in clauses)


def fitted(
    clauses: Sequence[Clause], width: int, measure: Callable[[str], int] = len
) -> list[Clause]:
    """The weightiest clauses that fit, in order. The first is kept even if it does not."""
    by_weight = sorted(range(len(clauses)), key=lambda at: (at > 0, -clauses[at].weight))
    kept: dict[int, Clause] = {}

    def fits(at: int, clause: Clause) -> bool:
        return measure(sentence({**kept, at: clause}.values())) <= width

    for at in by_weight:
        briefly = replace(clauses[at], text=clauses[at].brief or clauses[at].text)
        if not kept or fits(at, briefly):
            kept[at] = briefly
    for at in by_weight:
        if at in kept and fits(at, clauses[at]):
            kept[at] = clauses[at]
    return [kept[at] for at in sorted(kept)]
