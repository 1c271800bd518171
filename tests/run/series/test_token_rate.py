"""Tokens per second, where the count or the clock is coarse."""

import pytest

from support.runs import read


def rate(steps, count, seconds_per_step=2):
    lines = [
        f'{{"step": {n}, "loss": 1.5, "num_tokens": {count(n)}, "elapsed": {n * seconds_per_step}}}'
        for n in steps
    ]
    return read(lines).throughput.tokens_per_second


def rounded(step):
    return f"{step * 4096:.3e}"


@pytest.mark.parametrize("last", range(31_000, 31_025, 6))
def test_a_rounded_count_is_measured_over_many_of_its_jumps(last):
    assert rate(range(30_000, last), rounded) == pytest.approx(2048, rel=0.05)


def test_a_few_jumps_of_a_rounded_count_tell_no_rate():
    assert rate(range(30_000, 30_060), rounded) is None


def test_round_numbers_need_not_be_rounded():
    assert rate(range(1, 9), lambda step: step * 1000, seconds_per_step=10) == 100


def test_an_exact_count_follows_a_larger_batch_at_once():
    def count(step):
        return 4096 * (step + max(step - 90, 0))

    assert rate(range(1, 101), count) == 4096


def test_a_few_ticks_of_the_clock_tell_no_rate():
    assert rate(range(1, 7), lambda step: step * 4096, seconds_per_step=1) is None
