"""The things that a key can measure."""

from enum import IntEnum, StrEnum, auto
from typing import NamedTuple


class Quantity(IntEnum):  # which hashes at the speed of a number
    STEP = auto()
    EPOCH = auto()
    TOKENS = auto()
    SAMPLES = auto()
    TOTAL_STEPS = auto()
    TOTAL_EPOCHS = auto()
    OF = auto()  # the N of an `n/N`
    PERCENT = auto()
    RANK = auto()
    LOSS = auto()
    REWARD = auto()
    SCORE = auto()
    ERROR = auto()  # a score that should fall
    LR = auto()
    GRAD_NORM = auto()
    MEMORY = auto()
    FREE_MEMORY = auto()
    CAPACITY = auto()
    TIME = auto()
    STEP_TIME = auto()
    DATA_TIME = auto()
    WORK_TIME = auto()
    ETA = auto()
    STEP_RATE = auto()
    TOKEN_RATE = auto()
    SAMPLE_RATE = auto()
    RATE = auto()
    SETTING = auto()
    OTHER = auto()


Q = Quantity
COUNTERS = frozenset({Q.STEP, Q.EPOCH})
SCORES = frozenset({Q.REWARD, Q.SCORE, Q.ERROR})
RESULTS = SCORES | {Q.LOSS}
SETTINGS = frozenset({Q.SETTING, Q.TOTAL_STEPS, Q.TOTAL_EPOCHS})
TIMES = frozenset({Q.TIME, Q.STEP_TIME, Q.DATA_TIME, Q.WORK_TIME, Q.ETA})
RATES = frozenset({Q.STEP_RATE, Q.TOKEN_RATE, Q.SAMPLE_RATE, Q.RATE})
MEASURES = TIMES | RATES | {Q.MEMORY}
BETTER_LOW = TIMES | {Q.LOSS, Q.ERROR, Q.MEMORY, Q.GRAD_NORM}


class Variant(StrEnum):
    """What sort of its quantity a name stands for, where that changes how it is read."""

    PLAIN = auto()
    RUN_COUNTER = auto()  # `global step` never starts again with an epoch
    BATCH_COUNTER = auto()  # `batch` mostly does
    ROUND_COUNTER = auto()  # episodes, rounds and generations
    MAIN = auto()  # the whole loss, or a score that runs are commonly judged by
    PART = auto()  # one term of the loss, or a word that has other meanings too
    CLOCK = auto()  # a time that runs on
    DURATION = auto()  # of something other than a step or an epoch
    LIMIT = auto()  # a total that cannot be the count so far
    # These play no role, and tell of the training's health.
    LOSS_SCALE = auto()
    SKIPPED_STEPS = auto()
    ENTROPY = auto()
    KL = auto()
    HOST_MEMORY = auto()


class Meaning(NamedTuple):
    """Of two keys with one quantity, the lower `preference` is the likelier to play its role."""

    quantity: Quantity
    preference: int = 0
    variant: Variant = Variant.PLAIN
    evaluation: str | None = None  # the word that marks it as measured on held-out data
