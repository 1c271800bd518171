"""Passes over a printed model unread: a layer's `momentum` or `lr` is not that of the run."""

import re

import numpy as np

from runwatch.parsers.lines import Lines

_OF_A_LAYER = (
    re.compile(
        rb"\n(?:(?:[\[\]\w ]{1,12}+:)?  ++(?:"
        rb"\([\w/.-]{1,80}+\): (?:\d++ x )?[\w.]{1,80}+\("  # (bn1): BatchNorm2d(
        rb"|\d++, \d++, kernel_size=)"
        rb"|[\w.]{1,200}+ - torch\.Size\(|[A-Z]\w{1,20}Init: )"  # how OpenMMLab sets each weight
    ),
    re.compile(rb"paramwise_options -- "),
)


def without_layers(lines: Lines) -> Lines:
    is_layer = np.zeros(len(lines), np.bool_)
    for pattern in _OF_A_LAYER:
        is_layer[lines.outlines.holding(pattern)] = True
    return lines.without(is_layer)
