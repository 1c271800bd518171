import re

from runwatch.core.axes import Place
from runwatch.core.decisions import Fall, FallDecision, KindDecision, KindDecisions
from runwatch.core.frozen import Deferred
from runwatch.core.roles import Role, RoleKey
from runwatch.core.snapshot import Progress, Skip
from runwatch.report.explain import MOST_FALLS, MOST_KINDS, explanation
from support.snapshots import scored, staged, training


def test_each_role_has_its_key_unit_and_reason():
    text = explanation(training(roles={Role.MEMORY: RoleKey("vram", "named so", "GiB")}))
    assert re.search("format +jsonl", text)
    assert re.search("memory +vram +GiB +named so", text)
    assert re.search("clock +- +no key fits", text)


def test_an_inferred_total_says_where_it_came_from():
    progress = Progress(end=20_000, total_source="learning rate", total_is_inferred=True)
    assert "~20,000 steps (source: learning rate)" in explanation(training(progress=progress))


def test_skipped_lines_are_sampled_with_their_numbers():
    skip = Skip(Place("run.log", 7), "broken JSON", '{"step": ')
    text = explanation(training(skips=(skip,), skipped_lines=5))
    assert re.search(r'line 7 +broken JSON +\{"step":\n +and 4 more', text)


def test_a_mistake_is_shown_with_the_keys_that_exist():
    text = explanation(training(metrics={"alpha": [1], "beta": [2]}, mistakes=("no key nll",)))
    assert "no key nll" in text
    assert "alpha, beta" in text


def test_a_file_name_cannot_act_on_a_terminal():
    assert "\x1b" not in explanation(training("a\x1b[2Jb"))


def kind(line, count, is_record=False, names=("a",)):
    return KindDecision("", names, count, is_record, f"reason {line}", Place("run.log", line))


def test_each_kind_of_line_has_its_count_line_names_and_reason():
    kinds = kind(3, 120, True, ("it", "val loss")), kind(9, 4)
    text = explanation(
        training(kind_decisions=Deferred(KindDecisions(kinds, 7)), spare_metrics={"queue #1": None})
    )
    assert re.search("line 3 +120× +a record: reason 3\n +it, val loss\n", text)
    assert re.search("line 9 +4× +no record: reason 9\n", text)
    assert "7 lines with numbers that do not recur" in text
    assert re.search("Spare numbers.*\n  queue #1", text)


def test_of_too_many_kinds_the_records_stay_and_the_rest_are_counted():
    kinds = *(kind(line, 5) for line in range(1, MOST_KINDS + 3)), kind(900, 1, True)
    text = explanation(training(kind_decisions=Deferred(KindDecisions(kinds, 0))))
    assert "a record: reason 900" in text
    assert "and 3 more kinds, of 15 lines" in text


def test_each_fall_and_each_stage_has_its_line():
    falls = (FallDecision(Fall.RESUME, "it loaded a checkpoint", Place("run.log", 40), 2),)
    run = staged(scored(0.5, reason="it said so"), training(), falls=falls * (MOST_FALLS + 2))
    text = explanation(run)
    assert re.search("line 40 +2× +a resume: it loaded a checkpoint\n +and 4 more", text)
    assert re.search("line 1 +fold 1 +step 3 / 3 +✓ finished: it said so\n +line 101 +fold 2", text)
