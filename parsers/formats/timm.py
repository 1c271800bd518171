"""timm's training script, which prints a percentage inside its counter."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="timm",
    line=r"Train: # \[ *#/# \( *#%\)\]",
    rewrites={r" \( *#%\)\]": "]", r"(#s), +(#)/s +\(#s, +#/s\)": r"\1 | samples/s: \2 |"},
    step_time="Time",
    first_epoch=0,
    examples={
        "Train: 4 [  50/200 ( 25%)]  Loss: 3.500 (3.75)  Time: 0.250s, "
        "1024.00/s  (0.260s,  984.62/s)"
        "  LR: 1.000e-03  Data: 0.010 (0.012)": {"epoch": 4, "batch": 50, "Loss": 3.5, "LR": 0.001},
    },
)
