"""fairseq. `num_updates` is the step, and `gb_free` is what is left rather than what is used."""

from runwatch.core.roles import Role
from runwatch.parsers.framework import Format

FORMAT = Format(
    name="fairseq",
    line=r"\| (?:train_inner|train|valid) \| epoch #",
    keys=("num_updates", "wps", "wpb", "bsz"),
    rewrites={
        r"(\| train \| epoch #) \|.*": r"\1",  # the epoch's means
        r"valid on '[^']*' subset": "valid",
    },
    roles={Role.STEP: "num_updates", Role.LOSS: "loss"},
    examples={
        "2026-02-01 10:00:00 | INFO | train_inner | epoch 001:    101 / 5000 loss=9.5, wps=9000.5, "
        "num_updates=100, lr=1e-05, gb_free=6.5, wall=40": {"num_updates": 100, "loss": 9.5},
    },
)
