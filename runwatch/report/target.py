"""Which files an export or a page may be written to."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from runwatch.core.errors import UsageError
from runwatch.core.snapshot import RunSnapshot
from runwatch.core.text import printable


def is_being_read(target: Path, runs: Sequence[RunSnapshot]) -> bool:
    sources = (source for run in runs for source in run.sources)
    names = [name for source in sources for name in (source.name, source.path) if name]
    for name in names + ["/dev/stdin"] * ("stdin" in names):
        with suppress(OSError, RuntimeError, ValueError):
            if Path(name).resolve() == target.resolve() or target.samefile(name):
                return True
    return False


def export_suffix(path: Path) -> str:
    """Raises `UsageError` unless it names a format."""
    if (suffix := path.suffix.lower()) not in (".csv", ".jsonl"):
        shown = printable(str(path))
        raise UsageError(f"cannot export to {shown}: the name must end in .csv or .jsonl")
    return suffix


def page_suffix(path: Path) -> str:
    """Raises `UsageError` unless a page can go there, which is best known before a long wait."""
    start = f"cannot write a page to {printable(str(path))}"
    if (suffix := path.suffix.lower()) not in (".html", ".md"):
        raise UsageError(f"{start}: the name must end in .html or .md")
    with suppress(OSError):  # the write itself will say what is wrong
        if path.exists() and not path.is_file():
            raise UsageError(f"{start}: it is not a regular file")
    return suffix
