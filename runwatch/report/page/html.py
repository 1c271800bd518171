"""A page as one HTML file. It is built as a tree, so that no text can become markup."""

from collections.abc import Sequence
from importlib.resources import files
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, tostring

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
from runwatch.report.page.drawing import drawing
from runwatch.report.page.svg import COLUMNS, svg
from runwatch.wording.clauses import SEPARATOR

_NOTHING_FROM_OUTSIDE = "default-src 'none'; style-src 'unsafe-inline'"
# A longer cell is wrapped. Shorter ones stay whole, and their table scrolls if it must.
_LONGEST_UNWRAPPED = 32


def html(page: Page) -> str:
    root = Element("html", lang="en")
    head = SubElement(root, "head")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    policy = {"http-equiv": "Content-Security-Policy", "content": _NOTHING_FROM_OUTSIDE}
    SubElement(head, "meta", policy)
    _add(head, "title", page.title)
    SubElement(head, "style").text = (files(__package__) / "page.css").read_text("utf-8")
    body = SubElement(root, "body")
    _add(body, "h1", page.title)
    _fill(body, page.blocks, 2)
    return f"<!DOCTYPE html>\n{tostring(root, 'unicode', method='html')}\n"


def _add(parent: Element, tag: str, text: str = "", style: str = "") -> Element:
    element = SubElement(parent, tag, {"class": style} if style else {})
    element.text = fit_to_send(text)
    return element


def _fill(parent: Element, blocks: Sequence[Block], level: int) -> None:
    for are_charts, alike in groupby(blocks, lambda block: isinstance(block, Chart)):
        home = _add(parent, "div", style="charts") if are_charts else parent
        for block in alike:
            match block:
                case Heading():
                    _add(home, f"h{level}", block.text)
                case Sentence():
                    _sentence(home, block)
                case Table():
                    _table(home, block)
                case Chart():
                    _chart(home, block)
                case Quote():
                    _quote(home, block)
                case Section():
                    _section(home, block, level)
            home[-1].tail = "\n"


def _sentence(parent: Element, sentence: Sentence) -> None:
    paragraph = _add(parent, "p")
    for at, clause in enumerate(sentence.clauses):
        tag = "strong" if sentence.is_strong and not at else "span"
        part = _add(paragraph, tag, clause.text, clause.tone)
        part.tail = SEPARATOR if at + 1 < len(sentence.clauses) else None


def _table(parent: Element, table: Table) -> None:
    frame = _add(parent, "div", style="scroll")
    grid = _add(frame, "table", style="" if table.headings else "pairs")
    for texts in filter(None, [table.headings, *table.rows]):
        row = SubElement(grid, "tr")
        for at, text in enumerate(texts):
            is_heading = len(grid) == 1 if table.headings else at == 0
            is_long = table.headings and len(text) > _LONGEST_UNWRAPPED
            style = "right" if at in table.to_right else "long" if is_long else ""
            _add(row, "th" if is_heading else "td", text, style)


def _chart(parent: Element, chart: Chart) -> None:
    drawn, figure = drawing(chart, COLUMNS), _add(parent, "figure")
    caption = _add(figure, "figcaption")
    _add(caption, "strong", chart.title).tail = " "
    _add(caption, "span", drawn.caption, "quiet")
    _add(figure, "div", style="plot").append(svg(chart, drawn))
    if chart.has_legend:
        legend = _add(figure, "ul", style="legend")
        for number, (name, _) in enumerate(chart.traces):
            _add(legend, "li", name, f"curve-{number}")
    band = "bands are ± one deviation" if any(trace.band for _, trace in chart.traces) else ""
    if remark := SEPARATOR.join(filter(None, [chart.remark, band])):
        _add(figure, "small", remark, "quiet")


def _quote(parent: Element, quote: Quote) -> None:
    lines, width = _add(parent, "pre"), len(str(quote.lines[-1][0]))
    for number, text in quote.lines:
        line = _add(lines, "mark" if number == quote.marked else "span")
        _add(line, "span", f"{number:>{width}}  ", "quiet").tail = fit_to_send(text) + "\n"


def _section(parent: Element, section: Section, level: int) -> None:
    details = SubElement(parent, "details", {"open": ""} if section.is_open else {})
    summary = _add(details, "summary")
    _add(summary, "strong", section.title).tail = " "
    if section.remark:
        _add(summary, "span", section.remark.text, section.remark.tone)
    _fill(details, section.blocks, level + 1)
