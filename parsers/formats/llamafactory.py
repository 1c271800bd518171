"""LLaMA-Factory's `trainer_log.jsonl`."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="llama-factory",
    keys=("current_steps", "total_steps", "percentage", "elapsed_time", "remaining_time"),
    examples={
        '{"current_steps": 30, "total_steps": 600, "loss": 1.5, "percentage": 5.0, '
        '"elapsed_time": "0:02:10", "remaining_time": "1 day, 0:00:05"}': {
            "current_steps": 30,
            "elapsed_time": 130,
            "remaining_time": 86405,
        },
    },
)
