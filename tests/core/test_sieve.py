"""A sieve changes which expressions are tried, and never what is found."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runwatch.core.sieve import Rules, Sieve, Sifted

ATOMS = [
    *("a", "b", "ab", "Ba", "é", " ", ":", "-", "1", "_", ".", r"\.", r"\x3a", r"\d", r"\s", r"\W"),
    *("[ab]", "[^a]", "[:-]", "[a-b]", "[ :]", r"[\d:]"),
]
PLACES = ["^", "$", r"\b", r"\B", "(?<=a)", "(?<!b)", "(?<=: )"]
REPEATS = ["", "", "", "?", "*", "+", "{2}", "{0,2}", "{,1}", "+?"]
OPENINGS = ["(", "(?:", "(?i:", "(?=", "(?!"]


def sequences(parts):
    return st.lists(st.lists(parts, max_size=4).map("".join), min_size=1, max_size=3).map("|".join)


def groups(parts):
    pieces = st.sampled_from(OPENINGS), sequences(parts), st.sampled_from([")", ")?", "){1,2}"])
    return st.tuples(*pieces).map("".join)


REPEATED = st.tuples(st.sampled_from(ATOMS), st.sampled_from(REPEATS)).map("".join)
PATTERNS = sequences(st.recursive(REPEATED | st.sampled_from(PLACES), groups, max_leaves=6))


@settings(max_examples=100, deadline=None)
@given(PATTERNS, st.lists(st.text("abABé :-1_.", max_size=6), min_size=20, max_size=20))
def test_no_match_is_lost(source, texts):
    sifted = Sifted(Sieve(), source)
    assert [text for text in texts if re.search(source, text) and not sifted.may_match(text)] == []


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"(?x) loss \s is", "loss is"),
        (r"loss(?# the value)", "loss"),
        (r"(?P<sign>-)?loss(?(sign)ly)", "loss"),
        (r"(?P<word>ab)(?P=word)", "abab"),
        (r"\N{DIGIT ONE}\u0061", "1a"),
        ("(?i)завершено", "ЗАВЕРШЕНО"),
    ],
)
def test_rare_syntax_loses_no_match(source, text):
    assert Sifted(Sieve(), source).search(text)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"(?:train|val) loss", "train accuracy"),
        (r"\b(?:inf|nan)\b", "INFO finance"),
        (r"loss[:=]", "loss 1"),
        (r"\btr[:=]+\d", "trial: 1"),
        (r"step(?= \d+/)", "step 1"),
    ],
)
def test_a_text_that_lacks_a_clue_is_not_searched(source, text):
    assert not Sifted(Sieve(), source).may_match(text)


def test_the_first_rule_decides_wherever_in_the_text_it_matches():
    rules = Rules(Sieve(), [("error", 1), (r"\d", 2), ("loss", 3)])
    assert list(map(rules.first, ["loss 5 error", "loss 5", "loss", "step"])) == [1, 2, 3, None]


def test_an_expression_may_join_a_sieve_that_is_in_use():
    sieve = Sieve()
    assert not Sifted(sieve, "loss").search("step")
    assert Sifted(sieve, "step").search("step")
