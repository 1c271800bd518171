"""A base for frozen dataclasses whose mappings must not change either."""

from types import MappingProxyType


class WithFrozenMappings:
    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, dict):
                object.__setattr__(self, name, MappingProxyType(dict(value)))

    def __reduce__(self) -> tuple[object, ...]:
        """Read-only mappings cannot be pickled as they are."""
        values = vars(self).values()
        return type(self), tuple(dict(v) if isinstance(v, MappingProxyType) else v for v in values)
