"""What a page is made of. All text in a block is plain, and each format makes it safe."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from runwatch.core.secrets import masked
from runwatch.core.snapshot import Event
from runwatch.core.text import printable
from runwatch.plot.viewport import Trace
from runwatch.wording.clauses import Clause


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Sentence:
    clauses: Sequence[Clause]
    is_strong: bool = False  # its first clause


@dataclass(frozen=True)
class Table:
    """With no headings, each row is a name and what is said of it."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    to_right: Container[int] = ()


@dataclass(frozen=True)
class Chart:
    """Each trace has a name and a point at least. Those of an overlay are of different runs."""

    title: str
    unit: str
    traces: Sequence[tuple[str, Trace]]
    events: Sequence[Event] = ()
    is_overlay: bool = False
    remark: str = ""

    @property
    def has_legend(self) -> bool:
        return len(self.traces) > 1


@dataclass(frozen=True)
class Quote:
    """Numbered lines of a log, of which one is the point."""

    lines: Sequence[tuple[int, str]]
    marked: int


@dataclass(frozen=True)
class Section:
    """One that is not open is folded away, where the format can do that."""

    title: str
    blocks: Sequence["Block"]
    remark: Clause | None = None
    is_open: bool = False
    is_listed: bool = False  # it is one of several under the heading before them


Block = Heading | Sentence | Table | Chart | Quote | Section


@dataclass(frozen=True)
class Page:
    title: str
    blocks: Sequence[Block]


def fit_to_send(text: str) -> str:
    """A secret can also stand in a path or in a run's name, which no parser has masked."""
    return masked(printable(text))
