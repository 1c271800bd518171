"""A value that is worked out only if it is read."""

import pickle

from runwatch.core.frozen import Deferred


def test_it_is_worked_out_once_when_it_is_read():
    calls = []
    total = Deferred(lambda: calls.append(1) or 5)
    assert not calls
    assert (total(), total(), len(calls)) == (5, 5, 1)


def test_it_is_pickled_as_its_value():
    assert pickle.loads(pickle.dumps(Deferred(lambda: 5)))() == 5
