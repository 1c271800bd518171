"""MLflow's SQLite store."""

import math
import sys
from collections.abc import Sequence

from runwatch.core.transcript import Tracker
from runwatch.sources.trackers.database import Connection, Row, columns_of
from runwatch.sources.trackers.database_rows import About, DatabaseRows
from runwatch.sources.trackers.mlflow_values import OUTCOMES, Gatherer, Value


def mlflow_runs(connection: Connection) -> list[Row] | None:
    """The id and the name of each, the oldest first. None for another's database."""
    if not {"run_uuid", "step", "is_nan"} <= columns_of(connection, "metrics"):
        return None
    query = "SELECT run_uuid, name FROM runs WHERE lifecycle_stage IS NOT 'deleted'"
    return connection.execute(query + " ORDER BY rowid").fetchall()


class MlflowRows(DatabaseRows):
    def __init__(self, path: str, run_id: str) -> None:
        super().__init__(Tracker.MLFLOW, path, run_id)
        self._gatherer = Gatherer(self.transcript)

    def _about(self, connection: Connection) -> About | None:
        run = connection.execute(
            "SELECT name, status, start_time, end_time,"
            " (SELECT timestamp FROM metrics WHERE run_uuid = ?1 ORDER BY rowid DESC LIMIT 1)"
            " FROM runs WHERE run_uuid = ?1",
            [self._run_id],
        ).fetchone()
        if run is None:
            return None
        name, status, *times = run
        params = connection.execute(
            "SELECT key, value FROM params WHERE run_uuid = ? ORDER BY rowid", [self._run_id]
        )
        latest = max((each / 1000 for each in times if isinstance(each, int)), default=None)
        return About(
            name, {str(key): str(text) for key, text in params}, latest, OUTCOMES.get(status)
        )

    def _columns(self, connection: Connection) -> tuple[str, str]:
        return "timestamp, step, key, value, is_nan", "run_uuid"

    def _write(self, rows: Sequence[Row], is_last: bool) -> None:
        values = []
        for row in rows:
            match row:
                case (_, int(time), int(step), str(key), float(value) | int(value), is_nan):
                    values.append(Value(time, step, key, math.nan if is_nan else _unclamped(value)))
                case _:
                    self.transcript.skip()
        for each in sorted(values, key=lambda each: each[:2]):
            self._gatherer.add(each)
        if is_last:
            self._gatherer.flush()


def _unclamped(value: float) -> float:
    """An infinity is stored as the largest double."""
    return math.copysign(math.inf, value) if abs(value) == sys.float_info.max else value
