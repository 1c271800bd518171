"""What each role is for, and how a choice of roles is written down."""

import shlex
from collections.abc import Mapping

from runwatch.core.roles import Role

# The ones most often set come first.
PURPOSES = {
    Role.LOSS: "the training loss",
    Role.EVAL_LOSS: "the loss on held-out data",
    Role.SCORE: "what the job is judged by",
    Role.STEP: "the counter of progress",
    Role.EPOCH: "the count of passes over the data",
    Role.LR: "the learning rate",
    Role.GRAD_NORM: "the norm of the gradient",
    Role.MEMORY: "the accelerator's memory in use",
    Role.CLOCK: "the time of each record",
    Role.TOKENS: "the count of tokens seen",
}


def flags(role_keys: Mapping[Role, str]) -> str:
    """Safe to paste into a shell, whatever the log calls its numbers."""
    return " ".join(f"--map {shlex.quote(f'{role}={key}')}" for role, key in role_keys.items())


def toml_lines(role_keys: Mapping[Role, str]) -> list[str]:
    """One for each role, so that they can join those that a file has already."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"'})
    return [f'map.{role} = "{key.translate(escapes)}"' for role, key in role_keys.items()]
