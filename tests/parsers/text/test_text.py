import pytest

from runwatch.core.names.made_up_keys import RANK
from runwatch.core.notes import SIGNS, NoteKind
from runwatch.parsers.text.planner import Planner
from runwatch.parsers.values.shapes import shape_of
from support.parsing import parse, records
from support.runs import read, values


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("step 5 loss -0.5 top1 3 top5 7", {"step": 5, "loss": -0.5, "top1": 3, "top5": 7}),
        ("iter 1,200 | loss .25 | tokens 1.5M", {"iter": 1200, "loss": 0.25, "tokens": 1.5e6}),
        ("step 5 loss 0.5 (0.75)", {"step": 5, "loss": 0.5}),
        ("step 5 loss nan", {"step": 5, "loss": "nan"}),
        ("80 epoch, LOSS 1.5", {"epoch": 80, "LOSS": 1.5}),
        ("step 5 loss 1 acc 45/50", {"step": 5, "loss": 1, "acc": 0.9}),
        ("step 5 loss 1 f1: 0.75 / 0.5", {"step": 5, "loss": 1, "f1": 0.75}),
        ("step 5, Loss (mean of 100): 0.5", {"step": 5, "Loss": 0.5}),
        ("step 5 loss 1 PSNR: 29.5dB", {"step": 5, "loss": 1, "PSNR": 29.5}),
        ("\x1b[1mstep\x1b[0m 5 \x1b[32mloss 1\x1b[0m", {"step": 5, "loss": 1}),
        ("[rank3]: step 5 loss 1", {"step": 5, "loss": 1, "rank": 3}),
        ("step 5 loss 1 ( ): 2", {"step": 5, "loss": 1}),
        ("step:5 - loss:1 - lr(1e-4):0.5", {"step": 5, "loss": 1, "lr": 5e-5}),
        ("step 5 loss 0.5 ± 0.25 acc 1", {"step": 5, "loss": 0.5, "acc": 1}),
        ("Eval | avg_loss: 7.5 (-0.25)", {"eval avg_loss": 7.5}),
        ("step 5 loss 1 top1 curve: [90.5, 70.5, 40.5]", {"step": 5, "top1 curve": 40.5}),
        ("step 5 loss 1 acc: İnf, f1: nan", {"step": 5, "loss": 1, "f1": "nan"}),
        ("ſep 3 10:00:00 step 5 loss 1", {"step": 5, "loss": 1}),
        ("step 5 loss 1 acc 0.5 note-*-*-lr 2", {"step": 5, "loss": 1, "lr": 2}),
        ("step      5 |    loss     1", {"step": 5, "loss": 1}),
        ("test accuracy: 80.5%, (805/1000)", {"test accuracy": 80.5}),
    ],
)
def test_pairs(line, wanted):
    (record,) = records([line])
    assert wanted.items() <= record.items()
    assert {"step", "batch"} & record.keys() <= wanted.keys()


@pytest.mark.parametrize(
    "line",
    [
        "Namespace(lr=0.1, epochs=10, batch_size=8, loss='mse', step=5)",
        "    loss_weight=1.0,",
        " 12  [-1, 6]  1  0  models.Concat  [1]",
        "so in all the apples cost 8 dollars",
        "Best loss 0.5 at epoch 3",
        "Saving checkpoint at step 500",
        "  (fc): Linear(in_features=512, out_features=10, bias=True)",
        "Downloading:  50%|█████     | 5.00M/10.0M [00:01<00:01, 5.00MB/s]",
        '127.0.0.1 - - [01/Feb/2026 10:00:00] "GET /api/7 HTTP/1.1" 200 512',
        "WARNING: the learning rate of 0.5 may be too high for a batch of 8 at this step",
    ],
)
def test_lines_that_are_no_records(line):
    assert records([line]) == []


def test_a_key_keeps_its_first_unit():
    found = records(["step 1 loss 1 time 900ms mem 512MiB", "step 2 loss 1 time 1.5s mem 2GiB"])
    assert [(record["time"], record["mem"]) for record in found] == [(900, 512), (1500, 2048)]


@pytest.mark.parametrize(
    ("first", "second", "seconds"),
    [
        ("2026-12-31 23:59:50,500", "2027-01-01 00:00:10,000", 19.5),
        ("[23:59:50]", "[00:00:10]", 20),
        ("[12/31 23:59:50]", "[01/01 00:00:10]", 20),
        ("03/04/2026 23:59:50", "04/04/2026 00:00:10", 20),
        ("03/04/2026 23:59:50", "03/05/2026 00:00:10", 20),
        ("03/04/2026 11:59:50 AM", "03/04/2026 12:00:10 PM", 20),
        ("2026-03-29T01:59:50+01:00", "2026-03-29T03:00:10+02:00", 20),
        ("Feb 28 23:59:50", "Mar  1 00:00:10", 20),
    ],
)
def test_timestamps_give_their_difference(first, second, seconds):
    before, after = records([f"{first} step 1 loss 1", f"{second} step 2 loss 1"])
    (key,) = before.keys() - {"step", "loss"}
    assert after[key] - before[key] == seconds


