"""nanoGPT. Its `iter` lines are the series; `step` lines are estimates made at evaluations."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="nanogpt",
    line=r"^iter #: loss (?:#|nan), time #ms|^step #: train loss (?:#|nan), val loss ",
    rewrites={r"^step (#): train loss": r"iter \1: estimated train loss"},
    step_time="time",
    examples={
        "iter 30: loss 3.2500, time 410.50ms, mfu 30.00%": {"iter": 30, "loss": 3.25},
        "step 250: train loss 2.5000, val loss 2.7500": {"iter": 250, "val loss": 2.75},
    },
)
