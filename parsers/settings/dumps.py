"""Settings that a log prints as one structure: a namespace, a dict, or YAML with sections.

The reader of text finds their plain pairs too, but not what nests in what, nor lists.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

from runwatch.core.encoding import decoded
from runwatch.parsers.collector import Collector
from runwatch.parsers.config_lines import DUMPED
from runwatch.parsers.lines import Lines
from runwatch.parsers.settings.trees import BrokenSettingsError, flat, python_tree, yaml_tree

# Settings are printed first, and looking at every line would slow the rest.
OPENING_LINES = 2000
_MOST_DUMPS = 32
_LARGEST_DUMP_BYTES = 2**16
_PYTHON_START = re.compile(
    rb"\{'[\w./-]{1,80}': |\b\w{0,60}(?:Namespace|Config|Args|Arguments|Options|Params)\((?:\w+=|$)"
)
# These are found far faster, as each starts with one certain character.
_PYTHON_HINTS = (re.compile(rb"\{'"), re.compile(rb"\((?<=(?:ace|fig|rgs|nts|ons|ams)\()"))
_RECORD = re.compile(rb"\{'(?:train_|eval_|val_)?loss': '?\d")
_RECORD_LINE = re.compile(rb"\n" + _RECORD.pattern)
_YAML_LINE = re.compile(rb"(?m)\n *+(?:-|[A-Za-z_][\w.@-]{0,80}+:)(?:(?<=:)$|(?= ))")
_YAML_AFTER_PREFIX = re.compile(rb"(?<=\s)[A-Za-z_][\w.-]{0,80}+:(?: \S+)?$")
_BRACKET = re.compile(rb"[][(){}]")
_STRING = re.compile(rb"""'[^']*'|"[^"]*\"""")


class DumpReader:
    """It takes no line away from the readers after it."""

    def __init__(self) -> None:
        self._lines_left = OPENING_LINES
        self._dumps_left = _MOST_DUMPS
        self._python = b""  # whose brackets are still open
        self._depth = 0
        self._yaml = self._before_yaml = b""
        self._last = b""

    def take(self, lines: Lines, out: Collector) -> Lines:
        if self._lines_left and self._dumps_left > 0:
            opening = lines.between(0, min(self._lines_left, len(lines)))
            self._lines_left -= len(opening)
            self._read(opening, out)
        return lines

    def is_whole(self, text: bytes) -> None:
        return None

    def _read(self, lines: Lines, out: Collector) -> None:
        texts, places, holding = lines.texts, lines.places, lines.outlines.holding
        hinted = {index for hint in _PYTHON_HINTS for index in holding(hint)}
        in_yaml = set(holding(_YAML_LINE))
        may_start = hinted.difference(holding(_RECORD_LINE)) if hinted else hinted
        starts = sorted({*in_yaml, *may_start, len(texts)})
        index = -1
        while True:
            is_within = self._yaml or self._python
            index = index + 1 if is_within else starts[bisect_right(starts, index)]
            if index == len(texts):
                break
            is_yaml = index in in_yaml
            if self._dumps_left > 0 and len(text := texts[index]) < _LARGEST_DUMP_BYTES:
                if is_yaml and len(self._yaml) < _LARGEST_DUMP_BYTES:
                    if not self._yaml:
                        self._before_yaml = texts[index - 1] if index else self._last
                    self._yaml += text + b"\n"
                elif self._yaml:
                    self._end_yaml(places.item(index), out)
                if self._python or index in hinted:
                    self._follow_python(text, index in hinted, places.item(index), out)
        self._last = texts[-1]

    def _follow_python(self, text: bytes, may_start: bool, place: int, out: Collector) -> None:
        if may_start:
            start = _PYTHON_START.search(text)
            if start and not (self._python and text.startswith(b" ")):
                if _RECORD.match(text, start.start()):
                    return
                self._python, self._depth, text = b" ", 0, text[start.start() :]
        if not self._python:
            return
        if _BRACKET.search(text):
            bare = _STRING.sub(b"", text)
            self._depth += sum(map(bare.count, b"([{")) - sum(map(bare.count, b")]}"))
        self._python += text + b"\n"
        if self._depth <= 0 or len(self._python) > _LARGEST_DUMP_BYTES:
            dump, self._python = self._python.strip(), b""
            self._dumps_left -= 1
            out.facts(place, _stated(dump, python_tree))

    def _end_yaml(self, place: int, out: Collector) -> None:
        dump, self._yaml = self._yaml, b""
        if b":\n" in dump or self._before_yaml.endswith(b":"):
            dump = _yaml_start(self._before_yaml) + dump
        if b":\n " in dump or b":\n- " in dump:
            self._dumps_left -= 1
            out.facts(place - 1, _stated(dump, yaml_tree))


def _yaml_start(line_before: bytes) -> bytes:
    """A logger puts its prefix before the first line alone."""
    first = _YAML_AFTER_PREFIX.search(line_before[-200:])
    return first[0] + b"\n" if first else b""


@lru_cache(maxsize=8)  # as each rank, and each launch, prints the same
def _stated(dump: bytes, tree_of: Callable[[str], object]) -> tuple[tuple[str, str], ...]:
    try:
        settings = flat(_below_heading(tree_of(decoded(dump))))
    except BrokenSettingsError:
        return ()
    return tuple([(DUMPED + name, text) for name, text in settings.items()])


def _below_heading(tree: object) -> object:
    """`Config:` above the whole dump is a heading."""
    if isinstance(tree, dict) and len(tree) == 1:
        ((name, inner),) = tree.items()
        is_heading = re.fullmatch(r"(?i)config\w*|cfg|arg\w*s|\w*param\w*s|settings", str(name))
        return inner if is_heading and isinstance(inner, dict) else tree
    return tree
