"""A page as Markdown. A word that could be taken for markup, a link or a mention is set as code."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

import numpy as np

from runwatch.plot import plotter
from runwatch.report.page.blocks import (
    Block,
    Chart,
    Heading,
    Page,
    Quote,
    Section,
    Sentence,
    Table,
    fit_to_send,
)
from runwatch.report.page.drawing import Stroke, drawing
from runwatch.wording import events
from runwatch.wording.clauses import SEPARATOR

# With its labels, a chart fits the comment box of a pull request.
_CHART_CELLS = 64, 11
_LETTERS_PER_CURVE = 2
# A backslash would do for markup, but stops neither `@name` nor an address from becoming a link.
# A chat also links a bare host, and takes `train.py` for one.
_ACTIVE = re.compile(r"[\\`*\[\]<>&|@$]|#.|.~|:\D|www\.|\w\.[^\W\d_]{2}|(?<![^\W_])_|_(?![^\W_])")
_STARTS_A_BLOCK = re.compile(r"[-+#=]|\d+[.)]")


def markdown(page: Page) -> str:
    return "\n\n".join([f"# {_text(page.title)}", *_parts(page.blocks, 2)]) + "\n"


def _parts(blocks: Sequence[Block], level: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading():
                yield f"{'#' * level} {_text(block.text)}"
            case Sentence():
                yield _sentence(block)
            case Table():
                yield _table(block)
            case Chart():
                yield _fenced(list(_chart(block)))
            case Quote():
                yield _quote(block)
            case Section():
                yield f"{'#' * (level + block.is_listed)} {_text(block.title)}"
                yield from _parts(block.blocks, level + block.is_listed + 1)


def _text(text: str) -> str:
    words = fit_to_send(text).split()
    return " ".join(_code(word) if _ACTIVE.search(word) else word for word in words)


def _code(word: str) -> str:
    ticks, gap = _ticks(word, 1), " " * ("`" in word)
    return f"{ticks}{gap}{word}{gap}{ticks}"


def _ticks(text: str, least: int) -> str:
    """More than stand together anywhere in the text."""
    return "`" * max([least, *(len(found) + 1 for found in re.findall("`+", text))])


def _fenced(lines: Sequence[str]) -> str:
    text = "\n".join(line.rstrip() for line in lines)
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _sentence(sentence: Sentence) -> str:
    first, *rest = (_text(clause.text) for clause in sentence.clauses)
    if sentence.is_strong:
        first = f"**{first}**"
    elif start := _STARTS_A_BLOCK.match(first):
        first = f"{start[0][:-1]}\\{first[start.end() - 1 :]}"
    return SEPARATOR.join([first, *rest])


def _table(table: Table) -> str:
    def row(cells: Sequence[str]) -> str:
        return "| " + " | ".join(_text(cell).replace("|", r"\|") for cell in cells) + " |"

    headings = table.headings or ("", "")
    rule = ["--:" if at in table.to_right else "---" for at in range(len(headings))]
    return "\n".join([row(headings), f"| {' | '.join(rule)} |", *map(row, table.rows)])


def _quote(quote: Quote) -> str:
    width = len(str(quote.lines[-1][0]))
    return _fenced(
        [
            f"{'>' if number == quote.marked else ' '} {number:>{width}}  {fit_to_send(text)}"
            for number, text in quote.lines
        ]
    )


def _chart(chart: Chart) -> Iterator[str]:
    columns = _CHART_CELLS[0] * plotter.DOTS_ACROSS
    drawn, has_legend = drawing(chart, columns), chart.has_legend
    lines = [_line(each, columns, chart.is_overlay) for curve in drawn.curves for each in curve]
    symbols = [(share, 1.0, events.mark(event)) for share, event in drawn.marks]
    for number, strokes in enumerate(drawn.curves if has_legend else ()):
        points = [pair for each in strokes for pair in zip(each.columns, each.middle, strict=True)]
        for part in range(_LETTERS_PER_CURVE if points else 0):
            share = (part + (number + 1) / len(drawn.curves)) / _LETTERS_PER_CURVE
            column, height = points[round(share * (len(points) - 1))]
            symbols.append(
                (column / (columns - 1), min(max(height, 0), 1), ascii_uppercase[number])
            )
    yield fit_to_send(f"{chart.title} {drawn.caption}")
    x, y = ([(s.share(at), label) for at, label in s.ticks] for s in (drawn.x, drawn.y))
    yield from plotter.with_axes(lines, symbols, x, y, _CHART_CELLS)
    for letter, (name, _) in zip(ascii_uppercase, chart.traces if has_legend else (), strict=False):
        yield f"{letter}  {fit_to_send(name)}"
    yield from filter(None, [chart.remark])


def _line(stroke: Stroke, columns: int, is_thin: bool) -> plotter.Polyline:
    """With no colours, the ranges of several runs could not be told apart."""
    heights = [stroke.middle, *([] if is_thin else [stroke.low, stroke.high, stroke.middle])]
    return stroke.columns.repeat(len(heights)) / (columns - 1), np.column_stack(heights).ravel()
