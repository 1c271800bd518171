"""AllenNLP, which prints each metric as a row, with a column each for training and validation."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="allennlp",
    line=r"allennlp\.training\.[\w.]+ - [\w-]+ +\| +#",
    rewrites={
        r"(?<= - )([\w-]+) +\| +(#) +\| +(#)": r"train \1: \2 | val \1: \3",
        r"(?<= - )([\w-]+) +\| +(#) +\| +N/A": r"\1: \2",
    },
    first_epoch=0,
    examples={
        "2026-02-01 10:00:00,500 - INFO - allennlp.training.tensorboard_writer - "
        "loss            |     1.250  |     1.500": {"train loss": 1.25, "val loss": 1.5}
    },
)
