"""What one framework does that the general reader could not know."""

from collections.abc import Mapping
from dataclasses import dataclass, field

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
    columns: tuple[str, ...] = ()  # of a table's row, where its header went to another stream
    units: Mapping[str, str] = field(default_factory=dict)
    roles: Mapping[Role, str] = field(default_factory=dict)
    step_time: str | None = None  # a key such as `time` that holds the duration of one step
    step_time_is_mean: bool = False  # of the steps since the last record, and not of the last one
    placeholder: str | None = None  # a key whose negative values stand for none
    first_epoch: int | None = None
    # One of its lines, with the digits, that opens the log of a version whose G is 10^9 bytes.
    decimal_banner: str | None = None

    def rewritten(self, text: str) -> str:
        for pattern, plain in self.rewrites.items():
            text = masked_pattern(pattern).sub(plain, text)
        return text

    def adjusted(self, fields: tuple[Field, ...]) -> tuple[Field, ...]:
        return tuple(
            each._replace(
                unit=self.units.get(each.key, each.unit),
                negative_is_missing=each.key == self.placeholder,
            )
            for each in fields
        )
