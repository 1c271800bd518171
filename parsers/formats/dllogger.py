"""NVIDIA's DLLogger, as NeMo uses it: a bare step, and `None` for no unit."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="dllogger",
    line=r"DLL #-#-# ",
    rewrites={
        r"(?<=#) - (#) ": r" - global_step: \1 | ",
        r"(?<=#) - \((#), (#)(?:, #)?\) ": r" - epoch: \1 | iteration: \2 | ",
        r"(?<=#) None\b": " |",
        r"(?<=#) - Summary:.*": "",
    },
    examples={
        "DLL 2026-02-01 10:00:00.250000 - 12 reduced_train_loss : 9.5  lr : 1e-06": {
            "global_step": 12,
            "reduced_train_loss": 9.5,
        },
        "DLL 2026-02-01 10:00:00.250000 - Epoch: 0 Iteration: 3  train.loss : 6.5 None "
        "train.lr : 0.1": {"Iteration": 3, "train.loss": 6.5, "train.lr": 0.1},
    },
)
