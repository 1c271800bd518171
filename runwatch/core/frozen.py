"""Frozen dataclasses: mappings that do not change either, and lazy parts."""

from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Deferred(Generic[Value]):
    """A value that is worked out when it is first read, and is pickled as what it came to.

    Any thread may read it at any time, so the function must rest on nothing that changes.
    """

    def __init__(self, value: Value | Callable[[], Value]) -> None:
        self._value = value

    def __call__(self) -> Value:
        if callable(value := self._value):
            value = self._value = value()
        return value

    def __reduce__(self) -> tuple[object, ...]:
        return Deferred, (self(),)


class WithFrozenMappings:
    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, dict):
                object.__setattr__(self, name, MappingProxyType(dict(value)))

    def __reduce__(self) -> tuple[object, ...]:
        """Read-only mappings cannot be pickled as they are."""
        values = vars(self).values()
        return type(self), tuple(dict(v) if isinstance(v, MappingProxyType) else v for v in values)


class FrozenDict(Mapping[str, str]):
    """Unlike a dict, it is not copied into each snapshot, and unlike a proxy it can be pickled."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._values = dict(pairs)

    def __getitem__(self, key: str) -> str:
        return self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def items(self) -> ItemsView[str, str]:
        return self._values.items()

    def __repr__(self) -> str:
        return repr(self._values)
