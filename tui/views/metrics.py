"""The list of a run's metrics, and how each looks on a chart."""

from collections import Counter
from collections.abc import Mapping, Sequence

from runwatch.core.roles import Role
from runwatch.core.snapshot import RunSnapshot
from runwatch.tui.chart.style import LETTERS, StyledTrace
from runwatch.tui.drawing.box import SIDES, aside, box, title
from runwatch.tui.drawing.gauges import sparkline
from runwatch.tui.drawing.line import (
    CURVE_INKS,
    Background,
    Ink,
    Line,
    Span,
    abridged,
    cells,
    on,
    padded,
)
from runwatch.tui.drawing.names import short_name, told_apart
from runwatch.wording import pace
from runwatch.wording.metrics import (
    BOOKKEEPING,
    is_from_zero,
    is_measured,
    is_spare,
    keys_of,
    latest,
    listed,
    together,
)

_LEAST_SPARKLINE, _LEAST_VALUE_WIDTH = 4, 6
# With more of the names cut than this, they get the room of the sparklines.
_MOST_CUT_SHARE = 0.25
_NOISELESS = (*BOOKKEEPING, Role.LR, Role.MEMORY)
# Smoothing a few readings would only blur their dips.
_MOST_UNSMOOTHED_READINGS = 500
# One colour is left for the chosen metric.
MOST_PICKED = len(CURVE_INKS) - 1


def traces(run: RunSnapshot, name: str, picked: Sequence[str] = ()) -> list[StyledTrace]:
    """A metric's own trace, then those picked, or else the other loss if it is one of the two."""
    if picked:
        marks = _marks(picked, name)
        return [
            StyledTrace(
                listed(run)[each],
                marks[each].ink,
                marks[each].text,
                shows_range=each == name,  # several would run together
                is_smoothed=_is_noisy(run, each),
            )
            for each in dict.fromkeys([name, *picked])
        ]
    charted = together(run, name)
    if len(charted) > 1:
        return [
            StyledTrace(series)
            if series is run.series_for(Role.LOSS)
            else StyledTrace(series, Ink.ORANGE, "•", is_smoothed=False)
            for series in charted
        ]
    (series,) = charted
    is_noisy = _is_noisy(run, name)
    return [StyledTrace(series, is_smoothed=is_noisy, is_from_zero=is_from_zero(run, name))]


def _is_noisy(run: RunSnapshot, name: str) -> bool:
    if name == pace.name(run):  # its spans have steadied it
        return False
    if is_measured(run, name):
        return len(listed(run)[name]) > _MOST_UNSMOOTHED_READINGS
    if name in keys_of(run, [Role.EVAL_LOSS]):
        return run.series_for(Role.LOSS) is None
    return name not in keys_of(run, _NOISELESS)


def _marks(picked: Sequence[str], chosen: str) -> dict[str, Span]:
    """In the order of picking, so that no curve changes its colour as the choice moves."""
    names = dict.fromkeys([*picked, chosen])
    return dict(zip(names, map(Span, LETTERS, CURVE_INKS), strict=False))


def panel(
    run: RunSnapshot,
    names: Sequence[str],
    rows: range,
    chosen: int,
    picked: Sequence[str],
    filter_text: str,
    size: tuple[int, int],
) -> list[Line]:
    series, width = listed(run), size[0] - SIDES
    values = {at: latest(run, series[names[at]]) for at in rows}
    value_width = max([_LEAST_VALUE_WIDTH, *map(len, values.values())])
    marks = _marks(picked, names[chosen]) if picked and names else {}
    room = width - 1 - (2 if marks else 0)
    longest = max((cells(names[at]) for at in rows), default=0)
    spark_width = max(room - longest - value_width - 2, _LEAST_SPARKLINE)
    text_width = room - spark_width - 1
    shown = {names[at]: value for at, value in values.items()}
    labels = _labels(shown, text_width, names)
    if sum("…" in label for label in labels.values()) > _MOST_CUT_SHARE * len(labels):
        spark_width, text_width = 0, room
        labels = _labels(shown, text_width, names)
    lines = []
    for at, value in values.items():
        is_chosen = at == chosen
        ink = Ink.QUIET if is_spare(run, names[at]) else Ink.TEXT
        name = Span(labels[names[at]], Ink.STRONG if is_chosen else ink)
        mark = marks.get(names[at], Span("", Ink.BLUE if is_chosen else Ink.RANGE))
        line = [
            Span("▸" if is_chosen else " ", Ink.ACCENT),
            *padded([mark] if names[at] in picked else [], 2 if marks else 0),
            *padded([name], text_width - len(value) - 1),
            Span(f" {value}", Ink.BAD if value in ("NaN", "inf", "-inf") else name.ink),
            Span(f" {sparkline(series[names[at]], spark_width)}" if spark_width else "", mark.ink),
        ]
        lines.append(on(Background.SELECTED, line) if is_chosen else line)
    place = f"{chosen + 1} of {len(names)}" if len(rows) < len(names) else ""
    top = title("Metrics"), [Span(f"/{filter_text}", Ink.ACCENT)] if filter_text else []
    return box(lines, size, top, ([], aside(place)))


def _labels(values: Mapping[str, str], width: int, among: Sequence[str]) -> dict[str, str]:
    """Each name gets the room that its own value leaves, so one long value cuts no other name."""
    rooms = {
        name: width - 1 - max(len(value), _LEAST_VALUE_WIDTH) for name, value in values.items()
    }
    labels = {name: short_name(name, room, among) for name, room in rooms.items()}
    for name in (name for name, label in labels.items() if "…" in label):
        # Better a cut in what it shares with its like, if one is enough and its start remains.
        apart = told_apart(tuple(values), rooms[name])[name]
        if apart != abridged(name, rooms[name]) and apart.count("…") == 1 and apart[0] != "…":
            labels[name] = apart
    counts = Counter(labels.values())
    alike = tuple(name for name, label in labels.items() if counts[label] > 1)
    return {**labels, **told_apart(alike, min((rooms[name] for name in alike), default=0))}
