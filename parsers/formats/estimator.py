"""TensorFlow's Estimator, which gives an evaluation as a dict that it saves."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="estimator",
    line=r"Saving dict for global step #: ",
    rewrites={r"Saving dict for global step (#):": r"step \1 | eval |", r"global_step = #": ""},
    examples={
        "INFO:tensorflow:Saving dict for global step 40: auc = 0.75, global_step = 40, loss = 2": {
            "step": 40,
            "eval auc": 0.75,
            "eval loss": 2,
        },
    },
)
