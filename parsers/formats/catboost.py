"""CatBoost, which names its losses after the data that they are measured on."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="catboost",
    line=r"^#:\s+learn: ",
    rewrites={
        r"^(#):\s+learn:": r"iteration \1 | train loss:",
        r"\stest:": " test loss:",
        r"\sbest: \S+ \(#\)": "",
        r"\stotal:": " | total time:",
    },
    examples={
        "20:\tlearn: 0.5000000\ttest: 0.6250000\tbest: 0.6250000 (20)\ttotal: "
        "1m 5s\tremaining: 4m 20s": {
            "iteration": 20,
            "train loss": 0.5,
            "test loss": 0.625,
            "total time": 65,
        }
    },
)
