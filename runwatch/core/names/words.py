"""A name as words, and the words that several rules look for."""

import re
from collections.abc import Iterable
from functools import lru_cache

# The counters that nearly every framework has, and then those of some fields.
COMMON_COUNTER_WORDS = ("epoch", "step", "iter", "iteration")
COUNTER_WORDS = frozenset({*COMMON_COUNTER_WORDS, "batch", "episode", "update"})
COMMON_COUNTER = f"(?:{'|'.join(COMMON_COUNTER_WORDS)})"
TRAINING_WORDS = frozenset({"train", "training", "trn", "tr"})
WHOLE_WORDS = frozenset({"all", "overall", "total", "average", "avg", "mean", "micro", "macro"})
TEST_WORDS = ("test", "testing")
# In the order in which they are preferred for the evaluation loss.
EVALUATION_WORDS = (
    *("eval", "val", "valid", "validation", "evaluation", "validate", "validating"),
    *("evaluate", "evaluating", "vali", "dev", *TEST_WORDS),
)

_WORD_BREAK = re.compile(
    r"(?<=[a-z])(?=[A-Z])(?!B\b|U\b)|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?i:(?<=\bval)|(?<=\btrain)"
    r"|(?<=\btest))(?=loss|acc)"
)
_PER = re.compile(r"(?i)\s?/\s?(?=(?:s|sec|second|it|iter|step|batch)\b)")
_NOT_A_WORD = re.compile(r"[\W_]+")
_CHINESE = {
    "训练集": "train",
    "训练": "train",
    "验证集": "val",
    "验证": "val",
    "测试集": "test",
    "测试": "test",
    "损失值": "loss",
    "损失": "loss",
    "准确率": "acc",
    "学习率": "lr",
    "奖励": "reward",
    "平均": "mean",
    "轮次": "epoch",
    "步数": "step",
    "迭代次数": "iter",
    "耗时": "time",
}
# No real name is longer, and the rules need not be linear on one that is.
_LONGEST_NAME = 120


@lru_cache(maxsize=16384)
def words_of(key: str) -> tuple[str, ...]:
    """`train/MaxMemAllocated` gives train, max, mem, allocated."""
    spaced = _WORD_BREAK.sub(" ", _PER.sub(" per ", key[-_LONGEST_NAME:]))
    for word, english in () if key.isascii() else _CHINESE.items():
        spaced = spaced.replace(word, f" {english} ")
    return tuple(_NOT_A_WORD.sub(" ", spaced).lower().split())


def evaluation_in(words: Iterable[str]) -> str | None:
    """The first of these words that speaks of held-out data."""
    return next((word for word in words if word in EVALUATION_WORDS), None)


def last_part(key: str) -> str:
    return key[max(key.rfind("/"), key.rfind(".")) + 1 :]


# What a log may number, where it holds several trainings. The first are never anything else.
SURE_MARKER_WORDS = ("fold", "kfold", "trial")
REPEAT_WORDS = (*SURE_MARKER_WORDS, "seed", "run", "repeat", "repetition", "split", "cv")
PHASE_WORDS = ("phase", "stage")
MARKER_WORDS = (
    *(*REPEAT_WORDS, *PHASE_WORDS),
    *("task", "experiment", "exp", "model", "subject", "patient", "session", "member"),
)


def marker_pattern(number: str) -> str:
    """Of lower-case text: `fold 2/5`, `seed=7`, `run #3 of 4`, `2nd fold`."""
    word = "|".join(MARKER_WORDS)
    return (
        rf"(?<![^\s\[(|>*=\x23-])(?:(?P<word>{word})[ _]?(?:no\.?|number|num|id|idx|index)?"
        rf"[ :=\[(_\x23-]{{0,4}}(?P<count>{number})(?: ?(?:/|of|out of) ?(?P<total>{number}))?"
        rf"|(?P<ordinal>{number})[- ]?(?:st|nd|rd|th) (?P<after>{word}))(?![\w/%]|\.\w)"
    )
