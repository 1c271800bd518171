"""ms-swift, which writes its progress and its times as strings."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="ms-swift",
    keys=("global_step", "global_step (of)", "percentage", "elapsed_time", "remaining_time"),
    examples={
        '{"loss": 0.5, "memory(GiB)": 20.5, "global_step/max_steps": "8/200", '
        '"percentage": "4.00%", "elapsed_time": "1m 4s", "remaining_time": "25m 36s"}': {
            "global_step": 8,
            "global_step (of)": 200,
            "elapsed_time": 64,
        },
    },
)
