"""Incidents in words."""

from collections.abc import Sequence

from runwatch.core import formatting
from runwatch.core.axes import Place
from runwatch.core.snapshot import Event, EventKind, RunSnapshot, Severity
from runwatch.wording.clauses import Tone
from runwatch.wording.figures import at_step

TONES = {Severity.INFO: Tone.QUIET, Severity.WARNING: Tone.WARNING, Severity.CRITICAL: Tone.BAD}
_MARKS = {Severity.INFO: "•", Severity.WARNING: "▲", Severity.CRITICAL: "✗"}
NOUNS = {
    EventKind.DIP: "dip",
    EventKind.SLOWDOWN: "slowdown",
    EventKind.PERIODIC_PAUSE: "regular pauses",
    EventKind.RESTART: "restart",
    EventKind.NAN: "NaN loss",
    EventKind.LOSS_SPIKE: "loss spike",
    EventKind.DIVERGENCE: "divergence",
    EventKind.MEMORY_GROWTH: "memory growth",
    EventKind.HOST_MEMORY_GROWTH: "host memory growth",
    EventKind.OOM: "out of memory",
    EventKind.ERROR: "error",
    EventKind.CANCELLED: "cancelled",
    EventKind.HANG: "hang",
    EventKind.OVERFITTING: "overfitting",
    EventKind.NOT_LEARNING: "not learning",
    EventKind.SCORE_COLLAPSE: "score collapse",
    EventKind.ENTROPY_COLLAPSE: "entropy collapse",
    EventKind.KL_BLOWUP: "KL blow-up",
    EventKind.GRADIENT_EXPLOSION: "gradient explosion",
    EventKind.LOSS_SCALE_COLLAPSE: "loss scale collapse",
    EventKind.LR_ZERO: "learning rate 0",
    EventKind.INPUT_BOUND: "waiting for data",
}


def of_kind(run: RunSnapshot, *kinds: EventKind) -> Sequence[Event]:
    """In the last stage."""
    return [event for event in run.last_stage_events if event.kind in kinds]


def worst_first(events: Sequence[Event]) -> Sequence[Event]:
    """By severity, and within one severity the latest first."""
    return sorted(events, key=lambda event: event.severity.rank)[::-1]


def pressing_first(run: RunSnapshot) -> Sequence[Event]:
    """The worst first, and those of earlier stages, which are past mending, after all others."""
    return sorted(worst_first(run.events), key=lambda event: not run.is_of_last_stage(event))


def is_momentary(event: Event) -> bool:
    """Whether it has one place on an axis. Regular pauses are everywhere."""
    return event.kind is not EventKind.PERIODIC_PAUSE


def mark(event: Event) -> str:
    return "↻" if event.kind is EventKind.RESTART else _MARKS[event.severity]


def label(event: Event) -> str:
    """Its kind in a word or two, with the depth of a fall in pace."""
    noun = NOUNS[event.kind]
    if event.depth and event.kind in (EventKind.DIP, EventKind.SLOWDOWN):
        return f"{noun} −{min(event.depth, 0.99):.0%}"
    return noun


def located(event: Event, unit: str) -> str:
    return label(event) + ("" if event.step is None else f" at {at_step(event.step, unit)}")


def stage_of(event: Event, run: RunSnapshot) -> str:
    """Its stage's name, where the run has several."""
    return run.stages[event.stage].name if len(run.stages) > 1 else ""


def unit_of(event: Event, run: RunSnapshot) -> str:
    """What its step counts."""
    return (run if run.is_of_last_stage(event) else run.stages[event.stage]).progress.unit_name


def step_of(event: Event) -> str:
    return "" if event.step is None else formatting.count(event.step)


def line_of(place: Place | None, run: RunSnapshot) -> str:
    """Where the log shows it. The file is named only if the run has several."""
    if place is None or place.line is None:
        return ""
    line = f"line {place.line:,}"
    if not place.is_current:
        return f"{line} of a replaced file"
    return f"{line} of {file_name(place.source)}" if len(run.sources) > 1 else line


def file_name(source: str) -> str:
    return source.rpartition("/")[2]
