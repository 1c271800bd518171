"""One module for each framework. Any module here that has a `FORMAT` is picked up."""

import pkgutil
from collections.abc import Collection
from functools import cache
from importlib import import_module

from runwatch.parsers.framework import Format
from runwatch.parsers.values.numbers import masked_rules

# A framework shows itself early in a line, and looking no further bounds the cost of a long one.
_REACH = 600


@cache
def all_formats() -> tuple[Format, ...]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return tuple(import_module(f"{__name__}.{name}").FORMAT for name in names)


_BY_LINE = masked_rules((each.line, each) for each in all_formats() if each.line)


def format_named(name: str | None) -> Format | None:
    return next((each for each in all_formats() if each.name == name), None) if name else None


def format_of_line(text: str, forced: Format | None) -> Format | None:
    return forced or _BY_LINE.first(text[:_REACH])


def format_of_keys(keys: Collection[str]) -> Format | None:
    """Of those that fit, the one that asks for most."""
    fitting = (each for each in all_formats() if each.keys and all(k in keys for k in each.keys))
    return max(fitting, key=lambda each: len(each.keys), default=None)
