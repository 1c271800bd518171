"""`--explain`: how a log was understood, and how to say otherwise."""

import textwrap
from collections.abc import Iterator

from runwatch.core import formatting
from runwatch.core.roles import Role
from runwatch.core.snapshot import Kind, RunSnapshot
from runwatch.core.text import shortened
from runwatch.report.columns import aligned, page
from runwatch.wording import events, figures

_WIDTH = 100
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
    return f"{total} {progress.unit}s{_origin(progress.total_source)}"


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


def _skips(run: RunSnapshot) -> Iterator[tuple[str, str, str]]:
    for skip in run.skips:
        yield events.line_of(skip.place, run), skip.reason, shortened(skip.text, _WIDTH)
    if run.skipped_lines > len(run.skips) > 0:
        yield f"and {run.skipped_lines - len(run.skips):,} more", "", ""


def _wrapped(names: list[str]) -> list[str]:
    lines = textwrap.wrap(", ".join(names), _WIDTH, break_long_words=False, break_on_hyphens=False)
    return [f"  {line}" for line in lines]
