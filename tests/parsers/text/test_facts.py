"""What is remembered of one line must not be taken for another's."""

from runwatch.parsers.config_lines import DECIMAL_MEMORY
from support.parsing import parse


def test_banner_is_found_after_a_line_that_differs_only_in_digits():
    assert DECIMAL_MEMORY not in parse(["Ultralytics 8.3.99 on a host"]).facts
    assert DECIMAL_MEMORY in parse(["Ultralytics 8.3.10 on a host"]).facts


def test_lines_that_differ_only_in_digits_state_their_own_settings():
    lines = ["warmup=00", "warmup=70", "layer1_kind=conv", "layer2_kind=conv"]
    assert parse(lines).facts == {"warmup": "70", "layer1_kind": "conv", "layer2_kind": "conv"}


def test_long_dump_gives_its_settings_and_no_record():
    words = ", ".join(f"use_{letter}=True" for letter in "abcdefghijklmnopqrstuvwxyz")
    found = parse([f"options: step=5, loss=0.5, {words}, early_stop=False"])
    assert (found.records, found.notes, found.facts["use_z"]) == ([], [], "True")


def test_error_that_quotes_a_long_command_line_is_still_an_error():
    flags = " ".join(f"--{letter}-size 1" for letter in "abcdefghijklmnopqrstuvwxyz")
    (note,) = parse([f"RuntimeError: could not start train.py {flags}"]).notes
    assert note.kind == "error"
