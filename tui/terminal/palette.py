"""From what a span means to what this terminal can show of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from rich.segment import Segment
from rich.style import Style

from runwatch.tui.drawing.line import Background, Ink, Line


class Depth(Enum):
    NONE = auto()
    SIXTEEN = auto()
    INDEXED = auto()
    TRUE = auto()


# Dark and light in true colour, the same from the 256, then in 16 colours and in none.
# The curves follow Okabe and Ito's hues, which stay apart in the common colour blindnesses.
_INKS: Mapping[Ink, tuple[str, str, int, int, str, str]] = {
    Ink.TEXT: ("#c9d1dc", "#2b313b", 252, 236, "default", ""),
    Ink.STRONG: ("#f2f5f9", "#0d1117", 231, 232, "default", "bold"),
    Ink.QUIET: ("#8591a3", "#636d7c", 245, 242, "default", ""),
    Ink.FAINT: ("#3a4455", "#c2c9d4", 239, 250, "bright_black", "dim"),
    Ink.ACCENT: ("#7cc4ff", "#0a62c2", 117, 26, "cyan", "bold"),
    Ink.GOOD: ("#3fd0a4", "#00785a", 43, 29, "green", ""),
    Ink.WARNING: ("#f2c14e", "#9a6200", 221, 130, "yellow", ""),
    Ink.BAD: ("#ff7a70", "#c62f24", 203, 160, "red", "bold"),
    Ink.RANGE: ("#35608a", "#9dc1e6", 24, 110, "bright_black", "dim"),
    Ink.PACE: ("#27836e", "#6cc3aa", 29, 79, "green", ""),
    Ink.MEMORY: ("#6559ad", "#ab9fe8", 61, 147, "magenta", ""),
    Ink.STRAIN: ("#d9a93c", "#eda63a", 178, 214, "yellow", "bold"),
    Ink.BLUE: ("#5cb8ff", "#0a6ccc", 75, 26, "cyan", ""),
    Ink.ORANGE: ("#ffa94d", "#d05a00", 215, 166, "yellow", ""),
    Ink.GREEN: ("#2fb792", "#0c9670", 36, 30, "green", ""),
    Ink.PINK: ("#f08fc0", "#bd4388", 211, 162, "magenta", ""),
    Ink.YELLOW: ("#eee46a", "#857400", 228, 100, "default", ""),
    Ink.VIOLET: ("#9b8cf2", "#7059d6", 141, 98, "bright_blue", ""),
}
_BACKGROUNDS: Mapping[Background, tuple[str, str, int, int, str]] = {
    Background.PAGE: ("#10141b", "#fcfcfd", 233, 231, ""),
    Background.BAR: ("#1a202b", "#eceff4", 235, 255, ""),
    Background.TRACK: ("#202636", "#e9e8f3", 236, 254, ""),
    Background.SELECTED: ("#263246", "#d9e6f7", 237, 253, "reverse"),
    Background.MATCH: ("#75591a", "#ffe08a", 94, 222, "reverse bold underline"),
    Background.SHADE_1: ("#16283c", "#e6f1fb", 236, 195, ""),
    Background.SHADE_2: ("#1b3d5f", "#c3def6", 23, 153, ""),
    Background.SHADE_3: ("#1f5486", "#99c5ee", 24, 117, "bold"),
    Background.SHADE_4: ("#246db3", "#6aa9e4", 26, 75, "reverse"),
}
_BOLD_INKS = (Ink.STRONG, Ink.BAD)
_GAUGE_INKS = (Ink.BLUE, Ink.RANGE, Ink.FAINT)
# One character for one, so that nothing moves.
_ASCII = str.maketrans(
    "╭╮╰╯└┬┴┤─│┊━╸▁▂▃▄▅▆▇█⣿●○◆◇■▦✓✗▲•↻▸›·–−…±×←→↑↓“”’—≈≥≤",
    '+++++++|-|:==_.,-=+*#:*o!?#=+x!*R>>|-->~x<>^v""\'-~><',
)


@dataclass(frozen=True)
class Palette:
    is_dark: bool = True
    depth: Depth = Depth.TRUE
    ascii_only: bool = False

    def segments(self, line: Line) -> list[Segment]:
        styles = _styles(self.is_dark, self.depth)
        return [
            Segment(self.spelled(text), styles[ink, background])
            for text, ink, background in line
            if text
        ]

    def spelled(self, text: str) -> str:
        if not self.ascii_only:
            return text
        return text.replace(" ± ", "+/-").replace(" ±", "+-").translate(_ASCII)


def depth_of(color_system: str | None, environment: Mapping[str, str]) -> Depth:
    """`color_system` is Rich's name for what the terminal says of itself."""
    if environment.get("NO_COLOR") or color_system is None:
        return Depth.NONE
    return {"truecolor": Depth.TRUE, "256": Depth.INDEXED}.get(color_system, Depth.SIXTEEN)


def is_dark_by(environment: Mapping[str, str]) -> bool:
    """Some terminals name their colours in COLORFGBG, where 7 and 15 are white."""
    return environment.get("COLORFGBG", "").rpartition(";")[2] not in ("7", "15")


@cache
def _styles(is_dark: bool, depth: Depth) -> Mapping[tuple[Ink, Background], Style]:
    return {
        (ink, background): _style(ink, background, is_dark, depth)
        for ink in Ink
        for background in Background
    }


def _style(ink: Ink, background: Background, is_dark: bool, depth: Depth) -> Style:
    inks, backgrounds, is_bold = _INKS[ink], _BACKGROUNDS[background], ink in _BOLD_INKS
    if depth is Depth.TRUE:
        return Style(
            color=inks[:2][not is_dark], bgcolor=backgrounds[:2][not is_dark], bold=is_bold
        )
    if depth is Depth.INDEXED:
        colour, behind = (f"color({both[2:4][not is_dark]})" for both in (inks, backgrounds))
        return Style(color=colour, bgcolor=behind, bold=is_bold)
    # These keep the terminal's own background, so they suit it be it light or dark.
    if (
        background is Background.SELECTED and ink in _GAUGE_INKS
    ):  # reversed, a gauge would be upside down
        backgrounds = _BACKGROUNDS[Background.PAGE]
    if backgrounds[4].startswith("reverse"):
        return Style.parse(backgrounds[4])
    own = inks[5] if depth is Depth.NONE else inks[4] + " bold" * is_bold
    if not is_dark and depth is Depth.SIXTEEN:
        own = own.replace("cyan", "blue")
    return Style.parse(
        f"{'' if background.name.startswith('SHADE') else own} {backgrounds[4]}".strip() or "none"
    )
