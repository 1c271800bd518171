import math
from dataclasses import replace

import pytest

from runwatch.core.result import Score
from runwatch.core.snapshot import State
from runwatch.insight.compare.ranking import Absence, ranking
from support.runs import read
from support.snapshots import scored, staged, sweep, training
from support.sweeps import grid, trial


def names(table):
    return [[each.name for each, _ in row.members] for row in table.rows]


def absences(found):
    return [(each.name, why) for each, why in found.unranked]


def test_seeds_form_one_row_with_their_mean_and_sample_deviation():
    (table,) = ranking(grid({0.1: [0.5, 0.6, 0.7], 0.01: [0.9, 0.8, 0.85]})).tables
    assert names(table) == [["3", "5", "4"], ["2", "1", "0"]]
    assert [row.mean for row in table.rows] == pytest.approx([0.85, 0.6])
    assert [row.deviation for row in table.rows] == pytest.approx([0.05, 0.1])
    assert table.settings == ("lr",)
    assert table.is_final


def test_a_score_that_should_fall_puts_the_lowest_first():
    runs = [
        training(
            name, {"wer": [9, best, 8]}, state=State.FINISHED, score=Score("wer", 8, best, False)
        )
        for name, best in (("a", 5), ("b", 3))
    ]
    assert names(*ranking(runs).tables) == [["b"], ["a"]]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("output_dir", ["a", "b"]),
        ("run_id", ["x7", "k2"]),
        ("stamp", ["2026-01-02_10:11:12", "2026-01-02_10:11:13"]),
        ("where", ["/scratch/1/x", "/scratch/2/x"]),
        ("alias", ["base_s1", "base_s2"]),
        ("lr", ["1e-3", "0.001"]),
    ],
)
def test_what_differs_by_nature_or_spelling_keeps_no_seeds_apart(name, values):
    runs = [trial(at, 0.5, seed=at, **{name: value}) for at, value in enumerate(values, 1)]
    (table,) = ranking(runs).tables
    assert (len(table.rows), table.settings) == (1, ())


@pytest.mark.parametrize("name", ["num_seeds", "n_seeds"])
def test_a_number_of_seeds_is_a_choice(name):
    (table,) = ranking([trial(count, 0.5, **{name: count}) for count in (3, 5)]).tables
    assert (len(table.rows), table.settings) == (2, (name,))


def test_the_path_of_the_data_is_a_choice():
    runs = [trial(at, 0.5, seed=at, data=f"/sets/{name}/x") for at, name in enumerate("ab")]
    assert ranking(runs).tables[0].settings == ("data",)


def test_runs_with_one_seed_and_the_same_settings_are_no_repeats():
    assert names(*ranking([trial("a", 0.5, seed=1), trial("b", 0.6, seed=1)]).tables) == [
        ["b"],
        ["a"],
    ]


def test_with_no_settings_a_seed_in_the_name_makes_a_repeat():
    bests = {"cnn_seed1": 0.5, "cnn_seed2": 0.6, "rnn_seed1": 0.2}
    runs = [replace(trial(name, best), config={}) for name, best in bests.items()]
    assert names(*ranking(runs).tables) == [["cnn_seed2", "cnn_seed1"], ["rnn_seed1"]]


def test_runs_under_way_are_compared_at_one_step_with_the_best_finished():
    runs = [trial("done", 0.7, lr=1), trial("worse", 0.1, lr=2)]
    runs += [trial("far", 0.6, steps=9, lr=3), trial("near", 0.8, steps=4, lr=4)]
    finished, under_way = ranking(runs).tables
    assert (names(finished), finished.is_final) == ([["done"], ["worse"]], False)
    assert (names(under_way), under_way.at) == ([["near"], ["done"], ["far"]], 4)
    assert [row.mean for row in under_way.rows] == pytest.approx([0.32, 0.28, 0.24])


def test_a_stalled_run_holds_back_no_running_one():
    runs = [trial("stuck", 0.9, 2, state=State.STALLED, lr=1), trial("live", 0.5, 6, lr=2)]
    found = ranking(runs)
    assert (found.tables[0].at, absences(found)) == (6, [("stuck", Absence.BEHIND)])


def test_a_seed_under_way_is_not_in_the_mean_of_the_finished():
    (row,) = ranking([*grid({1: [0.6, 0.8]}), trial("c", 0.9, 2, lr=1, seed=2)]).tables[0].rows
    assert (row.mean, row.lacking) == (pytest.approx(0.7), 1)


