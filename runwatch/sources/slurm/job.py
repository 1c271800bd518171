"""A job as Slurm describes it, and what that means for its run."""

import re
from dataclasses import dataclass

from runwatch.core.cause import CauseKind
from runwatch.core.exits import cause_of_exit, signal_name
from runwatch.core.outside import KnownState
from runwatch.core.snapshot import State

_ENDINGS = {
    name: KnownState(state, f"Slurm: {words}", cause)
    for name, state, words, cause in (
        ("COMPLETED", State.FINISHED, "completed", None),
        ("FAILED", State.FAILED, "failed", None),
        ("NODE_FAIL", State.FAILED, "its node failed", CauseKind.HARDWARE),
        ("BOOT_FAIL", State.FAILED, "its node did not boot", CauseKind.HARDWARE),
        ("LAUNCH_FAILED", State.FAILED, "it could not be launched", None),
        (
            "OUT_OF_MEMORY",
            State.OOM,
            "it went over its limit on host memory",
            CauseKind.HOST_MEMORY,
        ),
        ("CANCELLED", State.CANCELLED, "cancelled", CauseKind.INTERRUPTED),
        ("TIMEOUT", State.CANCELLED, "it reached its time limit", CauseKind.TIME_LIMIT),
        ("DEADLINE", State.CANCELLED, "it reached its deadline", CauseKind.TIME_LIMIT),
        ("PREEMPTED", State.CANCELLED, "preempted", CauseKind.PREEMPTED),
    )
}
_WAITS = {
    "PENDING": "queued",
    "CONFIGURING": "its nodes are starting",
    "REQUEUED": "requeued",
    "EXPEDITING": "requeued, and first in line",
    "REQUEUE_FED": "requeued",
    "REQUEUE_HOLD": "requeued and held",
    "SPECIAL_EXIT": "requeued and held",
    "RESV_DEL_HOLD": "held",
    "SUSPENDED": "suspended",
    "STOPPED": "stopped",
}
_BEFORE_START = ("PENDING", "CONFIGURING", "RESV_DEL_HOLD")


@dataclass(frozen=True)
class Job:
    """Times are Unix times. `stdout` and `stderr` are patterns, and None where Slurm hides them."""

    # 12; 12_3; 12_[4-9] for the tasks of an array that have yet to start; 12+0 for a component
    id: str
    raw_id: str  # each task of an array has a number of its own
    name: str
    user: str
    state: str
    folder: str
    node: str | None = None  # None if it never had one
    reason: str | None = None
    started_at: float | None = None
    ends_at: float | None = None  # while it runs: when its time is up
    restarts: int | None = None  # the accounts do not say
    nodes: int = 1
    memory_bytes: float | None = None  # its request, on all nodes together
    exit_code: int = 0
    exit_signal: int = 0
    stdout: str | None = None
    stderr: str | None = None

    @property
    def key(self) -> str:
        """Stays the same while the waiting tasks of an array get fewer."""
        return "slurm " + re.sub(r"\[.*", "[]", self.id)

    @property
    def family_id(self) -> str:
        """That of its array, or of the heterogeneous job of which it is a component."""
        return re.split(r"[_+]", self.id)[0]

    @property
    def is_later_component(self) -> bool:
        """Of a heterogeneous job, only the first component runs the script and has its output."""
        return self.id.partition("+")[2] not in ("", "0")

    @property
    def is_task_list(self) -> bool:
        return "[" in self.id

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDINGS

    @property
    def has_run(self) -> bool:
        """Until then, a file of its output's name is another job's."""
        return bool(self.restarts) or (self.node is not None and self.state not in _BEFORE_START)

    @property
    def deadline(self) -> float | None:
        return self.ends_at if self.state == "RUNNING" else None

    @property
    def known_state(self) -> KnownState | None:
        """None while it runs, when its log knows best."""
        if self.state == "FAILED" and (self.exit_code or self.exit_signal):
            cause = cause_of_exit(-self.exit_signal or self.exit_code)
            return KnownState(State.FAILED, f"Slurm: {self._exit()}", cause)
        if self.state not in _WAITS:
            return _ENDINGS.get(self.state)
        wait = "requeued" if self.restarts and self.state == "PENDING" else _WAITS[self.state]
        return KnownState(
            State.PENDING, f"Slurm: {wait}" + (f" ({self.reason})" if self.reason else "")
        )

    def _exit(self) -> str:
        if not self.exit_signal:
            return f"exit code {self.exit_code}"
        return f"killed by {signal_name(self.exit_signal)}"
