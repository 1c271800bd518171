"""How a trace looks on a terminal."""

from dataclasses import dataclass

from runwatch.plot.viewport import Trace
from runwatch.tui.drawing.line import Ink


@dataclass(frozen=True)
class StyledTrace(Trace):
    ink: Ink = Ink.BLUE
    symbol: str = ""  # tells it apart without colour
    shows_range: bool = True
