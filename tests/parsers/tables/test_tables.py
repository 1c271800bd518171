from itertools import accumulate

import pytest

from support.parsing import parse, records

ROWS = [{"step": 1000, "loss": 2.5}, {"step": 2000, "loss": 1.125}]


@pytest.mark.parametrize(
    "log",
    [
        "step,loss\n1000,2.5\n2000,1.125\n",
        "step,loss\r\n1000,2.5\r\n2000,1.125",
        "step\tloss\n1000\t2.5\n2000\t1.125\n",
        "step;loss\n1000;2,5\n2000;1,125\n",
        "step;loss\n1 000;2,5\n2\xa0000;1,125\n",
        "step;loss\n1.000;2,5\n2.000;1,125\n",
        "step;loss\n1000;2.5\n2000;1.125\n",
        "step,loss\n(count),(nats)\n1000,2.5\n2000,1.125\n",
        '"step","loss"\n"1,000","2.5"\n"2,000","1.125"\n',
        " step ,  loss\n 1000 ,   2.5\n\n,\n 2000 , 1.125\n",
        "Results of Monday's run\n\nstep,loss\n1000,2.5\n2000,1.125\n",
        ",step,loss\n0,1000,2.5\n1,2000,1.125\n",
        "step,loss\n1000,2.5\nstep,loss\n2000,1.125\n",
        "step,loss\n1000,2.5\nloss,acc,step\n1.125,,2000\n",
        "step,loss\n1000,2.5\nsaving, please wait\n2000,1.125\n",
        "step,loss\n1000,2.5\n2000,1.125\n".encode("utf-8-sig"),
        "step,loss\r\n1000,2.5\r\n2000,1.125\r\n".encode("utf-16"),
        "step,loss\n1000,2.5\n2000,1.125\n".encode("utf-16-be"),
        "Größe\nstep,loss\n1000,2.5\n2000,1.125\n".encode("latin-1"),
    ],
)
def test_tables_as_people_save_them(log):
    found = parse(log)
    assert (found.records, found.skipped) == (ROWS, [])


def test_row_with_missing_cells_is_counted_and_not_guessed_at():
    found = parse("step,lr,loss\n1,0.1,3\n2,0.1\n3,0.1,1\n")
    assert [record["step"] for record in found.records] == [1, 3]
    assert [(each.line, each.text) for each in found.skipped] == [(3, "2,0.1")]


def test_row_of_sums_is_counted_and_is_no_step():
    found = parse("name,step,loss\na,1,3\na,2,1\nTotal,3,4\n")
    assert ([record["step"] for record in found.records], len(found.skipped)) == ([1, 2], 1)


def test_repeated_name_keeps_its_columns_apart():
    assert records("step,loss,loss\n1,2,3\n") == [{"step": 1, "loss": 2, "loss (2)": 3}]


def test_phase_column_keeps_validation_apart():
    assert records("step,split,loss\n1,train,2\n1,val,3\n") == [
        {"step": 1, "loss": 2},
        {"step": 1, "val loss": 3},
    ]


def test_words_that_no_row_follows_are_no_header():
    assert records(["loss  acc", *["loading"] * 5, "3  4"]) == []
    assert records(["epoch  loss", *["loading"] * 70, "3  4"]) == []


def test_two_tables_that_take_turns_keep_their_rows_apart():
    training, scores = "Epoch  GPU_mem  box_loss", "Class  Images  mAP50"
    log = [training, "1/9  2G  1.5", scores, "all  107  0.5", "9s  3  0.25", "2/9  2G  1.25"]
    found = [record.get("box_loss") or record["mAP50"] for record in records(log)]
    assert found == [1.5, 0.5, 1.25]


@pytest.mark.parametrize(
    ("key", "cell"),
    [
        ("elapsed", "0:{0:02}:{0:02}"),
        ("tokens", "{0}.000.000"),
        ("size", " {0} MB"),
        ("optimizer", "adam"),
        ("api_key", "abcdefgh{0:02}"),
        ("source", "s3://user:pw{0:02}@host"),
    ],
)
def test_a_long_column_of_text_is_read_as_its_cells_are_alone(key, cell):
    lines = [f"step,{key}\n", *(f"{step},{cell.format(step)}\n" for step in range(60))]
    whole, apart = parse("".join(lines)), parse("".join(lines), accumulate(map(len, lines)))
    assert (whole.records, whole.labels) == (apart.records, apart.labels)


def test_a_header_that_is_printed_again_gives_way_to_the_one_below_it():
    log = ["a,b,c", "1,0.5,1", "2,0.4,2", "3,0.3,3", "a,b,c", "step,loss,lr", "1,2,3", "2,1,6"]
    assert [record["loss"] for record in records(log) if "loss" in record] == [2, 1]


def test_sentences_after_a_header_that_is_printed_again_are_no_header():
    log = ["step,loss", "1,4", "2,3", "step,loss", "Resuming, please, wait", "Loading, data", "3,2"]
    assert [record.get("loss") for record in records(log)] == [4, 3, 2]


@pytest.mark.parametrize("is_live", [False, True])
@pytest.mark.parametrize("broken", ["0,9\n", '0,"two\nlines"\n', "0,9,a,b\n"])
def test_a_broken_first_row_costs_only_itself(broken, is_live):
    lines = ["step,loss,note\n", broken, *(f"{step},{10 - step},fine\n" for step in range(1, 10))]
    parsed = parse("".join(lines), accumulate(map(len, lines)) if is_live else ())
    assert parsed.records == [{"step": step, "loss": 10 - step} for step in range(1, 10)]
    assert [(each.line, each.reason) for each in parsed.skipped] == [(2, "not 3 cells")]


def test_a_sentence_with_a_comma_does_not_take_the_lines_of_text_below_it():
    log = ["Starting the first epoch, please wait", "step: 1, 7, loss: 4", "step: 2, 7, loss: 3"]
    assert [record["loss"] for record in records(log)] == [4, 3]
