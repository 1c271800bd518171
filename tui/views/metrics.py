"""Which metrics a run lists and charts, and the list itself."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from runwatch.core.roles import Role
from runwatch.core.series import Series
from runwatch.core.snapshot import Event, EventKind, RunSnapshot
from runwatch.tui.chart.style import StyledTrace
from runwatch.tui.drawing.box import SIDES, aside, box, title
from runwatch.tui.drawing.gauges import sparkline
from runwatch.tui.drawing.line import Background, Ink, Line, Span, abridged, cells, on, padded
from runwatch.wording import figures

_PACE_EVENTS = (EventKind.DIP, EventKind.SLOWDOWN, EventKind.PERIODIC_PAUSE)
_LOSS_EVENTS = (EventKind.NAN, EventKind.LOSS_SPIKE, EventKind.DIVERGENCE, EventKind.RESTART)
_BOOKKEEPING = (Role.STEP, Role.CLOCK, Role.EPOCH, Role.TOKENS)
_NOISELESS = (*_BOOKKEEPING, Role.LR, Role.MEMORY)
_TELLING = (Role.LOSS, Role.EVAL_LOSS, Role.SCORE, Role.LR, Role.GRAD_NORM)
_GROUP = re.compile(r"\b([a-zA-Z])[a-zA-Z_]++([/.])(?=\D)")
_LEAST_SPARKLINE, _LEAST_VALUE_WIDTH = 4, 6
# Smoothing a few rates would only blur their dips.
_MOST_UNSMOOTHED_RATES = 500


def pace_name(run: RunSnapshot) -> str:
    """Marked as inferred, since the pace is worked out from the clock rather than logged."""
    return f"~{figures.plural_of(run.progress.unit_name)}/s"


class _WithSpares(Mapping[str, Series]):
    """A spare number is worked out only when it is looked up, so the two are not merged."""

    def __init__(self, own: Mapping[str, Series], spare: Mapping[str, Series]) -> None:
        self._homes = dict.fromkeys(own, own) | {name: spare for name in spare if name not in own}

    def __getitem__(self, name: str) -> Series:
        return self._homes[name][name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._homes)

    def __len__(self) -> int:
        return len(self._homes)


@lru_cache(2)
def listed(run: RunSnapshot) -> Mapping[str, Series]:
    """The metrics that have points, the measured pace after the most telling, then the spares."""
    items = [(name, series) for name, series in run.metrics.items() if len(series)]
    if run.throughput.rates:
        telling = _keys(run, _TELLING)
        at = next((at for at, (name, _) in enumerate(items) if name not in telling), len(items))
        items.insert(at, (pace_name(run), replace(run.throughput.rates, name=pace_name(run))))
    items += [(series.name, series) for series in _measured(run)]
    return _WithSpares(dict(items), run.spare_metrics)


def _measured(run: RunSnapshot) -> list[Series]:
    process = run.process
    return list(filter(None, (process.gpu_percent, process.memory_gib))) if process else []


def is_measured(run: RunSnapshot, name: str) -> bool:
    return name in (pace_name(run), *(series.name for series in _measured(run)))


def is_spare(run: RunSnapshot, name: str) -> bool:
    return name in run.spare_metrics and name not in run.metrics


def traces(run: RunSnapshot, name: str) -> list[StyledTrace]:
    """A metric's own trace, and after it the other loss if it is one of the two."""
    series = listed(run)[name]
    if is_measured(run, name):
        return [
            StyledTrace(series, is_smoothed=len(series) > _MOST_UNSMOOTHED_RATES, is_from_zero=True)
        ]
    loss, held_out = run.series_for(Role.LOSS), run.series_for(Role.EVAL_LOSS)
    if not (loss and held_out and loss is not held_out and series in (loss, held_out)):
        is_noisy, is_lr = name not in _keys(run, _NOISELESS), name in _keys(run, [Role.LR])
        return [StyledTrace(series, is_smoothed=is_noisy, is_from_zero=is_lr)]
    pair = [StyledTrace(loss), StyledTrace(held_out, Ink.ORANGE, "•", is_smoothed=False)]
    return pair if series is loss else pair[::-1]


def others(run: RunSnapshot, names: Sequence[str], chosen: str | None) -> list[str]:
    """What is worth a small chart beside the chosen metric, from the next one on."""
    if chosen is None:
        return []
    series, at = listed(run), names.index(chosen)
    dull = _keys(run, _BOOKKEEPING) | {trace.series.name for trace in traces(run, chosen)}
    if run.series_for(Role.LOSS):
        dull |= _keys(run, [Role.EVAL_LOSS])
    after = [name for name in (*names[at + 1 :], *names[:at]) if name not in dull]
    after = [name for name in after if not is_spare(run, name)]
    most_charts = 16  # more than any screen holds; looking at every metric would cost too much
    return [name for name in after[:most_charts] if series[name].min != series[name].max]


def showing(run: RunSnapshot, event: Event) -> str | None:
    """The metric in which an event can be seen."""
    if event.metric or event.kind in _PACE_EVENTS:
        wanted = {event.metric or pace_name(run)}
    elif event.kind in (EventKind.MEMORY_GROWTH, EventKind.OOM):
        wanted = _keys(run, [Role.MEMORY])
    else:
        wanted = _keys(run, [Role.LOSS]) if event.kind in _LOSS_EVENTS else set()
    return next((name for name in wanted if name in listed(run)), None)


def panel(
    run: RunSnapshot,
    names: Sequence[str],
    rows: range,
    chosen: int,
    filter_text: str,
    size: tuple[int, int],
) -> list[Line]:
    series, width = listed(run), size[0] - SIDES
    values = {at: figures.latest(series[names[at]]) for at in rows}
    value_width = max([_LEAST_VALUE_WIDTH, *map(len, values.values())])
    room = width - 1 - value_width - 2
    name_width = min(max((cells(names[at]) for at in rows), default=0), room - _LEAST_SPARKLINE)
    lines = []
    for at, value in values.items():
        is_chosen = at == chosen
        ink = Ink.QUIET if is_spare(run, names[at]) else Ink.TEXT
        name = Span(short_name(names[at], name_width, names), Ink.STRONG if is_chosen else ink)
        line = [
            Span("▸" if is_chosen else " ", Ink.ACCENT),
            *padded([name], name_width),
            Span(f" {value:>{value_width}} ", Ink.BAD if value in ("NaN", "inf") else name.ink),
            Span(
                sparkline(series[names[at]], room - name_width),
                Ink.BLUE if is_chosen else Ink.RANGE,
            ),
        ]
        lines.append(on(Background.SELECTED, line) if is_chosen else line)
    place = f"{chosen + 1} of {len(names)}" if len(rows) < len(names) else ""
    top = title("Metrics"), [Span(f"/{filter_text}", Ink.ACCENT)] if filter_text else []
    return box(lines, size, top, ([], aside(place)))


def short_name(name: str, width: int, among: Sequence[str] = ()) -> str:
    """The groups before a name give way first: `train/loss` to `t/loss`, then to `loss`.

    They go altogether only if no other name `among` those listed ends in the same way.
    """
    if cells(name) <= width:
        return name
    initialled, bare = _GROUP.sub(r"\1\2", name), _GROUP.sub("", name)
    is_unique = cells(initialled) > width and sum(other.endswith(bare) for other in among) == 1
    return abridged(bare if is_unique else initialled, width)


def _keys(run: RunSnapshot, roles: Sequence[Role]) -> set[str]:
    return {run.roles[role].key for role in roles if role in run.roles}
