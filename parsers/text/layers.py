"""Passes over a printed model unread: a layer's `momentum` or `lr` is not that of the run."""

import re

import numpy as np

from runwatch.core.names.words import TRAINING_OR_EVALUATION
from runwatch.parsers.lines import Lines

# `(bn1): BatchNorm2d(`, but no error or result that is printed in the same way.
_MODULE = (
    rf"\((?!(?:{'|'.join(sorted(TRAINING_OR_EVALUATION))})\))[\w/.-]{{1,80}}+\): (?:\d++ x )?"
    r"[\w.]{1,80}+(?<!Error)(?<!Exception)\((?!.{0,200}\b(?:loss|acc)=)"
)
# How OpenMMLab fills each weight, and how it optimises it.
_FILLED = (
    r"[\w.]{1,200}+ - torch\.Size\(\[[\d, ]*+\]\): *+$"
    r"|[A-Z]\w{1,20}Init: (?:load from |(?:mean|gain|a|val)=)"
)
_OPTIMISED = r"(?m)paramwise_options -- [\w.]{1,200}+:\w{1,40}+=[\d.e-]++$"
_INDENTED = rf"(?:[\[\]\w ]{{1,12}}+:)?  ++(?:{_MODULE}|\d++, \d++, kernel_size=)"
_OF_A_LAYER = [
    re.compile(each.encode()) for each in (rf"(?m)\n(?:{_INDENTED}|{_FILLED})", _OPTIMISED)
]


def without_layers(lines: Lines) -> Lines:
    is_layer = np.zeros(len(lines), np.bool_)
    for pattern in _OF_A_LAYER:
        is_layer[lines.outlines.holding(pattern)] = True
    return lines.without(is_layer)
