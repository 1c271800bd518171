"""`--wait`: whether there is anything left to wait for."""

import math

from runwatch.core.snapshot import DEATHS, State
from runwatch.engine.engine import Engine
from runwatch.engine.runs.followed import FollowedRun
from runwatch.engine.runs.processes import LINGER_SECONDS

# A job that has survived an error shows it with its next step.
SURVIVAL_SECONDS = 60.0
# A connection or a mount that is lost for longer is trouble.
OUTAGE_SECONDS = 120.0


class Waiting:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lost_since = math.inf

    def is_over(self, now: float) -> bool:
        engine = self._engine
        runs = [run for run in engine.run_list if not run.is_refused]
        is_lost = any(run.snapshot.state is State.DISCONNECTED for run in runs)
        self._lost_since = min(self._lost_since, now) if is_lost else math.inf
        if not (engine.has_searched and runs) or engine.run_list.has_changed():
            return False
        return all(self._has_settled(run, now) for run in runs)

    def _has_settled(self, run: FollowedRun, now: float) -> bool:
        snapshot = run.snapshot
        if run.failure:
            return True
        if snapshot.loading is not None or run.processes.is_awaited:
            return False
        if snapshot.state is State.DISCONNECTED:
            return now - self._lost_since >= OUTAGE_SECONDS
        is_alive = run.found.allocation or (snapshot.process and snapshot.process.is_alive)
        if snapshot.state is State.STALLED:
            return not (is_alive or run.is_stale or snapshot.stalls_at)
        if snapshot.state not in (*DEATHS, State.FINISHED):
            return False
        # The last step is logged before the model is saved.
        patience = LINGER_SECONDS if snapshot.state is State.FINISHED else SURVIVAL_SECONDS
        if now - (snapshot.last_write_at or now) >= patience:
            return True
        return not (is_alive or run.is_stale or run.run_sources.doubted_until > now)
