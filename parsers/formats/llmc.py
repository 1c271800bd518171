"""llm.c. Its log file abbreviates every name, and what it calls `eval` is an accuracy."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="llm.c",
    line=r"^s:# (?:trl|tel|eval):|^step +#/# \| (?:train )?loss .{0,90}# ms \| ",
    rewrites={
        r"^s:": "step:",
        r" trl:": " | loss:",
        r" tel:": " | val loss:",
        r" eval:": " | eval accuracy:",
        r"(#%) (?:\w+ )+MFU": r"mfu \1",
    },
    step_time="time",
    examples={
        "s:12 trl:7.5000 lr:0.000100 norm:1.25": {"step": 12, "loss": 7.5, "norm": 1.25},
        "s:250 tel:5.2500": {"val loss": 5.25},
        "step   12/1000 | loss 7.500000 (-1.20z)| norm 1.2500 (+0.10z)| lr 1.00e-04 | 300.00 ms "
        "| 40.0% bf16 MFU | 150000 tok/s": {"loss": 7.5, "mfu": 40, "tok/s": 150000},
    },
)