def test_redraws_of_a_bar_share_their_line():
    found = parse("start\n\rstep 1 loss 3\rstep 2 loss 2\b\b\bstep 3 loss 1\nstep 4 loss 1\n")
    assert found.lines == [2, 2, 2, 3]


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("Loss is nan", NoteKind.NAN),
        ("Training finished.", NoteKind.FINISHED),
        ("Early Stopping at epoch 12", NoteKind.EARLY_STOP),
        ("EarlyStopping counter: 3 out of 7", None),
        ("Training finished for epoch 3", None),
        ("    raise ValueError(message)", None),
        ("UserWarning: if you run out of memory, lower the batch size", None),
        ("oom_retries: 3", None),
        ("Test Error: 0.12", None),
    ],
)
def test_notes(line, kind):
    assert [each.kind for each in parse([line]).notes if each.kind not in SIGNS] == [kind] * bool(
        kind
    )


def test_error_that_python_ignores_is_caught():
    lines = ["Exception ignored in: <function _Loader.__del__>", "AssertionError: not my child"]
    assert [note.kind for note in parse(lines).notes] == [NoteKind.CAUGHT_ERROR]


@pytest.mark.parametrize(
    ("last", "count"),
    [
        ("step 2 | loss 0.5 | lr 1.0e-04", 2),
        ("step 2 | loss 0.5 | lr 1.0e-", 1),
        ("step 2 | loss 0.5", 1),
        ("step 2", 1),
        ("test loss 0.7", 2),
    ],
)
def test_last_line_with_no_newline_counts_only_if_it_looks_whole(last, count):
    assert len(records(f"step 1 | loss 0.9 | lr 1.0e-04\n{last}")) == count


def test_hashes_and_file_names_hold_no_values():
    lines = ["step 1 loss 2 id=12d45678 file=/d/7.jpg", "step 2 loss 1 id: 9fa3b2c4-77aa"]
    assert records(lines) == [{"step": 1, "loss": 2}, {"step": 2, "loss": 1}]


def test_addresses_hold_no_values():
    assert records(["step 1 loss 2 stream: 0x7f3a0012"]) == [{"step": 1, "loss": 2}]


def test_values_after_a_list_keep_their_names():
    (record,) = records([f"step 5 | {', '.join(map(str, range(100)))} | loss 2"])
    assert record == {"step": 5, "loss": 2}


def test_a_key_is_read_wherever_it_stands_in_lines_of_rare_shapes():
    lines = ["step 1 loss 9", "step 2 lr 1 loss 8", "step 3 loss 7", "step 4 a=1 b=2 loss 6"]
    assert values(read(lines)) == [9, 8, 7, 6]


def test_layers_keep_their_numbers_in_the_names_of_values():
    lines = [f"step {n} loss 0.{9 - n} | block{n}.layers.{n + 3}.norm: {n}.5" for n in (1, 2)]
    run = read(["head1.fc.dropout: 0.25", "head2.fc.dropout: 0.5", *lines])
    assert values(run, "block2.layers.5.norm") == [2.5]
    assert (run.config["head1.fc.dropout"], run.config["head2.fc.dropout"]) == ("0.25", "0.5")


def test_a_postfix_does_not_replace_the_count_of_its_bar():
    bars = [f"{n}%|#| {n}/100 [00:0{n}<00:50, 1.00it/s, loss=1.0, bar=77]" for n in (1, 2, 3)]
    assert [record["bar"] for record in records(bars)] == [1, 2, 3]


def test_many_missing_values_leave_a_record_a_record():
    pairs = [f"acc_{letter}=0.5 iou_{letter}=None" for letter in "abcdefghijklmnopqrstuvwxyz"]
    assert records([f"step=1 loss=2 {' '.join(pairs)}"])[0]["loss"] == 2


def test_an_address_reads_the_same_after_a_line_of_its_outline():
    lines = [f"step {n} loss 0.5 size: {5 * (2 - n)}x123456 acc 0.{n}" for n in (1, 2)]
    assert records(lines) == [*records(lines[:1]), *records(lines[1:])]


def test_all_ranks_share_one_shape_and_keep_their_numbers():
    lines = [f"[rank{rank}]: step 1 loss 0.5" for rank in (0, 7, 13)]
    assert len({shape_of(line.encode()) for line in lines}) == 1
    assert [record[RANK] for record in records(lines)] == [0, 7, 13]


def test_rows_of_a_ruled_table_share_a_plan_however_they_are_padded():
    rows = (b"| cat   | 0.5  | dog |  0.25 |", b"| cat | 10.5 |   dog   | 0.5   |")
    one, other = (Planner().plan(shape_of(row)) for row in rows)
    assert one is other


def test_folds_are_not_taken_for_layers():
    one, other = (Planner().plan(shape_of(b"(fold%d): Took 0.5 0.2" % n)) for n in (1, 2))
    assert one.kind != other.kind
