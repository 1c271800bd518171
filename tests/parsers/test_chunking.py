"""However the bytes are cut, and whichever path reads them, the records are the same."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.parsing import parse
from support.samples import EXAMPLES


def each_line(data):
    """One line at a time is too little for any of the bulk paths."""
    return [index + 1 for index, byte in enumerate(data) if byte in b"\r\n"]


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_any_cuts_give_the_same_records(name):
    data, rng = EXAMPLES[name], random.Random(name)
    whole = parse(data)
    assert whole.records
    assert parse(data, each_line(data)) == whole
    assert parse(data, range(min(len(data), 300))) == whole
    for count in (1, 7, 60):
        assert parse(data, [rng.randrange(len(data)) for _ in range(count)]) == whole


CELLS = st.one_of(
    st.floats(),
    st.integers(-(10**12), 10**12),
    st.sampled_from([None, True, "1/2", "3m 4s", "5%", "text", "", [1.5], {"a": 1}]),
)


@pytest.mark.slow
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    keys=st.lists(st.sampled_from(["loss", "lr", "acc", "x", "time", "mode"]), unique=True),
    usual=st.lists(CELLS, min_size=6, max_size=6),
    odd=st.dictionaries(st.integers(0, 59), st.tuples(st.sampled_from(["loss", "y"]), CELLS)),
)
def test_json_in_bulk_is_json_line_by_line(keys, usual, odd):
    rows = [
        {"step": step, "w": step / 7} | dict(zip(keys, usual, strict=False)) for step in range(60)
    ]
    for step, (key, cell) in odd.items():
        rows[step][key] = cell
    data = "".join(json.dumps(row) + "\n" for row in rows).encode()
    assert parse(data) == parse(data, each_line(data))


@pytest.mark.slow
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    layouts=st.lists(
        st.sampled_from([".4f", "9.2f", ".3e", ".0f", "+.1f", ",.2f", ".17g", ".3E", "08.3f"]),
        min_size=2,
        max_size=2,
    ),
    scale=st.sampled_from([1e-7, -1e-3, 1, -50, 1e5, 1e17]),
    template=st.sampled_from(["step {} loss {} top1 {}", "iter={};loss={};top5: {}", "{}\t{}\t{}"]),
    seed=st.integers(0, 99),
)
def test_text_in_bulk_holds_the_numbers_that_were_printed(layouts, scale, template, seed):
    rng = random.Random(seed)
    printed = [[format(scale * rng.uniform(1, 9), each) for each in layouts] for _ in range(90)]
    lines = [template.format(100 + step, *cells) for step, cells in enumerate(printed)]
    data = "\n".join(["step\tloss\ttop1", *lines, ""]).encode()
    found = parse(data)
    assert found == parse(data, each_line(data))
    losses = [record["loss"] for record in found.records]
    assert losses == [float(cells[0].replace(",", "")) for cells in printed]
