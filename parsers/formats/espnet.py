"""ESPnet, which glues its counters to their names."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="espnet",
    line=r"#epoch(?::train:#-#batch:| results:| started)",
    rewrites={
        r"(#/#)epoch started.*": r"epoch \1",
        r"(#)epoch:train:#-(#)batch:": r"epoch \1 | batch \2 |",
        r"(#)epoch results: .*?\[valid\]": r"epoch \1 | valid |",
    },
    first_epoch=1,
    examples={
        "[node] 2026-02-01 10:00:00,120 (trainer:700) INFO: "
        "2epoch:train:101-200batch: iter_time=0.010, loss=45.500": {
            "epoch": 2,
            "batch": 200,
            "loss": 45.5,
        }
    },
)
