"""What one framework does that the general reader could not know."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from runwatch.core.roles import Role
from runwatch.parsers.values.formula import Field
from runwatch.parsers.values.numbers import masked_pattern


@dataclass(frozen=True, eq=False)
class Format:
    """In `line` and `rewrites`, which are regular expressions, `#` stands for one number."""

    name: str
    examples: Mapping[str, Mapping[str, float]]  # text, and values that must be read from it
    line: str | None = None  # found in its lines, and in no other framework's
    keys: tuple[str, ...] = ()  # or else: a log that has all of these is this framework's
    rewrites: Mapping[str, str] = field(default_factory=dict)  # into plain `name: value` text
    units: Mapping[str, str] = field(default_factory=dict)
    roles: Mapping[Role, str] = field(default_factory=dict)
    step_time: str | None = None  # a key such as `time` that holds the duration of one step
    step_time_is_mean: bool = False  # of the steps since the last record, and not of the last one
    placeholder: str | None = None  # a key whose negative values stand for none
    first_epoch: int | None = None
    decimal_banner: str | None = None  # opens the log of a version whose G is 10^9 bytes

    @cached_property
    def _line(self) -> re.Pattern[str] | None:
        return masked_pattern(self.line) if self.line else None

    def wrote(self, text: str) -> bool:
        return bool(self._line and self._line.search(text))

    def rewritten(self, text: str) -> str:
        for pattern, plain in self.rewrites.items():
            text = masked_pattern(pattern).sub(plain, text)
        return text

    def adjusted(self, fields: tuple[Field, ...]) -> tuple[Field, ...]:
        return tuple(
            replace(
                each,
                unit=self.units.get(each.key, each.unit),
                negative_is_missing=each.key == self.placeholder,
            )
            for each in fields
        )
