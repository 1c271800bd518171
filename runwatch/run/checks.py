"""Mistakes in the user's settings."""

from collections.abc import Iterator, Sequence

from runwatch.core.errors import UsageError
from runwatch.core.names.made_up_keys import is_bookkeeping
from runwatch.core.options import Options
from runwatch.core.snapshot import RunSnapshot
from runwatch.core.text import printable
from runwatch.insight.eta.progress import BY_FLAG
from runwatch.parsers.parser import format_names
from runwatch.parsers.pattern import PatternReader
from runwatch.run.decide.roles import key_spelt
from runwatch.run.store.table import Table

_MOST_KEYS_NAMED = 30


def check_options(options: Options) -> None:
    """Refuses what is wrong whatever the log holds."""
    if options.format is not None and options.format not in format_names():
        names = ", ".join(format_names())
        raise UsageError(f"--format: there is no format {options.format!r}; there are {names}")
    if options.pattern is not None:
        PatternReader(options.pattern)


def mistakes_in(options: Options, tables: Sequence[Table]) -> tuple[str, ...]:
    """What does not fit the log so far."""
    has_lines = any(table.stretches for table in tables)
    if has_lines and not any(tables):
        if options.pattern:
            return ("--pattern matches no line",)
        if options.format and options.format != "text":
            return (f"--format {options.format} finds no record",)
    missing = [
        f"{role}={printable(key)}"
        for role, key in options.role_keys.items()
        if has_lines and not any(key_spelt(table, key) for table in tables)
    ]
    if not missing:
        return ()
    keys = list({key: 0 for table in tables for key in table.columns if not is_bookkeeping(key)})
    known = ", ".join(keys[:_MOST_KEYS_NAMED]) + (", …" if keys[_MOST_KEYS_NAMED:] else "")
    has = f"its keys are {known}" if keys else "it has no values; try --pattern"
    return tuple(f"--map {each}: the log has no such key; {has}" for each in missing)


def conflicts_in(options: Options, run: RunSnapshot) -> Iterator[str]:
    """What the user said, and the log has shown to be untrue."""
    if options.total_steps and run.progress.position and run.progress.total_source != BY_FLAG:
        yield f"--total-steps {options.total_steps} is not used: the run is past it"
    if options.gpu_memory_bytes and (run.memory.peak_bytes or 0) > options.gpu_memory_bytes:
        yield "--gpu-memory is less than the run has used"
