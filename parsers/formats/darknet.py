"""Darknet, which puts each name after its value."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="darknet",
    line=r"^ ?#: (?:#|-?nan), (?:#|-?nan) avg",
    rewrites={
        r"^ ?(#): (\S+), (\S+) avg(?: loss)?, (#) rate": (
            r"iteration \1 | batch loss: \2 | loss: \3 | lr: \4"
        )
    },
    step_time="time",
    examples={
        " 12: 410.500000, 420.250000 avg loss, 0.001000 rate, 3.500000 seconds, 768 images": {
            "iteration": 12,
            "loss": 420.25,
            "lr": 0.001,
            "time": 3.5,
        }
    },
)
