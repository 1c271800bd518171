"""Plain text in aligned columns."""

from collections.abc import Container, Sequence

from runwatch.core.text import printable


def aligned(rows: Sequence[Sequence[str]], to_right: Container[int] = ()) -> list[str]:
    """Indented lines, with the columns numbered in `to_right` set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  "
        + "  ".join(
            cell.rjust(width) if at in to_right else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
            if width
        )
        for row in rows
    ]


def page(lines: Sequence[str]) -> str:
    """The lines as one text that cannot act on a terminal."""
    return "\n".join(printable(line).rstrip() for line in lines)
