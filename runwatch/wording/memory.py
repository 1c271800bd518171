"""What is said about memory, on the accelerator and on the host."""

from collections.abc import Iterator

from runwatch.core import formatting
from runwatch.core.process import LimitSource
from runwatch.core.snapshot import Memory, RunSnapshot, State
from runwatch.wording import figures
from runwatch.wording.clauses import Clause, Tone


def usage(used_bytes: float, capacity_bytes: float | None, is_inferred: bool = False) -> str:
    """`3.2 / 16.0 GiB`"""
    used = formatting.gibibytes(used_bytes)
    if not capacity_bytes:
        return used
    capacity = figures.about(is_inferred) + formatting.gibibytes(capacity_bytes)
    return f"{used.removesuffix(' GiB')} / {capacity}"


def host(run: RunSnapshot) -> list[Clause]:
    """What it uses now, or used when it was last seen, and the share of its limit."""
    if run.process is None or (use := run.process.memory) is None:
        return []
    capacity = run.host_memory.capacity_bytes
    used = figures.about(use.is_from_slurm) + usage(use.used_bytes, capacity)
    clauses = [Clause(f"host {used}", brief=f"host {used.replace(' / ', '/')}")]
    return clauses + ([Clause(figures.percent(use.used_bytes / capacity))] if capacity else [])


def host_outlook(run: RunSnapshot) -> Iterator[Clause]:
    """The most pressing first."""
    figure, process = run.host_memory, run.process
    if process is None or process.memory is None:
        return
    if not process.is_alive:
        yield Clause("host as last seen", Tone.QUIET, "as last seen")
        return
    yield from growth(figure, run, "host ")
    if figure.headroom_bytes is not None:
        left = formatting.gibibytes(figure.headroom_bytes)
        if figure.is_thin:
            yield Clause(f"host headroom only {left}", Tone.WARNING, f"only {left} left")
        else:
            yield Clause(f"host headroom {left}", brief=f"{left} free")
    if process.memory.is_from_slurm:
        yield Clause("as Slurm counts it", Tone.QUIET)
    elif figure.capacity_source not in (None, LimitSource.MACHINE):
        yield Clause(f"limit set by {figure.capacity_source}", Tone.QUIET)


def growth(figure: Memory, run: RunSnapshot, whose: str = "") -> Iterator[Clause]:
    if figure.runs_out_at_step is not None and run.state is State.RUNNING:
        near = figures.at_step(round(figure.runs_out_at_step), run.progress.unit_name)
        if figure.runs_out_before_end is False:
            yield Clause(f"{whose}rising, but lasts to the end", Tone.WARNING, f"{whose}rising")
        else:
            yield Clause(f"{whose}runs out near {near}", Tone.BAD, f"{whose}running out")
    elif figure.growth_bytes_per_step:
        yield Clause(f"{whose}rising", Tone.WARNING)
