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
TRAINING_OR_EVALUATION = TRAINING_WORDS.union(EVALUATION_WORDS)

_IS_EVALUATION = frozenset(EVALUATION_WORDS).__contains__
_WORD_BREAK = re.compile(
    r"(?=[A-Zal])(?:(?<=[a-z])(?=[A-Z])(?!B\b|U\b)|(?<=[A-Z])(?=[A-Z][a-z]{2})"
    r"|(?i:(?=loss|acc)(?:(?<=\bval)|(?<=\btrain)|(?<=\btest))))"
)
_PER = re.compile(r"(?i)\s?/\s?(?=(?:s|sec|second|it|iter|step|batch)\b)")
_NOT_A_WORD = re.compile(r"[\W_]+")
# Alone, these may be anything. `v loss` is as often that of a value function.
_SHORT_PHASE = re.compile(
    r"(?:(?P<val>(?:va|vl|vld|hold ?out|held ?out) (?=[a-z])|v ?(?=acc|f1|auc))"
    r"|(?P<test>(?:te|tst) (?=[a-z])))"
)
# Scripts with no spaces between words, or with endings, are searched for these.
_FOREIGN = {
    "train": "训练集 训练 訓練集 訓練 학습 훈련",
    "val": "验证集 验证 驗證集 驗證 検証 검증 validación validação",
    "test": "测试集 测试 測試集 測試 テスト 테스트",
    "loss": "损失值 损失 損失值 損失 손실 pérdida потери",
    "acc": "准确率 準確率 正确率 精度 정확도 acurácia precisión точность",
    "lr": "学习率 學習率 学習率",
    "reward": "奖励 獎勵 보상",
    "best": "最佳 最优 最優 最好",
    "mean": "平均 평균",
    "epoch": "轮次 輪次 エポック 에포크 에폭 época époque эпоха",
    "step": "步数 步數",
    "iter": "迭代次数",
    "time": "耗时 耗時",
}
_IN_ENGLISH = {word: english for english, words in _FOREIGN.items() for word in words.split()}
# No real name is longer, and the rules need not be linear on one that is.
_LONGEST_NAME = 120


@lru_cache(maxsize=16384)
def words_of(key: str) -> tuple[str, ...]:
    """`train/MaxMemAllocated` gives train, max, mem, allocated."""
    spaced = key[-_LONGEST_NAME:]
    if "/" in spaced:
        spaced = _PER.sub(" per ", spaced)
    if not spaced.islower() or "loss" in spaced or "acc" in spaced:
        spaced = _WORD_BREAK.sub(" ", spaced)
    for word, english in () if key.isascii() else _IN_ENGLISH.items():
        spaced = spaced.lower().replace(word, f" {english} ")
    plain = _NOT_A_WORD.sub(" ", spaced).lower()
    if short := _SHORT_PHASE.match(plain):
        plain = f"{short.lastgroup} {plain[short.end() :]}"
    return tuple(plain.split())


def evaluation_in(words: Iterable[str]) -> str | None:
    """The first of these words that speaks of held-out data."""
    return next(filter(_IS_EVALUATION, words), None)


def last_part(key: str) -> str:
    return key.rpartition("/")[2].rpartition(".")[2]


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
