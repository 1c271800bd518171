"""MMEngine prints the `optimizer` of a base configuration, but trains with `optim_wrapper`'s."""

import re

import numpy as np

from runwatch.parsers.lines import Lines

_WRAPPER, _UNUSED = b"optim_wrapper = dict(", b"optimizer = dict("
_WRAPPER_LINE = re.compile(b"\n" + re.escape(_WRAPPER))


class UnusedOptimizer:
    """Settings are printed in order of name, so it follows the wrapper and would overrule it."""

    def __init__(self) -> None:
        self._open: bytes | None = None  # the one of the two that an indented line belongs to

    def passed_over(self, lines: Lines) -> Lines:
        starts = [0] if self._open else lines.outlines.holding(_WRAPPER_LINE)
        if not starts:
            return lines
        is_unused = np.zeros(len(lines), np.bool_)
        for index, text in enumerate(lines.texts[starts[0] :], starts[0]):
            if text.startswith(_WRAPPER):
                self._open = _WRAPPER
            elif not text.startswith(b" "):
                self._open = _UNUSED if self._open and text.startswith(_UNUSED) else None
            is_unused[index] = self._open == _UNUSED
        return lines.without(is_unused)
