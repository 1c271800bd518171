"""How a trace looks on a terminal."""

import string
from dataclasses import dataclass

from runwatch.plot.viewport import Trace
from runwatch.tui.drawing.line import CURVE_INKS, Ink

LETTERS = string.ascii_uppercase[: len(CURVE_INKS)]


@dataclass(frozen=True)
class StyledTrace(Trace):
    ink: Ink = Ink.BLUE
    symbol: str = ""  # tells it apart without colour
    shows_range: bool = True
