"""Keras. Each epoch has a heading, and a bar whose ETA is for that epoch alone."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="keras",
    line=r"#/# (?:\[[=>.]{3}|━{3}|- #s - )",
    rewrites={r"(?<=━) #(?::#){0,2}s? (?=#[mu]?s/step)": " ", r"(?<=#s) (?=#[mu]?s/step)": " - "},
    first_epoch=1,
    step_time_is_mean=True,
    examples={
        "50/50 [==============================] - 4s 80ms/step - loss: 0.5000 - val_loss: 0.7500": {
            "step": 50,
            "loss": 0.5,
            "val_loss": 0.75,
        },
        "25/50 ━━━━━━━━━━━━━━━━━━━━ 2s 80ms/step - accuracy: 0.8000 - loss: 0.5000": {
            "step": 25,
            "accuracy": 0.8,
            "loss": 0.5,
        },
    },
)
