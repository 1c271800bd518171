"""`--explain`: how a log was understood, and how to say otherwise."""

from collections.abc import Iterator, Sequence

from runwatch.core import formatting
from runwatch.core.decisions import KindDecision
from runwatch.core.roles import Role
from runwatch.core.snapshot import Kind, RunSnapshot
from runwatch.core.text import shortened
from runwatch.report.columns import aligned, page
from runwatch.wording import events, figures, stages

_WIDTH = 100
# Beyond these, what is left is counted.
MOST_KINDS, MOST_FALLS, MOST_STAGES, MOST_SPARE_NAMES = 40, 30, 30, 60
_MOST_NAMES_OF_A_KIND = 24
_OVERRIDES = (
    ("--map ROLE=KEY", "give a role to another key"),
    ("--pattern REGEX", "read lines by named groups, as in 'it (?P<step>\\d+) L=(?P<loss>\\S+)'"),
    ("--format NAME", "read the log as that format"),
    ("--total-steps N", "set the total"),
    ("--gpu-memory SIZE", "set the capacity, as 80GiB or H100"),
)


def explanation(snapshot: RunSnapshot) -> str:
    sections = {
        snapshot.name: aligned(list(_overview(snapshot))),
        "Mistakes in the settings": [f"  {mistake}" for mistake in snapshot.mistakes],
        "Roles": aligned(list(_roles(snapshot))) if snapshot.kind is Kind.TRAINING else [],
        "Keys": _wrapped(list(snapshot.metrics)),
        "Spare numbers, which can be charted or given a role": _wrapped(
            _first(list(snapshot.spare_metrics), MOST_SPARE_NAMES)
        ),
        "Kinds of line": list(_kinds(snapshot)),
        "Falls of a counter": _falls(snapshot),
        "Stages": _stages(snapshot),
        "Skipped lines": aligned(list(_skips(snapshot))),
        "Notes": [f"  {hint}" for hint in snapshot.hints],
        "To override, by flag or in runwatch.toml": aligned(_OVERRIDES),
    }
    lines = [line for title, body in sections.items() if body for line in ("", title, *body)]
    return page(lines[1:])


def _overview(run: RunSnapshot) -> Iterator[tuple[str, str]]:
    for source in run.sources:
        yield "source", source.name
    yield "format", run.format or "not recognised"
    yield "read", f"{formatting.plural(run.records, 'record')}, {run.skipped_lines:,} skipped"
    state = figures.about(run.state_is_inferred) + run.state
    yield "state", f"{state}: {run.reason}" if run.reason else state
    if run.sweep is not None:
        yield "kind", "a sweep: its rows are configurations, not steps"
        yield "parameters", ", ".join(run.sweep.parameters)
        yield "measurements", ", ".join(run.sweep.measurements)
    elif run.kind is Kind.TEXT:
        yield "kind", "text: no metrics were found"
    else:
        yield "total", _total(run)
        yield "capacity", _capacity(run)


def _total(run: RunSnapshot) -> str:
    progress = run.progress
    if progress.end is None:
        return "unknown; give --total-steps"
    total = f"{figures.about(progress.total_is_inferred)}{formatting.count(progress.end)}"
    return f"{total} {figures.plural_of(progress.unit_name)}{_origin(progress.total_source)}"


def _capacity(run: RunSnapshot) -> str:
    memory = run.memory
    if memory.capacity_bytes is None:
        return "unknown; give --gpu-memory"
    size = figures.about(memory.capacity_is_inferred) + formatting.gibibytes(memory.capacity_bytes)
    return size + _origin(memory.capacity_source)


def _origin(source: str | None) -> str:
    return f" (source: {source})" if source else ""


def _roles(run: RunSnapshot) -> Iterator[tuple[str, str, str, str]]:
    for role in Role:
        if role_key := run.roles.get(role):
            yield role, role_key.key, role_key.unit or "", role_key.reason
        elif role is Role.CLOCK and run.throughput.is_timed_on_arrival:
            yield role, "-", "", "no key fits, so lines are timed as they arrive"
        elif role is Role.MEMORY and run.memory.is_from_device:
            yield role, "-", "", "no key fits, so the GPU's driver is asked"
        else:
            yield role, "-", "", "no key fits"


def _kinds(run: RunSnapshot) -> Iterator[str]:
    """In the log's order. Where there are too many, records and the commonest are kept."""
    ranked = sorted(run.line_kinds, key=lambda kind: (not kind.is_record, -kind.count))
    kept = set(ranked[:MOST_KINDS])
    shown = [kind for kind in run.line_kinds if kind in kept]
    headings = aligned([_kind_heading(kind, run) for kind in shown], [1])
    for kind, heading in zip(shown, headings, strict=True):
        yield heading
        names = _first(kind.names, _MOST_NAMES_OF_A_KIND)
        yield from (f"    {line}" for line in _wrapped(names))
    if rest := ranked[MOST_KINDS:]:
        lines = formatting.plural(sum(kind.count for kind in rest), "line")
        yield f"  and {formatting.plural(len(rest), 'more kind')}, of {lines}"
    if run.rare_lines:
        yield f"  and {formatting.plural(run.rare_lines, 'line')} with numbers that do not recur"


def _kind_heading(kind: KindDecision, run: RunSnapshot) -> tuple[str, str, str]:
    verdict = f"{'a record' if kind.is_record else 'no record'}: {kind.reason}"
    label = f" (“{shortened(kind.label, _WIDTH // 2)}”)" if kind.label else ""
    return events.line_of(kind.place, run), f"{kind.count:,}×", verdict + label


def _falls(run: RunSnapshot) -> list[str]:
    rows = [
        (events.line_of(fall.place, run), f"{fall.count:,}×", f"{fall.fall}: {fall.reason}")
        for fall in run.falls[:MOST_FALLS]
    ]
    rest = sum(fall.count for fall in run.falls[MOST_FALLS:])
    return aligned(rows, [1]) + ([f"  and {rest:,} more"] if rest else [])


def _stages(run: RunSnapshot) -> list[str]:
    if len(run.stages) < 2:
        return []
    rows = []
    for stage in run.stages[:MOST_STAGES]:
        row = stages.row(stage)
        state = f"{row.state.text}: {stage.reason}" if stage.reason else row.state.text
        rows.append((events.line_of(stage.place, run), stage.name, row.length, state))
    rest = len(run.stages) - MOST_STAGES
    return aligned(rows) + ([f"  and {rest:,} more"] if rest > 0 else [])


def _first(names: Sequence[str], most: int) -> list[str]:
    return [*names[:most], *([f"and {len(names) - most:,} more"] if names[most:] else [])]


def _skips(run: RunSnapshot) -> Iterator[tuple[str, str, str]]:
    for skip in run.skips:
        yield events.line_of(skip.place, run), skip.reason, shortened(skip.text, _WIDTH)
    if run.skipped_lines > len(run.skips) > 0:
        yield f"and {run.skipped_lines - len(run.skips):,} more", "", ""


def _wrapped(names: list[str]) -> list[str]:
    """Broken only between names, so that each can be copied whole."""
    lines: list[str] = []
    for name in (*(f"{name}," for name in names[:-1]), *names[-1:]):
        if lines and len(lines[-1]) + len(name) < _WIDTH:
            lines[-1] += f" {name}"
        else:
            lines.append(f"  {name}")
    return lines
