"""Stable-Baselines3. Of its three counters, a run is planned in the time steps."""

from runwatch.core.roles import Role
from runwatch.parsers.framework import Format

FORMAT = Format(
    name="stable-baselines3",
    keys=("time/total_timesteps", "time/fps"),
    roles={Role.STEP: "time/total_timesteps", Role.CLOCK: "time/time_elapsed"},
    examples={
        "---------------------------------\n"
        "| rollout/           |          |\n"
        "|    ep_rew_mean     | 21.5     |\n"
        "| time/              |          |\n"
        "|    fps             | 900      |\n"
        "|    total_timesteps | 2048     |\n"
        "---------------------------------": {
            "rollout/ep_rew_mean": 21.5,
            "time/total_timesteps": 2048,
        },
    },
)
