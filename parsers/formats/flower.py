"""Flower's server, which logs each central evaluation as a tuple: round, loss, metrics, time."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="flower",
    line=r"\bfit progress: \(#, ",
    rewrites={r"fit progress: \((#), (#|nan), \{(.*)\}, #\)": r"ROUND \1 | val loss \2 | \3"},
    examples={
        "INFO :      fit progress: (3, 1.5, {'accuracy': 0.25}, 60.5)": {
            "val loss": 1.5,
            "val accuracy": 0.25,
        },
    },
)