def test_different_scores_have_tables_and_columns_of_their_own():
    runs = [*grid({1: [0.5], 2: [0.6]}), trial("x", 0.9, key="f1", depth=3)]
    first, second = ranking(runs).tables
    assert (names(first), first.settings) == ([["1"], ["0"]], ("lr",))
    assert (names(second), second.settings) == ([["x"]], ())


def test_a_dead_seed_is_not_ranked_and_its_row_counts_it_until_it_is_done_again():
    runs = [*grid({1: [0.5, 0.7], 2: [0.1]}), trial("dead", 0.99, 9, state=State.OOM, lr=1, seed=2)]
    found = ranking(runs)
    assert absences(found) == [("dead", Absence.DEAD)]
    assert [(row.mean, row.lost) for row in found.tables[0].rows] == [(0.6, 1), (0.1, 0)]
    assert ranking([*runs, trial("again", 0.6, lr=1, seed=2)]).tables[0].rows[0].lost == 0


def test_the_only_survivor_still_shows_what_sets_it_apart():
    runs = [trial(0, 0.5, batch_size=32), trial(1, 0.5, 1, state=State.OOM, batch_size=512)]
    assert ranking(runs).tables[0].settings == ("batch_size",)


def test_a_metric_of_the_training_counts_by_its_last_value():
    losses = {"lucky": [0.1, 0.5], "steady": [0.4, 0.3], "blown": [0.01, math.nan]}
    found = ranking([training(n, {"loss": own}, state=State.FINISHED) for n, own in losses.items()])
    assert names(*found.tables) == [["steady"], ["lucky"]]
    assert absences(found) == [("blown", Absence.NOT_FINITE)]


def test_a_run_whose_score_was_never_finite_is_not_ranked_by_its_loss():
    curves = {"loss": [0.2, 0.1], "acc": [math.nan, math.nan]}
    found = ranking([training("blown", curves, state=State.FINISHED), trial("sound", 0.5)])
    assert [names(table) for table in found.tables] == [[["sound"]]]
    assert absences(found) == [("blown", Absence.NO_VALUE)]


def test_a_picked_metric_and_its_other_end():
    runs = grid({1: [0.5], 2: [0.8]})
    assert [row.mean for row in ranking(runs, "loss").tables[0].rows] == pytest.approx([0.2, 0.5])
    assert names(*ranking(runs, "loss", is_reversed=True).tables) == [["0"], ["1"]]


@pytest.mark.parametrize(("second", "is_level"), [([0.74, 0.76], True), ([0.59, 0.61], False)])
def test_a_gap_within_the_larger_deviation_is_level(second, is_level):
    (table,) = ranking(grid({1: [0.7, 0.9], 2: second})).tables  # 0.8 ± 0.14
    assert table.is_level(table.rows[1]) is is_level


def test_single_runs_are_judged_by_the_spread_of_the_others():
    (table,) = ranking(grid({1: [0.9], 2: [0.85], 3: [0.2, 0.4]})).tables
    assert [table.is_level(row) for row in table.rows[1:]] == [True, False]


def test_folds_form_one_row_whatever_their_splits_print():
    sizes = tuple({"train_size": str(size)} for size in (800, 801, 801))
    run = staged(scored(0.5), scored(0.9), scored(0.7), stage_configs=sizes)
    (row,) = ranking([run]).tables[0].rows
    assert (row.mean, row.deviation, len(row.members)) == pytest.approx((0.7, 0.2, 3))


def epochs(best):
    return [f"Epoch {n}/5 train_loss={1 / n:.3f} val_acc={best * n / 5:.3f}" for n in range(1, 6)]


def test_a_folds_result_is_no_setting_of_the_next():
    log = []
    for fold, best in enumerate((0.5, 0.9, 0.7), 1):
        log += [f"Fold {fold}/3", *epochs(best), f"Fold {fold} best val_acc: {best}"]
    run = read(log)
    assert len(run.stages) == 3
    assert not any("val_acc" in name for config in run.stage_configs for name in config)


def test_unnamed_trainings_of_one_log_are_all_ranked():
    (table,) = ranking([read([*epochs(0.9), *epochs(0.5), *epochs(0.7)], silent_for=3600)]).tables
    assert [row.mean for row in table.rows] == [0.9, 0.7, 0.5]


def test_a_table_of_results_is_left_out():
    found = ranking([sweep([({"batch": "1"}, {"ms": 1.0})])])
    assert (found.tables, found.unranked) == ((), ())
