"""The quick forms of `dataclass` and `replace` behave as the usual ones do."""

import dataclasses
import pickle
from collections.abc import Mapping

import pytest

from runwatch.core.frozen import Deferred, WithFrozenMappings, cached_property, dataclass, replace


@dataclass(frozen=True)
class Sample(WithFrozenMappings):
    size: int
    name: str = "a"
    parts: Mapping[str, int] = dataclasses.field(default_factory=dict)
    total: Deferred[int] = Deferred(0)

    @cached_property
    def double(self):
        return 2 * self.size


def test_fields_take_their_defaults_and_cannot_be_set():
    sample = Sample(1)
    assert sample == Sample(size=1, name="a", parts={}, total=0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        sample.size = 2
    with pytest.raises(TypeError, match="size"):
        Sample()


def test_a_copy_has_the_changes_and_frozen_mappings():
    sample = Sample(1)
    changed = replace(sample, name="b", parts={"x": 1})
    assert (sample, changed) == (Sample(1), Sample(1, "b", {"x": 1}))
    with pytest.raises(TypeError):
        changed.parts["x"] = 2


def test_a_copy_refuses_an_unknown_name():
    with pytest.raises(TypeError, match="colour"):
        replace(Sample(1), colour="red")


def test_a_copy_does_not_inherit_a_cached_property():
    sample = Sample(1)
    assert (sample.double, replace(sample, size=4).double) == (2, 8)


def test_a_deferred_field_is_worked_out_once_when_it_is_read():
    calls = []
    sample = replace(Sample(1, total=lambda: calls.append(1) or 5), name="b")
    assert not calls
    assert (sample.total, sample.total, len(calls)) == (5, 5, 1)


def test_a_deferred_field_is_pickled_as_its_value():
    assert pickle.loads(pickle.dumps(Sample(1, total=lambda: 5))).total == 5
