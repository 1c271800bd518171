import re

from runwatch.tui.drawing.line import SHADES
from support.screens import frame, tiles
from support.snapshots import sweep

SIZES, LENGTHS = {"small": 1, "large": 4}, (128, 256, 512)


def benchmark():
    """Time is size times length, memory is one more, and above 1,000 it runs out."""
    rows = []
    for name, size in SIZES.items():
        for length in LENGTHS:
            cost = float(size * length)
            outcome = {"ms": cost, "ms_std": 0.5, "gib": cost + 1} if cost < 1100 else "OOM"
            rows.append(({"size": name, "length": str(length)}, outcome))
    return sweep(rows, deviations={"ms": "ms_std"})


def test_the_grid_has_deviations_failures_and_how_far_each_row_gets():
    text = frame(benchmark(), size=(80, 24))
    assert re.search("small +128 ± 0.5 +256 ± 0.5 +512 ± 0.5 +all", text)
    assert re.search("large +512 ± 0.5 +1,024 ± 0.5 +✗ OOM +up to 256", text)
    assert "1 ran out of memory" in text


def test_j_chooses_the_measurement():
    assert re.search("small +129 +257 +513", frame(benchmark(), keys="j"))


def test_x_and_y_turn_the_grid():
    assert re.search("256 +256 ± 0.5 +1,024 ± 0.5", frame(benchmark(), keys="x"))
    assert frame(benchmark(), keys="y") == frame(benchmark(), keys="x")


def test_greater_values_have_deeper_shades():
    spans = [span for tile in tiles(benchmark()) for line in tile.lines for span in line]
    backgrounds = {span.text: span.background for span in spans}
    assert (backgrounds["128 ± 0.5"], backgrounds["1,024 ± 0.5"]) == (SHADES[0], SHADES[-1])


def test_a_third_parameter_is_held_fixed_and_stepped_through():
    cube = sweep(
        [
            ({"a": a, "b": b, "c": c}, {"ms": float(a + b + c)})
            for a in "12"
            for b in "34"
            for c in "56"
        ]
    )
    assert re.search(r"(?s)c 5 \(1 of 2\).*135 +145", frame(cube))
    assert re.search(r"(?s)c 6 \(2 of 2\).*136 +146", frame(cube, keys="right"))


def test_a_grid_larger_than_the_screen_is_shown_in_parts():
    tall = sweep([({"n": f"row{number}"}, {"ms": float(number)}) for number in range(25)])
    assert "row24" not in frame(tall, size=(80, 24))
    assert "row24" in frame(tall, keys="pagedown", size=(80, 24))


def search(first, second, measurement="accuracy"):
    """Trial n has drawn n/7 and 100 + n, and scores n; one more has failed."""
    drawn = [{"lr": str(n / 7), "trees": str(100 + n)} for n in range(31)]
    settings = [{first: each[first], second: each[second]} for each in drawn]
    rows = [(each, {measurement: float(n)}) for n, each in enumerate(settings)]
    return sweep([*rows[1:], (settings[0], "failed")])


def test_a_random_search_is_listed_with_its_best_trial_first():
    text = frame(search("lr", "trees"), size=(80, 24))
    assert re.search(r"rank +accuracy +lr +trees .*\n│ 1 +30 +4.286 +130 ", text)
    assert re.search("│ 1 +1 +101 +0.1429 ", frame(search("trees", "lr", "loss")))
    assert re.search("│ 31 +✗ failed ", frame(search("lr", "trees")))


def test_y_turns_that_list_round():
    assert re.search("│ 1 +1 +0.1429 +101 ", frame(search("lr", "trees"), keys="y"))


def test_a_large_full_grid_stays_a_grid():
    full = sweep([({"a": a, "b": b}, {"ms": float(a + b)}) for a in "12345" for b in "12345"])
    assert re.search("│ 2 +21 +22 +23 ", frame(full))
