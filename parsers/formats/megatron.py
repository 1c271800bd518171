"""Megatron-LM. It reports memory on a line of its own, in MiB that it calls MB."""

from runwatch.core.roles import Role
from runwatch.parsers.framework import Format

FORMAT = Format(
    name="megatron",
    line=r"iteration +#/ *# \| consumed samples|memory \(MB\) \| allocated:|validation loss at ",
    rewrites={
        r"\(?after # iterations\)? memory \(MB\) \|.* max reserved: (#).*": (
            r"reserved memory: \1 MiB"
        ),
        r"validation loss at iteration (#)(?: on validation set)? \|": (
            r"validation | iteration \1 |"
        ),
        r"validation loss at .{0,40} (test|validation) (?:set|data) \|": r"\1 |",
    },
    roles={Role.LOSS: "lm loss"},
    step_time_is_mean=True,
    examples={
        " iteration       40/    8000 | consumed samples:   10240 | elapsed time per iteration "
        "(ms): 950.5 | lm loss: 7.250000E+00 | loss scale: 1.0 | number of nan iterations:   0 |": {
            "iteration": 40,
            "iteration (of)": 8000,
            "lm loss": 7.25,
        },
        "[Rank 0] (after 1 iterations) memory (MB) | allocated: 900.0 | max allocated: 1500.0 "
        "| reserved: 1600.0 | max reserved: 1700.0": {"reserved memory": 1700},
        " validation loss at iteration 40 | lm loss value: 7.500000E+00 |": {
            "validation lm loss value": 7.5
        },
    },
)
