import re

from runwatch.core.axes import Place
from runwatch.core.roles import Role, RoleKey
from runwatch.core.snapshot import Progress, Skip
from runwatch.report.explain import explanation
from support.snapshots import training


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
