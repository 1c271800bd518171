import json

import pytest

from support.parsing import parse, records

ROWS = [{"step": step, "loss": 1 / step} for step in (1, 2, 4)]


@pytest.mark.parametrize(
    "text",
    [
        "".join(json.dumps(row) + "\n" for row in ROWS),
        "\n".join(map(json.dumps, ROWS)),
        "".join(map(json.dumps, ROWS)),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "[\n" + "".join(json.dumps(row) + ",\n" for row in ROWS),
        json.dumps({"name": "a", "history": ROWS}),
        json.dumps({"name": "a", "history": ROWS}, indent=1),
        json.dumps({"step": [1, 2, 4], "loss": [1, 0.5, 0.25]}),
        json.dumps({str(row["step"]): {"loss": row["loss"]} for row in ROWS}),
        "".join(f"| {json.dumps(row)} |\n" for row in ROWS),
        "".join(f"| {line} |\n" for line in json.dumps({"log": ROWS}, indent=1).splitlines()),
        "A page's title\n\n1\n2\n" + json.dumps(ROWS, indent=2),
        "".join(f"INFO:trainer: {json.dumps(row)}\n" for row in ROWS),
        "".join(f'step {row["step"]}: {{"loss": {row["loss"]}}}\n' for row in ROWS),
        "".join(
            json.dumps({"step": r["step"], "key": "loss", "value": r["loss"]}) + "\n" for r in ROWS
        ),
    ],
)
def test_any_layout_gives_the_same_records(text):
    found = parse(text)
    assert (found.records, found.skipped) == (ROWS, [])


def test_nested_keys_are_flattened():
    assert records('{"step": 1, "train": {"loss": 2, "lr": [0.5, 0.1]}}\n') == [
        {"step": 1, "train.loss": 2, "train.lr": 0.5}
    ]


@pytest.mark.parametrize(
    ("key", "cell", "wanted"),
    [
        ("global_step/max_steps", "11/369", {"global_step": 11, "global_step (of)": 369}),
        ("elapsed_time", "24m 11s", {"elapsed_time": 1451}),
        ("eta", "2 days, 1:00:30", {"eta": 176_430}),
        ("percentage", "2.98%", {"percentage": 2.98}),
        ("updates", "1e+06", {"updates": 1e6}),
        ("tokens", "1,234,567", {"tokens": 1_234_567}),
        ("norm", "tensor(1.5)", {"norm": 1.5}),
        ("norm", "NaN", {"norm": "nan"}),
        ("note", "3 blind mice", {}),
        ("norm", None, {}),
    ],
)
def test_values_in_strings(key, cell, wanted):
    assert records(json.dumps({"loss": 1, key: cell}) + "\n") == [{"loss": 1} | wanted]


def test_nan_and_infinity_as_python_writes_them():
    assert records('{"step": 1, "loss": NaN, "norm": -Infinity}\n') == [
        {"step": 1, "loss": "nan", "norm": float("-inf")}
    ]


@pytest.mark.parametrize("torn", ['{"step": 9, "lo', '{"step": 9,', '{"step": 9, "loss": 1 2}'])
def test_torn_line_is_counted_and_costs_no_other(torn):
    lines = [json.dumps(ROWS[0]), torn, *map(json.dumps, ROWS[1:])]
    found = parse(lines)
    assert found.records == ROWS
    assert [each.line for each in found.skipped] == [2]


def test_line_still_being_written_is_neither_read_nor_counted():
    found = parse(json.dumps(ROWS[0]) + '\n{"step": 2, "loss": 0.')
    assert (found.records, found.skipped) == (ROWS[:1], [])


def test_settings_are_no_record():
    found = parse(['{"lr": 0.1, "batch_size": 8, "max_steps": 50}', json.dumps(ROWS[0])])
    assert found.records == ROWS[:1]
    assert found.facts["max_steps"] == "50"


def test_history_repeated_in_a_closing_record_is_not_read_again():
    assert records([*map(json.dumps, ROWS), json.dumps({"log_history": ROWS})]) == ROWS


def test_records_of_a_document_know_their_lines():
    text = json.dumps({"config": {"seed": 1}, "history": ROWS}, indent=1)
    wanted = [number - 1 for number, line in enumerate(text.splitlines(), 1) if '"step"' in line]
    assert parse(text).lines == wanted


def test_lists_of_training_and_validation_are_merged_by_step():
    text = json.dumps({"train": ROWS, "val": [{"step": 2, "loss": 9}]})
    assert records(text) == [*ROWS[:2], {"step": 2, "val loss": 9}, ROWS[2]]
