"""Writes a page, in the format that its file's name asks for."""

from collections.abc import Sequence
from pathlib import Path

from runwatch.core.errors import UsageError
from runwatch.core.snapshot import RunSnapshot
from runwatch.core.text import printable
from runwatch.report.page.contents import page_of
from runwatch.report.page.html import html
from runwatch.report.page.markdown import markdown
from runwatch.report.target import is_being_read, page_suffix


def write_page(runs: Sequence[RunSnapshot], path: Path, now: float) -> None:
    """Raises `UsageError` where it cannot."""
    shown, spell = printable(str(path)), {".html": html, ".md": markdown}[page_suffix(path)]
    if is_being_read(path, runs):
        raise UsageError(f"will not write a page to {shown}: it is one of the logs being read")
    text = spell(page_of(runs, now))
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write a page to {shown}: {error.strerror or error}") from error
