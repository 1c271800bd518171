"""Frozen dataclasses: mappings that do not change either, cheap copies, and lazy parts."""

import dataclasses
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

Value = TypeVar("Value")

if TYPE_CHECKING:
    from dataclasses import dataclass as dataclass
    from dataclasses import replace as replace
    from functools import cached_property as cached_property
else:

    def dataclass(*, frozen, eq=True):
        """Like that of `dataclasses`, whose `__init__` makes a slow call for each frozen field."""

        def make(kind):
            kind = dataclasses.dataclass(kind, frozen=frozen, eq=eq, init=False)
            kind.__init__ = _init_of(kind)
            return kind

        return make

    def _init_of(kind):
        scope, parameters, values = {"_UNSET": dataclasses.MISSING}, [], []
        for field in dataclasses.fields(kind):
            name = value = field.name
            scope[f"_default_{name}"], scope[f"_make_{name}"] = field.default, field.default_factory
            if field.default_factory is not dataclasses.MISSING:
                value = f"_make_{name}() if {name} is _UNSET else {name}"
            is_needed = field.default is field.default_factory is dataclasses.MISSING
            parameters.append(name if is_needed else f"{name}=_default_{name}")
            values.append(f"_own[{name!r}] = {value}")
        last = ["self.__post_init__()"] if hasattr(kind, "__post_init__") else []
        body = "; ".join(["_own = self.__dict__", *values, *last])
        exec(f"def __init__(self, {', '.join(parameters)}): {body}", scope)
        return scope["__init__"]

    def replace(original, /, **changes):
        """Like that of `dataclasses`, which sets each field anew and takes five times as long."""
        kind, values = type(original), vars(original) | changes
        if len(values) != len(kind.__dataclass_fields__):  # a cached property, or a wrong name
            return dataclasses.replace(original, **changes)
        changed = object.__new__(kind)
        object.__setattr__(changed, "__dict__", values)
        if isinstance(changed, WithFrozenMappings):
            changed._freeze(changes)
        elif hasattr(changed, "__post_init__"):
            changed.__post_init__()
        return changed

    class cached_property:  # noqa: N801
        """Like that of Python 3.12. In 3.11, all instances wait for one lock."""

        def __init__(self, compute):
            self._compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = vars(instance)[self._compute.__name__] = self._compute(instance)
            return value


class Deferred(Generic[Value]):
    """A field that may be given a function, which is called when the field is first read.

    Any thread may read it at any time, so the function must rest on nothing that changes.
    """

    def __init__(self, default: Value | Callable[[], Value]) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:  # as `dataclass` asks for the default
            return cast(Value, self._default)
        value: Value = vars(instance)[self._name]
        if callable(value):
            value = vars(instance)[self._name] = value()
        return value

    def __set__(self, instance: object, value: Value | Callable[[], Value]) -> None:
        vars(instance)[self._name] = value


class WithFrozenMappings:
    def __post_init__(self) -> None:
        self._freeze(vars(self))

    def _freeze(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            if isinstance(value, dict):
                object.__setattr__(self, name, MappingProxyType(dict(value)))

    def __reduce__(self) -> tuple[object, ...]:
        """Read-only mappings cannot be pickled as they are."""
        values = [getattr(self, name) for name in vars(self)]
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
