"""trackio's SQLite store, which keeps no word of a run's end."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from runwatch.core.transcript import Tracker
from runwatch.sources.trackers.database import Connection, Row, columns_of
from runwatch.sources.trackers.database_rows import About, DatabaseRows
from runwatch.sources.trackers.transcript import json_value, of_the_job


def trackio_runs(connection: Connection) -> list[Row] | None:
    """The id and the name of each, the oldest first. None for another's database."""
    if not {"run_name", "step", "metrics"} <= columns_of(connection, "metrics"):
        return None
    key = _run_column(connection)
    # From each id straight to the next, so that the cost does not grow with the rows.
    return connection.execute(
        f"WITH RECURSIVE ids(id) AS (SELECT min({key}) FROM metrics UNION"
        f" SELECT (SELECT min({key}) FROM metrics WHERE {key} > ids.id) FROM ids)"
        f" SELECT {key}, run_name FROM metrics WHERE rowid IN"
        f" (SELECT (SELECT rowid FROM metrics WHERE {key} = ids.id LIMIT 1) FROM ids)"
        " ORDER BY rowid"
    ).fetchall()


class TrackioRows(DatabaseRows):
    def __init__(self, path: str, run_id: str) -> None:
        super().__init__(Tracker.TRACKIO, path, run_id)

    def _about(self, connection: Connection) -> About | None:
        ours = f"WHERE {_run_column(connection)} = ?"
        query = f"SELECT run_name, timestamp FROM metrics {ours} ORDER BY timestamp DESC LIMIT 1"
        if not (last := connection.execute(query, [self._run_id]).fetchone()):
            return None
        settings = None
        if columns_of(connection, "configs"):
            for (text,) in connection.execute(f"SELECT config FROM configs {ours}", [self._run_id]):
                settings = _object(text)
        return About(last[0], of_the_job(settings or {}), _seconds(last[1]))

    def _columns(self, connection: Connection) -> tuple[str, str]:
        return "timestamp, step, metrics", _run_column(connection)

    def _write(self, rows: Sequence[Row], is_last: bool) -> None:
        for _, time, step, text in rows:
            if (values := _object(text)) is None:
                self.transcript.skip()
            else:
                self.transcript.record(values, step, _seconds(time))


def _run_column(connection: Connection) -> str:
    """Early versions knew a run by its name alone."""
    return "run_id" if "run_id" in columns_of(connection, "metrics") else "run_name"


def _object(text: object) -> dict[str, object] | None:
    with suppress(ValueError):
        if isinstance(tree := json_value(text), dict):
            return tree
    return None


def _seconds(text: object) -> float | None:
    try:
        return datetime.fromisoformat(str(text)).timestamp()
    except (ValueError, OverflowError):
        return None
