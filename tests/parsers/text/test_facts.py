"""What is remembered of one line must not be taken for another's."""

from runwatch.parsers.config_lines import DECIMAL_MEMORY
from support.parsing import parse


def test_banner_is_found_after_a_line_that_differs_only_in_digits():
    assert DECIMAL_MEMORY not in parse(["Ultralytics 8.3.99 on a host"]).facts
    assert DECIMAL_MEMORY in parse(["Ultralytics 8.3.10 on a host"]).facts


def test_lines_that_differ_only_in_digits_state_their_own_settings():
    lines = ["warmup=00", "warmup=70", "layer1_kind=conv", "layer2_kind=conv"]
    assert parse(lines).facts == {"warmup": "70", "layer1_kind": "conv", "layer2_kind": "conv"}


def test_a_phase_in_a_dump_is_no_part_of_the_names_after_it():
    facts = parse(["args: gen_subset='test', max_epoch=1, batch size: 8, fp16=True"]).facts
    assert (facts["max_epoch"], "test max_epoch" in facts) == ("1", False)
