"""XGBoost, which numbers its data sets. Of two, the first is the one that it trains on."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="xgboost",
    line=r"^\[#\]\svalidation_0-.*validation_1-",
    rewrites={"validation_0-": "train-", "validation_1-": "validation-"},
    examples={
        "[7]\tvalidation_0-logloss:0.25000\tvalidation_1-logloss:0.50000": {
            "train-logloss": 0.25,
            "validation-logloss": 0.5,
        },
    },
)
