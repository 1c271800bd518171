"""What the user says about a run, from flags or `runwatch.toml`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from runwatch.core.roles import Role


@dataclass(frozen=True)
class Options:
    total_steps: int | None = None
    gpu_memory_bytes: float | None = None
    deadline: float | None = None  # Unix time
    stall_after_seconds: float | None = None
    role_keys: Mapping[Role, str] = field(default_factory=dict)
    pattern: str | None = None
    format: str | None = None
