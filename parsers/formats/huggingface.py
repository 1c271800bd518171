"""The Hugging Face Trainer, and TRL on top of it. Its dicts take their step from the bar."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="huggingface",
    line=r"\{'(?:eval_)?loss': '?(?:#|nan)'?, (?!.*global_step/max_steps).*'epoch': ",
    keys=("loss", "learning_rate", "epoch", "step"),
    examples={
        "{'loss': 1.25, 'grad_norm': 0.5, 'learning_rate': 2e-05, 'epoch': 0.4}": {
            "loss": 1.25,
            "learning_rate": 2e-05,
            "epoch": 0.4,
        },
        "{'loss': '1.25', 'grad_norm': '0.5', 'learning_rate': '2e-05', 'epoch': '0.4'}": {
            "loss": 1.25,
            "grad_norm": 0.5,
        },
    },
)
